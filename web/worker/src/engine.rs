//! The jobs themselves.

use std::collections::VecDeque;
use std::ops::Range;
use std::rc::Rc;

use anyhow::{Context, Result, ensure};
use burn::prelude::Device;
use gazeprint_core::{Picture, Profile, Viewing, Viewport, sha256};
use gazeprint_import::read_scanpaths;
use gazeprint_model::{
    Backbone, BackboneConfig, Calibration, Decode, Features, Model, Scene, Target, random_for, support_of,
};
use gazeprint_protocol::{
    Answer, Backend, Calibrated, Job, Lesson, ModelUrls, PictureUrl, Prediction, Prepared, Question,
    TargetUrl, file_name,
};

use crate::inbox::Inbox;
use crate::models::Models;
use crate::scope::download;

/// The whole calibration set and a few pictures more, at 2.4 MB each.
const PICTURES_KEPT: usize = 24;
/// A job can be cancelled between two passes.
const DRAWS_PER_PASS: usize = 128;
const MOST_SAMPLES: usize = 10_000;
const LOOKING: &str = "Looking at the picture";

struct Encoded {
    /// Of the picture's file.
    hash: String,
    viewport: Viewport,
    backbone: BackboneConfig,
    features: Features,
}

pub struct Engine {
    pub backend: Backend,
    models: Models,
    inbox: Inbox,
    /// The most recently used first.
    encoded: VecDeque<Rc<Encoded>>,
    /// The last one, with the backbone that encoded it.
    target: Option<((TargetUrl, BackboneConfig), Target)>,
}

impl Engine {
    pub fn new(device: Device, backend: Backend, backbone: ModelUrls, inbox: Inbox) -> Self {
        Self { backend, models: Models::new(device, backbone), inbox, encoded: VecDeque::new(), target: None }
    }

    pub async fn run(&mut self, model: &ModelUrls, job: Job) -> Result<Answer> {
        let (model, backbone) = self.models.get(model).await?;
        let networks = (&*model, &*backbone);
        Ok(match job {
            Job::Prepare(picture) => {
                if let Some(picture) = picture {
                    self.encode(networks, &picture, LOOKING, 0.0..1.0).await?;
                }
                let identity = model.identity();
                Answer::Prepared(Prepared {
                    backend: self.backend,
                    name: identity.name,
                    weights_sha256: identity.weights_sha256,
                })
            }
            Job::Predict(question) => Answer::Prediction(self.predict(networks, question).await?),
            Job::Calibrate(lesson) => Answer::Profile(self.calibrate(networks, lesson).await?),
            Job::Benchmark(question) => Answer::Speed(self.benchmark(networks, question).await?),
            Job::Trace { picture, fixations } => {
                let encoded = self.encode(networks, &picture, LOOKING, 0.0..1.0).await?;
                Answer::Trace(
                    self.backend,
                    Scene::new(&model, &encoded.features, &Target::Nothing)?.trace(fixations).await?,
                )
            }
        })
    }

    pub fn forget_pictures(&mut self) {
        self.encoded.clear();
    }

    pub async fn predict(
        &mut self,
        networks @ (model, _): (&Model, &Backbone),
        question: Question,
    ) -> Result<Prediction> {
        let Question { picture, target, profile, seconds, samples, seed } = question;
        let (decode, count) = samples.map_or((Decode::Typical, 1), |count| (Decode::Sample, count));
        ensure!((1..=MOST_SAMPLES).contains(&count), "samples must be from 1 to {MOST_SAMPLES}");
        let profile = profile.map(|json| Profile::read(json.as_bytes())).transpose()?;
        let (viewer, viewing) = (model.viewer(profile.as_ref())?, Viewing::lasting(seconds));
        viewing.check_predictable()?;

        let encoded = self.encode(networks, &picture, LOOKING, 0.0..1.0).await?;
        let target = self.encode_target(networks.1, target).await?;
        let scene = Scene::new(model, &encoded.features, &target)?;
        let (mut draws, mut random) = (Vec::new(), random_for(seed.into(), &encoded.hash, 0));
        while draws.len() < count {
            self.inbox.checkpoint("Drawing scanpaths", draws.len() as f64 / count as f64).await?;
            let pass = DRAWS_PER_PASS.min(count - draws.len());
            draws.extend(scene.predict(&viewer, viewing, decode, pass, &mut random).await?);
        }
        let top = f64::from(encoded.viewport.top);
        draws.iter_mut().flatten().for_each(|at| at.y = (10.0 * (at.y + top)).round() / 10.0);
        Ok(Prediction { backend: self.backend, viewport: encoded.viewport, draws })
    }

    async fn calibrate(
        &mut self,
        networks @ (model, _): (&Model, &Backbone),
        lesson: Lesson,
    ) -> Result<Calibrated> {
        let Lesson { scanpaths, subject, recording, pictures, webcam, pointer } = lesson;
        let mut support = read_scanpaths(scanpaths.as_bytes())
            .and_then(|all| support_of(all, subject.as_deref(), "choose one with `subject`"))
            .context("the list of scanpaths")?;
        recording.apply(&mut support);
        let subject =
            support.first().context("no scanpath has more than its starting fixation")?.subject.clone();
        let picture_of = |name: &str| {
            let named = |name: &str| pictures.iter().find(|picture| picture.name == name);
            named(name)
                .or_else(|| named(file_name(name)))
                .with_context(|| format!("the picture {name} is missing; add it"))
        };
        let used = support.iter().map(|scanpath| picture_of(&scanpath.name)).collect::<Result<Vec<_>>>()?;
        let mut name_of = std::collections::HashMap::new();
        for (scanpath, picture) in support.iter().zip(&used) {
            let first = *name_of.entry(&picture.name).or_insert(&scanpath.name);
            ensure!(
                *first == scanpath.name,
                "{first} and {} have one file name, which a browser cannot tell apart; rename one",
                scanpath.name
            );
        }

        let (mut calibration, count) = (Calibration::new(model, subject, webcam), used.len());
        for (index, (scanpath, picture)) in support.into_iter().zip(used).enumerate() {
            let doing = format!("Learning from picture {} of {count}", index + 1);
            let shares = index as f64 / count as f64..(index + 1) as f64 / count as f64;
            self.inbox.checkpoint(&doing, shares.start).await?;
            let encoded = self.encode(networks, picture, &doing, shares).await?;
            let target = scanpath.task.as_deref().into();
            calibration.add(scanpath, &encoded.features, &target, encoded.hash.clone()).await?;
        }
        let (mut profile, warnings) = calibration.finish()?;
        profile.pointer = pointer;
        Ok(Calibrated { json: profile.write()?, warnings })
    }

    async fn encode_target(&mut self, backbone: &Backbone, wanted: Option<TargetUrl>) -> Result<Target> {
        let Some(key) = wanted.map(|wanted| (wanted, backbone.config().clone())) else {
            return Ok(Target::Nothing);
        };
        if let Some((_, target)) = self.target.as_ref().filter(|(kept, _)| *kept == key) {
            return Ok(target.clone());
        }
        let TargetUrl { picture, part } = &key.0;
        self.inbox.checkpoint("Looking at the target", 0.0).await?;
        let decoded =
            download(&picture.url, |_, _| {}).await.and_then(|bytes| Picture::decode(&bytes)?.part(*part));
        let target =
            Target::Pictured(backbone.encode_target(&decoded.with_context(|| picture.name.clone())?).await?);
        Ok(self.target.insert((key, target)).1.clone())
    }

    /// Its progress is reported as `doing`, across `shares`.
    async fn encode(
        &mut self,
        (model, backbone): (&Model, &Backbone),
        picture: &PictureUrl,
        doing: &str,
        shares: Range<f64>,
    ) -> Result<Rc<Encoded>> {
        let (name, config) = (|| picture.name.clone(), &model.config().backbone);
        let bytes = download(&picture.url, |_, _| {}).await.with_context(name)?;
        let (hash, whole) = (sha256(&bytes), Picture::size_of(&bytes).with_context(name)?);
        let viewport = picture.viewport.unwrap_or(whole.into());
        let is_it =
            |kept: &Rc<Encoded>| kept.hash == hash && kept.viewport == viewport && kept.backbone == *config;
        let encoded = match self.encoded.iter().position(is_it).and_then(|index| self.encoded.remove(index)) {
            Some(encoded) => encoded,
            None => {
                self.inbox.checkpoint(doing, shares.start).await?;
                let mut encoding =
                    backbone.start(&Picture::decode(&bytes).with_context(name)?.cropped(viewport)?);
                while let Some(share) = encoding.step() {
                    self.inbox.checkpoint(doing, shares.start + share * (shares.end - shares.start)).await?;
                }
                Rc::new(Encoded {
                    hash,
                    viewport,
                    backbone: config.clone(),
                    features: encoding.finish().await?,
                })
            }
        };
        self.encoded.push_front(encoded.clone());
        self.encoded.truncate(PICTURES_KEPT);
        Ok(encoded)
    }
}
