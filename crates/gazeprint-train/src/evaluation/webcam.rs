//! Profiles from what simulated webcams make of the support scanpaths.

use anyhow::Result;
use gazeprint_core::gaze::{Quality, Tracker};
use gazeprint_core::{Scanpath, Size, Viewing};
use gazeprint_model::history::Estimator;
use gazeprint_model::{Model, Observation, Scene, Viewer, random_for};

use super::protocol::Protocol;

#[derive(Clone, Copy, PartialEq)]
pub enum Arm {
    Own,
    /// The same tracker, and another viewer's scanpaths.
    Control,
    /// One's own recording, calibrations as if it were a laboratory's.
    Naive,
}

/// One picture: `[qualities][viewers]`, their own scanpath and the control. `None` where the tracker found nothing.
pub struct Recorded([Vec<[Option<Observation>; 2]>; Quality::ALL.len()]);

/// `real` has each viewer's scanpath on the picture. Each viewer has a new tracker for each draw.
pub async fn record(
    scene: &Scene<'_>,
    picture: Size,
    real: &[&Scanpath],
    draw: usize,
    protocol: &Protocol,
) -> Result<Recorded> {
    let mut qualities = Quality::ALL.map(|_| Vec::new());
    for &quality in &protocol.webcams {
        let mut random = random_for(protocol.seed, &format!("{quality} {}", real[0].name), draw);
        let baseline = scene.webcam_baseline(quality, Viewing::of(real[0]).seconds, &mut random)?;
        for viewer in 0..real.len() {
            let tracker =
                Tracker::draw(quality, &mut random_for(protocol.seed, &format!("tracker of {viewer}"), draw));
            let other = (viewer + 1 + draw % (real.len() - 1).max(1)) % real.len();
            let mut observe = async |whose: usize| match tracker.scanpath(real[whose], picture, &mut random) {
                Some(recorded) => scene.observe_webcam(&recorded, &baseline).await.map(Some),
                None => Ok(None),
            };
            qualities[quality as usize].push([observe(viewer).await?, observe(other).await?]);
        }
    }
    Ok(Recorded(qualities))
}

pub fn infer(
    model: &Model,
    pictures: &[Recorded],
    quality: Quality,
    arm: Arm,
    viewer: usize,
) -> Result<Viewer> {
    let support: Vec<_> = pictures
        .iter()
        .filter_map(|picture| picture.0[quality as usize][viewer][usize::from(arm == Arm::Control)].as_ref())
        .collect();
    if arm == Arm::Naive {
        model.infer(&support, Estimator::Combined)
    } else {
        model.infer_from_webcam(&support, quality)
    }
}
