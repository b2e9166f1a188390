//! A tilt from a webcam's scanpaths, whose errors are as large as a saccade.
//!
//! Such a scanpath surprises the network whoever made it. So its surprise is held against that of
//! simulated recordings on the same picture. What is left over is taken as Gaussian: a linear
//! response to the viewer's tilt, plus their tracker's bias, plus chance.

use anyhow::{Context, Result};
use gazeprint_core::gaze::{Quality, Tracker};
use gazeprint_core::{Fixation, Scanpath, Viewing};
use nalgebra::{DMatrix, DVector};
use rand::rngs::ChaCha8Rng;

use super::{Prior, TILT_WEIGHTS, View};
use crate::{Manner, random_for};

/// The simulated recordings of the average viewer on each picture.
const BASELINE_DRAWS: usize = 48;
/// Each feature's chance variance is raised by this share of itself. Many features are near copies,
/// and their small differences are where real people depart from the simulation.
const RIDGE: f64 = 0.05;
/// Real people vary more from picture to picture than simulated ones. Chosen on validation pictures.
const REAL_CHANCE: f64 = 2.0;

/// How the surprise in a three-second recording of one quality comes about. All are `[TILT_WEIGHTS, TILT_WEIGHTS]`.
#[derive(Clone)]
pub struct WebcamNoise {
    /// Its slope in the tilt.
    pub response: DMatrix<f64>,
    /// The covariance of what a tracker adds to all of its recordings. It is a difference of
    /// estimates, and may be slightly indefinite.
    pub bias: DMatrix<f64>,
    /// The covariance of the rest.
    pub chance: DMatrix<f64>,
}

/// The average viewer on one picture, as webcams of one quality see them.
pub struct Baseline {
    seconds: f64,
    surprise: DVector<f64>,
    /// The same trackers in the same order on every picture. `None` where one found nothing.
    pub(crate) recordings: Vec<Option<Scanpath>>,
}

/// What one webcam scanpath says about its viewer.
pub struct Reading {
    /// `[TILT_WEIGHTS]`: its surprise, minus the baseline's.
    excess: DVector<f64>,
    seconds: f64,
}

impl Baseline {
    pub(crate) fn read(&self, surprise: DVector<f64>) -> Reading {
        Reading { excess: surprise - &self.surprise, seconds: self.seconds }
    }
}

impl View<'_> {
    /// Scanpaths of the average viewer, from the centre.
    pub fn draw_average(
        &self,
        seconds: f64,
        count: usize,
        random: &mut ChaCha8Rng,
    ) -> Result<Vec<Vec<Fixation>>> {
        self.draw(&[0.0; TILT_WEIGHTS], Viewing::lasting(seconds), Manner::Sample, count, random)
    }

    /// What `tracker` makes of one of those, and its surprise. `None` if it finds no fixation on the picture.
    pub fn record(
        &self,
        fixations: &[Fixation],
        seconds: f64,
        tracker: &Tracker,
        random: &mut ChaCha8Rng,
    ) -> Result<Option<(Scanpath, DVector<f64>)>> {
        let (picture, mut real) =
            (self.backdrop.layout.picture, Scanpath::new("", "".into(), fixations.to_vec()));
        real.seconds = Some(seconds);
        let Some(mut recorded) = tracker.scanpath(&real, picture, random) else { return Ok(None) };
        recorded.fixations.retain(|fixation| picture.contains(fixation));
        let surprise = self.replay(&recorded.fixations, Viewing::of(&recorded))?.webcam_surprise();
        Ok(Some((recorded, surprise)))
    }

    pub(crate) fn baseline(
        &self,
        quality: Quality,
        seconds: f64,
        random: &mut ChaCha8Rng,
    ) -> Result<Baseline> {
        let (mut recordings, mut sum) = (Vec::new(), DVector::zeros(TILT_WEIGHTS));
        for (index, drawn) in self.draw_average(seconds, BASELINE_DRAWS, random)?.iter().enumerate() {
            let tracker = Tracker::draw(quality, &mut random_for(0, "baseline tracker", index));
            let recorded = self.record(drawn, seconds, &tracker, random)?;
            recorded.iter().for_each(|(_, surprise)| sum += surprise);
            recordings.push(recorded.map(|(scanpath, _)| scanpath));
        }
        Ok(Baseline {
            seconds,
            surprise: sum / recordings.iter().flatten().count().max(1) as f64,
            recordings,
        })
    }
}

impl WebcamNoise {
    /// The posterior mean of the tilt.
    pub fn infer(&self, prior: &Prior, readings: &[&Reading]) -> Result<Vec<f32>> {
        const DAMAGED: &str = "the model's prior is damaged";
        if readings.is_empty() {
            return Ok(vec![0.0; TILT_WEIGHTS]);
        }
        let count = readings.iter().map(|reading| reading.seconds).sum::<f64>() / Viewing::default().seconds;
        let excess = readings.iter().map(|reading| &reading.excess).sum::<DVector<f64>>() / count;

        // Axes on which chance is white and the bias is diagonal, so that each has its own doubt.
        let ridge = DMatrix::from_diagonal(&self.chance.diagonal().map(|variance| RIDGE * variance + 1e-3));
        let whitening =
            (&self.chance + ridge).cholesky().and_then(|chance| chance.l().try_inverse()).context(DAMAGED)?;
        let bias = (&whitening * &self.bias * whitening.transpose()).symmetric_eigen();
        let trust = bias.eigenvalues.map(|bias| (bias.max(0.0) + REAL_CHANCE / count).powf(-0.5));
        let axes = DMatrix::from_diagonal(&trust) * bias.eigenvectors.transpose() * whitening;

        let response = &axes * &self.response;
        let curvature = (response.tr_mul(&response) + &prior.precision).cholesky().context(DAMAGED)?;
        Ok(curvature.solve(&response.tr_mul(&(axes * excess))).iter().map(|&weight| weight as f32).collect())
    }
}
