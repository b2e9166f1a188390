//! Profiles from what the test simulator makes of the support scanpaths.

use anyhow::Result;
use gazeprint::engine::{Encoded, WebcamReading, unreported};
use gazeprint_core::gaze::{Quality, Sample, estimate_jitter, quantile, screen_diagonal};
use gazeprint_core::{Scanpath, Viewing};
use gazeprint_model::history::Estimator;
use gazeprint_model::webcam::WebcamPicture;
use gazeprint_model::{Model, Observation, Scene, Viewer, random_for};
use pollster::block_on;
use rayon::prelude::*;

use super::protocol::Protocol;
use super::support::{Profiles, Run, Source};
use super::test_webcam::TestWebcam;

/// Errors are those of the mean gaze over this long.
const ERROR_MS: f64 = 200.0;

#[derive(Clone, Copy, PartialEq)]
pub enum Arm {
    Own,
    /// The same tracker, and another viewer's scanpaths.
    Control,
    /// One's own recording, calibrated as if it were a laboratory's.
    Naive,
}

/// It takes the support pictures one by one, and makes a draw's profiles once it has them all.
pub struct Webcams<'a> {
    model: &'a Model,
    protocol: &'a Protocol,
    draw: usize,
    pictures: Vec<WebcamPicture>,
    /// Each viewer has a new tracker of each quality in each draw.
    sittings: Vec<Sitting>,
    pub profiles: Vec<Profiles>,
}

/// One person's scanpaths through one tracker.
struct Sitting {
    quality: Quality,
    arm: Arm,
    whose: usize,
    webcam: TestWebcam,
    /// With the picture's index and the eye's true places, where the tracker found any fixations.
    recordings: Vec<(usize, Scanpath, Vec<Sample>)>,
    observations: Vec<Observation>,
}

impl<'a> Webcams<'a> {
    pub fn new(model: &'a Model, protocol: &'a Protocol) -> Self {
        Self { model, protocol, draw: 0, pictures: Vec::new(), sittings: Vec::new(), profiles: Vec::new() }
    }

    /// `real` has each viewer's scanpath on the picture.
    pub fn record(&mut self, scene: &Scene<'_>, picture: &Encoded, real: &[&Scanpath]) -> Result<()> {
        if self.protocol.webcams.is_empty() {
            return Ok(());
        }
        if self.pictures.is_empty() {
            self.sittings = self.new_sittings();
        }
        let (size, seconds) = (picture.features.picture, Viewing::of(real[0]).seconds);
        for sitting in &mut self.sittings {
            let [samples, truth] = sitting.webcam.record(real[sitting.whose], size);
            let earlier = sitting.recordings.iter().rev().take(3).map(|(_, path, _)| &path.samples[..]);
            let jitter = estimate_jitter(earlier.chain([&samples[..]]));
            let found = jitter.and_then(|jitter| Scanpath::from_samples("", "".into(), samples, jitter));
            let Some(mut recorded) = found.filter(|found| size.shows(found)) else { continue };
            recorded.seconds = Some(seconds);
            if sitting.arm == Arm::Own {
                sitting.observations.push(block_on(scene.observe(&recorded))?);
            }
            sitting.recordings.push((self.pictures.len(), recorded, truth));
        }
        let shots = self.protocol.most_shots();
        let people = self.model.config().simulated_people(shots as f64 * seconds);
        self.pictures.push(scene.for_webcam(seconds, people, &mut random_for(0, &picture.sha256, 0))?);
        if self.pictures.len() == shots {
            self.finish_draw()?;
        }
        Ok(())
    }

    fn new_sittings(&self) -> Vec<Sitting> {
        let viewers = self.protocol.viewers.len();
        let mut sittings = Vec::new();
        for &quality in &self.protocol.webcams {
            for arm in [Arm::Own, Arm::Control] {
                sittings.extend((0..viewers).map(|viewer| {
                    let other = (viewer + 1 + self.draw % (viewers - 1).max(1)) % viewers;
                    let random = random_for(self.protocol.seed, &format!("tracker of {viewer}"), self.draw);
                    let whose = if arm == Arm::Own { viewer } else { other };
                    let webcam = TestWebcam::new(quality, random);
                    Sitting { quality, arm, whose, webcam, recordings: Vec::new(), observations: Vec::new() }
                }));
            }
        }
        sittings
    }

    fn finish_draw(&mut self) -> Result<()> {
        let (model, pictures) = (self.model, std::mem::take(&mut self.pictures));
        for alike in self.sittings.chunks(self.protocol.viewers.len()) {
            let profiles = |arm, viewers, errors| {
                let run = Run {
                    source: Source::Webcam(alike[0].quality, arm),
                    shots: pictures.len(),
                    draw: self.draw,
                };
                Profiles { run, viewers, tuned: None, seconds: None, errors }
            };
            let read = alike.par_iter().map(|sitting| sitting.read(model, &pictures));
            let (viewers, errors): (_, Vec<_>) = read.collect::<Result<Vec<_>>>()?.into_iter().unzip();
            self.profiles.push(profiles(alike[0].arm, viewers, errors.into_iter().flatten().collect()));
            if alike[0].arm == Arm::Own {
                let naive = alike
                    .iter()
                    .map(|own| model.infer(&Vec::from_iter(&own.observations), Estimator::Combined));
                self.profiles.push(profiles(Arm::Naive, naive.collect::<Result<_>>()?, Vec::new()));
            }
        }
        self.draw += 1;
        Ok(())
    }
}

impl Sitting {
    /// Also returns the median error before and after recalibrating, if anything was recorded.
    fn read(&self, model: &Model, pictures: &[WebcamPicture]) -> Result<(Viewer, Option<[f64; 2]>)> {
        if self.recordings.is_empty() {
            return Ok((model.average_viewer(), None));
        }
        let (shown, paths): (Vec<_>, Vec<_>) =
            self.recordings.iter().map(|(picture, path, _)| (&pictures[*picture], path)).unzip();
        let reading = block_on(WebcamReading::of(model, &shown, &paths, self.quality, unreported))?;
        let mut errors = [Vec::new(), Vec::new()];
        for (trial, (picture, recorded, truth)) in self.recordings.iter().enumerate() {
            let size = pictures[*picture].expectation.picture;
            let mut corrected = recorded.clone();
            reading.recalibration.apply(&mut corrected, size, Some(trial));
            for (errors, path) in errors.iter_mut().zip([recorded, &corrected]) {
                let [seen, truth] =
                    [&path.samples, truth].map(|samples| Sample::means_over(samples, ERROR_MS));
                errors.extend(
                    seen.iter().zip(truth).map(|(a, b)| (a.x - b.x).hypot(a.y - b.y) / screen_diagonal(size)),
                );
            }
        }
        let [before, after] = errors.map(|errors| quantile(errors, 0.5));
        Ok((reading.viewer, before.zip(after).map(Into::into)))
    }
}
