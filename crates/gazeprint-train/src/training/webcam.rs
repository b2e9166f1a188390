//! Fitting how webcams distort the score of the tilt, from simulated people and trackers.

use anyhow::Result;
use gazeprint_core::Viewing;
use gazeprint_core::gaze::{Quality, Tracker};
use gazeprint_files::progress_bar;
use gazeprint_model::history::{Network, PicturePredictor, TILT_WEIGHTS, WebcamNoise};
use gazeprint_model::random_for;
use nalgebra::DMatrix;
use rand::seq::SliceRandom;
use rayon::prelude::*;

use super::context::TrainingContext;
use super::corpus::Stimulus;

const QUALITIES: usize = Quality::ALL.len();
/// Each group of people sees its own pictures.
const GROUPS: usize = 8;
const PICTURES_EACH: usize = 10;

/// `[TILT_WEIGHTS, people]` each, about their means on one picture.
struct Scores {
    clean: DMatrix<f64>,
    recorded: [DMatrix<f64>; QUALITIES],
}

/// `people` are all the average viewer, each with their own tracker of each quality.
pub fn fit(context: &TrainingContext, network: &Network, people: usize) -> Result<[WebcamNoise; QUALITIES]> {
    let mut pictures: Vec<_> = context.corpus.validation.iter().collect();
    pictures.shuffle(&mut random_for(context.seed, "webcam pictures", 0));
    let each = people.div_ceil(GROUPS).max(2);
    let bar = progress_bar("webcams", GROUPS * PICTURES_EACH);
    let scores = (0..GROUPS * PICTURES_EACH).into_par_iter().map(|index| {
        let scores = simulate(context.seed, network, pictures[index % pictures.len()], index, each);
        bar.inc(1);
        scores
    });
    let scores = scores.collect::<Result<Vec<_>>>()?;

    let degrees_of_freedom = (GROUPS * (each - 1)) as f64;
    let pictures_each = PICTURES_EACH as f64;
    Ok(std::array::from_fn(|quality| {
        let mean_product = |other: &dyn Fn(&Scores) -> &DMatrix<f64>| {
            let products =
                scores.iter().map(|picture| &picture.recorded[quality] * other(picture).transpose());
            products.sum::<DMatrix<f64>>() / (degrees_of_freedom * pictures_each)
        };
        let by_person = scores.chunks(PICTURES_EACH).map(|group| {
            let means =
                group.iter().map(|picture| &picture.recorded[quality]).sum::<DMatrix<f64>>() / pictures_each;
            &means * means.transpose() / degrees_of_freedom
        });
        let whole = mean_product(&|picture| &picture.recorded[quality]);
        let residual = (&whole - by_person.sum::<DMatrix<f64>>()) * (pictures_each / (pictures_each - 1.0));
        // The slope of any statistic's mean in the tilt is its covariance with the clean score,
        // so no tilted viewer has to be simulated.
        WebcamNoise { response: mean_product(&|picture| &picture.clean), bias: whole - &residual, residual }
    }))
}

fn simulate(
    seed: u64,
    network: &Network,
    stimulus: &Stimulus,
    index: usize,
    people: usize,
) -> Result<Scores> {
    let predictor = PicturePredictor::new(network, &stimulus.input)?;
    let viewing = Viewing::default();
    let mut random = random_for(seed, "webcam", index);
    let mut clean = DMatrix::zeros(TILT_WEIGHTS, people);
    let mut recorded = Quality::ALL.map(|_| clean.clone());
    for (person, drawn) in predictor.draw_average(viewing.seconds, people, &mut random)?.iter().enumerate() {
        clean.set_column(person, &predictor.replay(drawn, viewing)?.score());
        let mut own = random_for(seed, "tracker", index / PICTURES_EACH * people + person);
        for (quality, recorded) in Quality::ALL.into_iter().zip(&mut recorded) {
            let tracker = Tracker::draw(quality, &mut own);
            if let Some((_, score)) =
                predictor.simulate_recording(drawn, viewing.seconds, &tracker, &mut random)?
            {
                recorded.set_column(person, &score);
            }
        }
    }
    for matrix in recorded.iter_mut().chain([&mut clean]) {
        let mean = matrix.column_mean();
        matrix.column_iter_mut().for_each(|mut column| column -= &mean);
    }
    Ok(Scores { clean, recorded })
}
