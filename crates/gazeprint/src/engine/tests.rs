//! The engine on small pictures, with the built-in models.

use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Result, ensure};
use burn::prelude::Device;
use gazeprint_core::gaze::Quality;
use gazeprint_core::{Fixation, ModelIdentity, Problem, Profile, Remedy, Scanpath, Setup};
use gazeprint_import::Source;
use gazeprint_model::{Backbone, BackboneConfig, Features, ModelFiles, Precision, Target};
use pollster::block_on;
use tempfile::TempDir;

use super::*;
use crate::native::Folder;

/// It has one model of the user's, `mine`, which is a copy of `isp-senet-2`.
#[derive(Default)]
struct Counting {
    backbone_loads: AtomicUsize,
}

impl Host for Counting {
    type Backbone = Backbone;

    fn has_model(&self, name: &str) -> bool {
        name == "mine"
    }

    async fn model(&self, source: &ModelSource) -> Result<(ModelFiles, Option<String>)> {
        let (name, folder) = match source {
            ModelSource::BuiltIn(name) => (*name, None),
            ModelSource::Own(folder) => ("isp-senet-2", Some(folder.clone())),
        };
        let [config, weights] = gazeprint_weights::files(name).unwrap().map(Vec::from);
        Ok((ModelFiles { config, weights }, folder))
    }

    async fn backbone(&self, config: &BackboneConfig) -> Result<(Backbone, String)> {
        self.backbone_loads.fetch_add(1, Ordering::Relaxed);
        let files =
            gazeprint_files::pretrained(&std::env::var("GAZEPRINT_BACKBONE").unwrap_or(config.name.clone()))?;
        let backbone =
            Backbone::load(config, &files.config, files.weights, Precision::Fast, &Device::flex()).await?;
        Ok((backbone, files.sha256))
    }

    fn embed_text(&self, _: &str, _: &str) -> Result<TextEmbedding> {
        unreachable!("no built-in model reads text")
    }

    fn cached(&self, _: &str) -> Option<Features> {
        None
    }

    fn cache(&self, _: &str, _: &Features) {}
}

/// An engine, and the pictures `0.png` to `2.png`.
struct Bench {
    engine: Engine<Counting>,
    pictures: Folder,
    folder: TempDir,
}

impl Bench {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        for index in 0..3 {
            let pixel = |x, y| image::Rgb([6 * x as u8, 9 * y as u8, 100 * index]);
            image::RgbImage::from_fn(42, 28, pixel).save(folder.path().join(format!("{index}.png"))).unwrap();
        }
        let engine = Engine::new(Counting::default(), Device::flex());
        Self { engine, pictures: Folder::new(folder.path()), folder }
    }

    fn calibrate(&mut self, choice: &ModelChoice, support: Support) -> Result<Calibrated> {
        let pipeline = block_on(self.engine.pipeline_for(choice, &support))?;
        block_on(pipeline.calibrate(support, [&self.pictures; 2], unreported))
    }

    fn model(&mut self, choice: &ModelChoice, profile: Option<&ModelIdentity>) -> Result<ModelIdentity> {
        block_on(self.engine.pipeline(choice, profile, false)).map(|pipeline| pipeline.identity)
    }

    fn picture(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }
}

fn preferring(name: &str) -> ModelChoice {
    ModelChoice { chosen: Some(name.into()), is_required: false }
}

fn requiring(name: &str) -> ModelChoice {
    ModelChoice { is_required: true, ..preferring(name) }
}

fn support(target: Option<&str>) -> Support {
    let trial = |index: usize| {
        let fixations = (index..4).map(|step| Fixation { x: 5.0 + 9.0 * step as f64, y: 9.0, ms: 250.0 });
        let mut path = Scanpath::new(format!("{index}.png"), "ada".into(), fixations.collect());
        path.search.target_image = target.map(Into::into);
        path
    };
    Support::new("ada".into(), (0..3).map(trial).collect(), Setup::default())
}

fn rebuilding(profile: &Profile) -> Support {
    Support::of_profile(profile.clone(), Setup::default(), false)
}

#[test]
fn a_profile_brings_its_model_unless_another_is_required_and_those_rounded_alike_share_a_backbone() {
    let mut bench = Bench::new();
    let own = bench.model(&preferring("mine"), None).unwrap();
    assert_eq!(own.folder.as_deref(), Some("mine"));
    let built_in = gazeprint_weights::NAMES.map(|name| bench.model(&preferring(name), None).unwrap());
    for choice in [ModelChoice::default(), preferring("search")] {
        for identity in built_in.iter().chain([&own]) {
            assert_eq!(bench.model(&choice, Some(identity)).unwrap().weights_sha256, identity.weights_sha256);
        }
    }
    assert_eq!(bench.model(&ModelChoice::default(), None).unwrap(), built_in[0]);
    let loads = bench.engine.host().backbone_loads.load(Ordering::Relaxed);
    for name in ["search-2", "gazeprint-2", "gazeprint-1", "search-1", "isp-senet-2", "mine", "isp-senet-1"] {
        bench.model(&preferring(name), None).unwrap();
    }
    assert_eq!(bench.engine.host().backbone_loads.load(Ordering::Relaxed), loads + 1);

    let mut remedies =
        |choice, profile| Problem::of(&bench.model(&choice, Some(&profile)).unwrap_err()).remedies;
    assert_eq!(remedies(requiring("default"), own.clone()), [Remedy::NoModel, Remedy::Rebuild]);
    let retrained = ModelIdentity { weights_sha256: "earlier".into(), ..own };
    assert_eq!(remedies(ModelChoice::default(), retrained.clone()), [Remedy::Model, Remedy::Rebuild]);
    let moved = ModelIdentity { folder: Some("elsewhere".into()), ..retrained };
    assert_eq!(remedies(ModelChoice::default(), moved), [Remedy::Model]);
}

#[test]
fn a_searcher_stays_a_searcher() {
    let mut bench = Bench::new();
    let made = bench.calibrate(&ModelChoice::default(), support(Some("2.png"))).unwrap();
    assert_eq!((&made.profile.model.name[..], &made.warnings[..]), ("search-2", &[][..]));
    assert_eq!(
        bench.calibrate(&preferring("default"), rebuilding(&made.profile)).unwrap().profile,
        made.profile
    );
    assert_ne!(
        bench.calibrate(&ModelChoice::default(), support(Some("1.png"))).unwrap().profile.tilt,
        made.profile.tilt
    );

    let free = bench.calibrate(&requiring("default"), rebuilding(&made.profile)).unwrap();
    assert_eq!(free.profile.model.name, "gazeprint-2");
    assert_eq!(free.warnings[0].remedies, [Remedy::Model]);
    assert!(made.profile.is_of_search() && !free.profile.is_of_search());
}

#[test]
fn the_embedding_is_the_mean_over_every_support_scanpath() {
    let mut bench = Bench::new();
    let mut embedding_of = |trials: std::ops::Range<usize>| {
        let support = Support::new("ada".into(), support(None).scanpaths[trials].into(), Setup::default());
        bench.calibrate(&requiring("isp-senet"), support).unwrap().profile.embedding
    };
    let each = [0, 1, 2].map(|trial| embedding_of(trial..trial + 1));
    assert_ne!(each[0], each[2]);
    for (index, value) in embedding_of(0..3).into_iter().enumerate() {
        assert!((value - each.iter().map(|own| own[index]).sum::<f32>() / 3.0).abs() < 1e-6);
    }
}

#[test]
fn a_rebuilt_profile_keeps_its_source_and_every_fixation() {
    let mut bench = Bench::new();
    let setup = Setup {
        webcam: Some(Quality::Good),
        pointer: true,
        starting_fixation: Some(false),
        seconds: Some(2.0),
        trusts_tracker: false,
    };
    let support = Support::new("ada".into(), support(None).scanpaths, setup);
    let profile = bench.calibrate(&ModelChoice::default(), support).unwrap().profile;
    assert!(profile.pointer && profile.support[0].scanpath.fixations.len() == 4);
    assert_eq!(bench.calibrate(&ModelChoice::default(), rebuilding(&profile)).unwrap().profile, profile);
}

#[test]
fn an_exports_onsets_set_its_starting_fixations_apart() {
    let bench = Bench::new();
    let table = b"image,x,y,onset,duration\n0.PNG,21,14,0,180\n0.PNG,5,5,220,300\n1.png,21,14,0,900\n";
    let read = |setup| {
        let study = gazeprint_import::read(&[Source::from_bytes("", table)], &Default::default()).unwrap();
        block_on(Support::of_viewer(study, Some("ada"), &Reading::default(), setup, &bench.pictures)).unwrap()
    };
    let support = read(Setup::default());
    let [path] = &support.scanpaths[..] else { panic!("a trial with no chosen fixation is left out") };
    assert_eq!((&path.name[..], path.start, support.is_whole), ("0.png", Some([21.0, 14.0]), false));
    let support = read(Setup { starting_fixation: Some(false), ..Setup::default() });
    assert!(support.scanpaths.len() == 2 && support.is_whole && support.warnings.is_empty());
}

#[test]
fn a_cancelled_calibration_is_no_partial_profile() {
    let mut bench = Bench::new();
    let support = Support { skips_missing: true, ..support(None) };
    let pipeline = block_on(bench.engine.pipeline_for(&ModelChoice::default(), &support)).unwrap();
    let progress = async |share| {
        ensure!(share < 0.9, "cancelled");
        Ok(())
    };
    let made = block_on(pipeline.calibrate(support, [&bench.pictures; 2], progress));
    assert_eq!(made.err().unwrap().to_string(), "cancelled");
}

#[test]
fn a_screenfuls_prediction_is_in_the_whole_pictures_pixels() {
    let mut bench = Bench::new();
    let pipeline = block_on(bench.engine.pipeline(&ModelChoice::default(), None, false)).unwrap();
    let viewport = gazeprint_core::Viewport { top: 14, size: gazeprint_core::Size::new(42, 14) };
    let picture =
        block_on(pipeline.encoder.encode(&bench.picture("0.png"), Some(viewport), unreported)).unwrap();
    let stimulus = Stimulus::new(&pipeline.model, &picture, &Target::Nothing).unwrap();
    let draws = Draws::new(3.0, Some(130), 0);
    let draws = block_on(stimulus.predict(&[pipeline.model.average_viewer()], draws, unreported)).unwrap();
    assert!(draws.len() == 130 && draws.concat().iter().all(|at| (14.0..=28.0).contains(&at.y)));
    assert_ne!(draws[0], draws[128]);
}
