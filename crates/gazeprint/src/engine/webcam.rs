//! A viewer from all of their webcam's recordings together.

use anyhow::Result;
use gazeprint_core::Scanpath;
use gazeprint_core::gaze::Quality;
use gazeprint_model::webcam::{Measured, Reader, Recalibration, Response, WebcamPicture};
use gazeprint_model::{Model, Viewer};

use super::examples::Example;
use super::traits::Comparison;

/// Progress is reported this often.
const PASSES: usize = 8;

pub struct WebcamReading {
    /// SE-Net was not trained on such gaze, so its embedding is the average viewer's.
    pub viewer: Viewer,
    /// `Report::certainty`
    pub certainty: f64,
    pub recalibration: Recalibration,
    /// For judging other recordings on the same pictures.
    pub response: Response,
    pub measured: Measured,
    simulated: Vec<Measured>,
}

impl WebcamReading {
    /// There is a scanpath for each of at least one picture, in the order in which they were recorded.
    pub async fn of(
        model: &Model,
        pictures: &[&WebcamPicture],
        scanpaths: &[&Scanpath],
        quality: Quality,
        progress: impl AsyncFn(f64) -> Result<()>,
    ) -> Result<Self> {
        let prior = model.webcam_prior()?;
        let reader = Reader::new(pictures, scanpaths, quality);
        let people = reader.people();
        let mut simulated = Vec::with_capacity(people);
        for pass in 0..PASSES {
            progress(pass as f64 / PASSES as f64).await?;
            simulated.extend(reader.simulate(simulated.len()..people * (pass + 1) / PASSES));
        }
        let response = Response::fit(&reader, &simulated, &prior)?;
        let measured = reader.measure(scanpaths);
        let (tilt, certainty) = response.evidence(&measured).posterior()?;
        let viewer = Viewer { tilt, ..model.average_viewer() };
        Ok(Self { viewer, certainty, recalibration: reader.recalibration, response, measured, simulated })
    }

    /// Also gives each example its comparison.
    pub(super) async fn of_examples(
        model: &Model,
        examples: &mut [Example],
        quality: Quality,
        progress: impl AsyncFn(f64) -> Result<()>,
    ) -> Result<Self> {
        let pictures = Vec::from_iter(examples.iter_mut().filter_map(|example| example.webcam.take()));
        let scanpaths = Vec::from_iter(examples.iter().map(|example| &example.corrected));
        let reading = Self::of(model, &Vec::from_iter(&pictures), &scanpaths, quality, progress).await?;
        for (index, (example, picture)) in examples.iter_mut().zip(pictures).enumerate() {
            let average = reading.simulated.iter().map(|person| &person.scanpaths[index][..]);
            let real = &reading.measured.scanpaths[index];
            example.comparison = Comparison::with_recordings(real, average, picture.expectation.picture);
        }
        Ok(reading)
    }
}
