//! What reading a webcam needs of one picture. It is the same for every viewer and webcam.

use anyhow::Result;
use gazeprint_core::{Fixation, Viewing};
use gazeprint_kernels::in_parallel;
use nalgebra::DVector;
use rand::rngs::ChaCha8Rng;

use super::expectation::Expectation;
use crate::decode::Sampler;
use crate::history::{PicturePredictor, TILT_WEIGHTS};

pub struct WebcamPicture {
    pub expectation: Expectation,
    pub(super) seconds: f64,
    /// `[CONTENT_MAPS, cells]`
    pub(super) content: Vec<f32>,
    /// Average viewers' scanpaths, each with its score.
    pub(super) people: Vec<(Vec<Fixation>, DVector<f64>)>,
}

impl WebcamPicture {
    pub(crate) fn new(
        predictor: &PicturePredictor,
        seconds: f64,
        people: usize,
        random: &mut ChaCha8Rng,
    ) -> Result<Self> {
        let viewing = Viewing::lasting(seconds);
        let mut draw = |count| predictor.draw(&[0.0; TILT_WEIGHTS], viewing, Sampler::Sample, count, random);
        let (picture, grid, content) = predictor.content_maps();
        // The people are other draws, or they would fit the expectation better than anyone real.
        let expectation = Expectation::of(&draw(Expectation::DRAWS)?, seconds, picture, grid);
        let people = in_parallel(draw(people)?, |drawn| {
            let score = predictor.replay(&drawn, viewing)?.score();
            Ok((drawn, score))
        });
        Ok(Self {
            expectation,
            seconds,
            content: content.to_vec(),
            people: people.into_iter().collect::<Result<_>>()?,
        })
    }
}
