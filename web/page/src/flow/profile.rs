//! From a recording to a profile.

use std::rc::Rc;

use anyhow::{Result, ensure};
use gazeprint_core::{Problem, Profile, Setup};
use gazeprint_protocol::{CalibrateRequest, Calibrated, Gaze, PrepareRequest, Progress};
use gazeprint_webcam::{Recording, Source};

use crate::flow::picture_set::PictureSet;
use crate::flow::state::FlowOptions;
use crate::{CalibratedCamera, Photo};

#[derive(Clone)]
pub enum Building {
    Idle,
    Working(Progress),
    Done(Rc<Calibration>),
    Failed(Problem),
}

pub struct Calibration {
    pub profile: Profile,
    pub pictures: Vec<Photo>,
    pub recording: Recording,
    pub warnings: Vec<Problem>,
    /// `None` for the pointer.
    pub camera: Option<CalibratedCamera>,
}

/// The worker keeps the features for `build`, which also reports any failure.
pub async fn encode(options: &FlowOptions, photos: Vec<Photo>) {
    for photo in photos {
        let request = PrepareRequest { picture: Some(photo.link(None)), ..Default::default() };
        if options.engine.prepare(options.models.clone(), request, |_| {}).await.is_err() {
            return;
        }
    }
}

pub async fn build(
    options: &FlowOptions,
    recording: Recording,
    set: &PictureSet,
    on_progress: impl Fn(Progress) + 'static,
) -> Result<Calibration> {
    let scanpaths = recording.scanpaths();
    let pictures: Vec<_> = scanpaths.keys().map(|&index| set.photos[index].clone()).collect();
    ensure!(!pictures.is_empty(), "no picture was recorded, so there is no profile");
    let pointer = recording.source == Source::Pointer;
    let request = CalibrateRequest {
        gaze: Gaze::Scanpaths(scanpaths.into_values().collect()),
        setup: Setup { webcam: Some(recording.quality()), pointer, ..Setup::default() },
        pictures: Photo::links(&pictures),
        targets: Photo::links(&[]),
    };
    let Calibrated { mut profile, warnings } =
        options.engine.calibrate(options.models.clone(), request, on_progress).await?;
    profile.rename(options.subject.as_str().into());
    Ok(Calibration { profile: *profile, pictures, recording, warnings, camera: None })
}
