//! Measures how well a recording's set-up is found, for docs/evaluation.md. Real viewers' recordings are spoilt in
//! one way at a time and calibrated with nothing said about them.

mod spoiling;

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use burn::prelude::Device;
use clap::Parser;
use gazeprint::engine::{ModelChoice, Pipeline, Reading, SetupFinder, Support, unreported};
use gazeprint::native::{Folder, Native, Sources, picture_size};
use gazeprint_core::gaze::Quality;
use gazeprint_core::{Estimate, FoundSetup, Problem, Profile, Recording, Setup, Size, Split, Subject};
use gazeprint_import::{Source, read, read_scanpaths};
use gazeprint_model::history::Replay;
use gazeprint_model::{Bits, Scene, Target, random_for};
use pollster::block_on;
use rand::seq::IndexedRandom;

use spoiling::{GEOMETRIES, Trial};

const SHOTS: usize = 10;

#[derive(Parser)]
struct Arguments {
    /// A data folder
    data: PathBuf,
    #[arg(long, value_delimiter = ',')]
    viewers: Vec<String>,
    /// The true viewing time
    #[arg(long)]
    seconds: f64,
    /// Its scanpaths begin with their starting fixation
    #[arg(long)]
    starting_fixation: bool,
    /// The gain is on the validation pictures that are not in the support, for choosing settings
    #[arg(long)]
    tuning: bool,
    /// Support comes from this many validation pictures at most
    #[arg(long, default_value_t = 60)]
    pool: usize,
    /// The gain is on this many test pictures at most
    #[arg(long, default_value_t = 30)]
    queries: usize,
    /// Draws of support for each viewer
    #[arg(long, default_value_t = 3)]
    draws: usize,
    /// The same for wrong geometry
    #[arg(long, default_value_t = 40)]
    geometry_draws: usize,
}

struct Bench {
    pipeline: Pipeline<Native>,
    images: Folder,
    /// By the row of the report.
    results: BTreeMap<String, Vec<f64>>,
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    let mut engine = Sources::default().engine(&Device::flex())?;
    let pipeline = block_on(engine.pipeline(&ModelChoice::default(), None, false))?;
    let folder = arguments.data.join("images");
    let mut bench = Bench { pipeline, images: Folder::new(&folder), results: BTreeMap::new() };
    let mut scanpaths = read_scanpaths(&std::fs::read(arguments.data.join("fixations.json"))?)?;
    scanpaths.sort_by(|a, b| a.name.cmp(&b.name));
    let truth =
        Recording { seconds: Some(arguments.seconds), starting_fixation: arguments.starting_fixation };
    let trials_of = |viewer: &Subject, split, most| {
        let own = scanpaths.iter().filter(|path| path.subject == *viewer && path.split == Some(split));
        let mut own = Vec::from_iter(own.take(most).cloned());
        truth.apply(&mut own);
        let trials =
            own.into_iter().map(|path| Ok(Trial { picture: picture_size(&folder.join(&path.name))?, path }));
        trials.collect::<Result<Vec<_>>>()
    };
    for viewer in arguments.viewers.iter().map(|id| Subject::from(&id[..])) {
        let pool = trials_of(&viewer, Split::Validation, arguments.pool)?;
        let split = if arguments.tuning { Split::Validation } else { Split::Test };
        let queries = bench.replays(&trials_of(&viewer, split, arguments.queries)?)?;
        for draw in 0..arguments.draws {
            bench.measure_gains(&pool, &queries, draw)?;
        }
        bench.measure_geometry(&pool, arguments.geometry_draws)?;
    }
    for (row, values) in bench.results {
        let Some(Estimate { mean, ci95 }) = Estimate::of(values.clone()) else { continue };
        println!("{row}\t{mean:.3} ± {:.3}\t{}", ci95.unwrap_or(0.0), values.len());
    }
    Ok(())
}

/// Through the reader, as a user's file would go.
fn support_of(file: &str, setup: Setup, images: &Folder) -> Result<Support> {
    let study = read(&[Source::from_bytes("", file.as_bytes())], &Default::default())?;
    block_on(Support::of_viewer(study, None, &Reading::default(), setup, images))
}

impl Bench {
    fn add(&mut self, row: String, value: f64) {
        self.results.entry(row).or_default().push(value);
    }

    /// Whole, with their true time and start and no offset, and each with its picture's name.
    fn replays(&self, trials: &[Trial]) -> Result<Vec<(String, Replay)>> {
        let paths = Vec::from_iter(trials.iter().map(|trial| trial.path.clone()));
        let support = Support::new("".into(), paths, Setup::default());
        let found = block_on(SetupFinder::new(&self.pipeline, &self.images).find(&support, unreported))?;
        let found = FoundSetup { unfinished_fixation: false, ..found };
        let mut replays = Vec::new();
        for Trial { path, picture } in trials {
            let path = found.corrected(path, *picture);
            let file = gazeprint::engine::Pictures::find(&self.images, &path.name)?.1;
            let encoded = self.pipeline.encoder.encode_file(&file)?;
            if picture.shows(&path) {
                let scene = Scene::new(&self.pipeline.model, &encoded.features, &Target::Nothing)?;
                replays.extend(block_on(scene.observe(&path))?.replay.map(|replay| (path.name, replay)));
            }
        }
        Ok(replays)
    }

    fn calibrate(&self, file: &str, setup: Setup) -> Result<Profile> {
        let support = support_of(file, setup, &self.images)?;
        Ok(block_on(self.pipeline.calibrate(support, [&self.images; 2], unreported))?.profile)
    }

    fn measure_gains(&mut self, pool: &[Trial], queries: &[(String, Replay)], draw: usize) -> Result<()> {
        let mut random = random_for(0, &pool[0].path.subject.to_string(), draw);
        let clean = Vec::from_iter(pool.sample(&mut random, SHOTS).cloned());
        let average = self.pipeline.model.average_viewer().tilt;
        let queries = queries.iter().filter(|(name, _)| clean.iter().all(|trial| trial.path.name != *name));
        let bits = |tilt: &[f32]| queries.clone().map(|(_, replay)| replay.bits(tilt)).sum::<Bits>();
        // A refused recording gives no profile, and so no gain.
        let gain =
            |made: Result<Profile>| made.map_or(0.0, |made| bits(&made.tilt).gain_over(bits(&average)));
        let unsaid = Setup::default();
        let said = Setup { starting_fixation: Some(false), ..unsaid };
        let stated = |trials: &[Trial]| {
            gazeprint_core::write_scanpaths(&Vec::from_iter(trials.iter().map(|each| each.path.clone())))
        };

        let whole = gain(self.calibrate(&stated(&clean)?, said));
        self.add("gain: clean, with the right flags".into(), whole);
        let short = spoiling::cut(&clean, |_| 1.5);
        let paced = spoiling::cut(&clean, |index| 1.0 + 2.0 * (index * 7 % SHOTS) as f64 / SHOTS as f64);
        for (name, trials) in [("1.5 s", &short), ("self-paced", &paced)] {
            let right = gain(self.calibrate(&stated(trials)?, said));
            let found = gain(self.calibrate(&spoiling::bare(trials, false, &mut random)?, unsaid));
            self.add(format!("gain: {name}, with the right flags"), right);
            self.add(format!("change: {name}"), found - right);
            self.add(format!("change: {name}, from the whole time"), found - whole);
        }
        let offset = spoiling::moved(&clean, |[x, y], picture| {
            [x + 0.045 * picture.diagonal(), y + 0.03 * picture.diagonal()]
        });
        let scaled = spoiling::moved(&clean, |place, picture: Size| {
            [0, 1].map(|axis| 0.88 * place[axis] + 0.12 * picture.centre()[axis])
        });
        for (name, trials, keeps_start) in [
            ("no time", &clean, false),
            ("no time, start kept", &clean, true),
            ("offset", &offset, false),
            ("scale", &scaled, false),
        ] {
            let found = gain(self.calibrate(&spoiling::bare(trials, keeps_start, &mut random)?, unsaid));
            self.add(format!("change: {name}"), found - whole);
        }
        for quality in Quality::ALL {
            let samples = spoiling::webcam_samples(&clean, quality, &mut random);
            let is_known = read_scanpaths(samples.as_bytes())?.iter().all(|path| path.webcam.is_some());
            self.add(format!("webcam: {quality}, known for one"), f64::from(is_known));
        }
        Ok(())
    }

    fn measure_geometry(&mut self, pool: &[Trial], draws: usize) -> Result<()> {
        let mut finder = SetupFinder::new(&self.pipeline, &self.images);
        let mut outcomes = Vec::new();
        for draw in 0..draws {
            let mut random = random_for(1, &pool[0].path.subject.to_string(), draw);
            let clean = Vec::from_iter(pool.sample(&mut random, SHOTS).cloned());
            let wrong = spoiling::on_other_pictures(&clean);
            let mut refusal = |trials: &[Trial]| {
                let support =
                    support_of(&spoiling::bare(trials, false, &mut random)?, Setup::default(), &self.images);
                let found = support.and_then(|support| block_on(finder.find(&support, unreported)));
                anyhow::Ok(found.err().map(|error| Problem::of(&error).cause))
            };
            for count in [1, SHOTS] {
                outcomes
                    .push((format!("stopped: right, {count} pictures"), refusal(&clean[..count])?.is_some()));
            }
            let spoilt =
                GEOMETRIES.map(|(name, cause, recorded)| (name, cause, spoiling::moved(&clean, recorded)));
            for (name, cause, trials) in
                spoilt.into_iter().chain([("wrong pictures", "wrong pictures", wrong)])
            {
                let found = refusal(&trials)?;
                outcomes.push((
                    format!("stopped with its cause: {name}"),
                    found.is_some_and(|found| found.contains(cause)),
                ));
            }
        }
        outcomes.into_iter().for_each(|(row, outcome)| self.add(row, outcome.into()));
        Ok(())
    }
}
