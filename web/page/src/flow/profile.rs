//! From a recording to a profile.

use crate::Photo;
use anyhow::{Result, ensure};
use gazeprint_core::Profile;
use gazeprint_protocol::{Lesson, Progress};
use gazeprint_webcam::{Recording, Source};

use crate::flow::picture_set::PictureSet;
use crate::flow::state::Setup;

#[derive(Clone)]
pub enum Building {
    Idle,
    Working(Progress),
    /// With its warnings.
    Done(Box<Profile>, Vec<String>),
    Failed(String),
}

pub struct Made {
    /// Counts the people calibrated. More pictures give the same person a new profile.
    pub person: u32,
    pub profile: Profile,
    pub pictures: Vec<Photo>,
    pub recording: Recording,
}

/// The worker keeps the features for `build`, which also reports any failure.
pub async fn encode(setup: &Setup, photos: Vec<Photo>) {
    for photo in photos {
        if setup.engine.prepare(setup.model.clone(), Some(photo.link(None)), |_| {}).await.is_err() {
            return;
        }
    }
}

/// Also returns the profile's warnings.
pub async fn build(
    setup: &Setup,
    person: u32,
    recording: Recording,
    set: &PictureSet,
    on_progress: impl Fn(Progress) + 'static,
) -> Result<(Made, Vec<String>)> {
    let pictures: Vec<_> = recording.scanpaths().keys().map(|&index| set.photos[index].clone()).collect();
    ensure!(!pictures.is_empty(), "no picture was recorded, so there is no profile");
    let lesson = Lesson {
        scanpaths: recording.fixations_json(Recording::SUBJECT)?,
        subject: None,
        recording: Default::default(),
        pictures: pictures.iter().map(|photo| photo.link(None)).collect(),
        webcam: Some(recording.quality()),
        pointer: recording.source == Source::Pointer,
    };
    let calibrated = setup.engine.calibrate(setup.model.clone(), lesson, on_progress).await?;
    let profile = Profile::read(calibrated.json.as_bytes())?;
    Ok((Made { person, profile, pictures, recording }, calibrated.warnings))
}
