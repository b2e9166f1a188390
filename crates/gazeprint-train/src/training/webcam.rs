//! Learning what webcams do to the evidence for a tilt, from simulated people and trackers.

use anyhow::Result;
use gazeprint_core::Viewing;
use gazeprint_core::gaze::{Quality, Tracker};
use gazeprint_files::progress_bar;
use gazeprint_model::history::{Network, TILT_WEIGHTS, View, WebcamNoise};
use gazeprint_model::random_for;
use nalgebra::DMatrix;
use rand::seq::SliceRandom;
use rayon::prelude::*;

use super::corpus::Stimulus;
use super::recipes::Ingredients;

const QUALITIES: usize = Quality::ALL.len();
/// Each group of people sees its own pictures.
const GROUPS: usize = 8;
const PICTURES_EACH: usize = 10;

/// `[TILT_WEIGHTS, people]` each, about their means on one picture.
struct Surprises {
    clean: DMatrix<f64>,
    recorded: [DMatrix<f64>; QUALITIES],
}

/// `people` are all the average viewer, each with their own tracker of each quality.
pub fn fit(ingredients: &Ingredients, network: &Network, people: usize) -> Result<[WebcamNoise; QUALITIES]> {
    let mut pictures: Vec<_> = ingredients.corpus.validation.iter().collect();
    pictures.shuffle(&mut random_for(ingredients.seed, "webcam pictures", 0));
    let (each, bar) = (people.div_ceil(GROUPS).max(2), progress_bar("webcams", GROUPS * PICTURES_EACH));
    let surprises = (0..GROUPS * PICTURES_EACH).into_par_iter().map(|index| {
        let surprises = simulate(ingredients.seed, network, pictures[index % pictures.len()], index, each);
        bar.inc(1);
        surprises
    });
    let surprises = surprises.collect::<Result<Vec<_>>>()?;

    let (freedom, pictures_each) = ((GROUPS * (each - 1)) as f64, PICTURES_EACH as f64);
    Ok(std::array::from_fn(|quality| {
        let mean_product = |other: &dyn Fn(&Surprises) -> &DMatrix<f64>| {
            let products =
                surprises.iter().map(|picture| &picture.recorded[quality] * other(picture).transpose());
            products.sum::<DMatrix<f64>>() / (freedom * pictures_each)
        };
        let by_person = surprises.chunks(PICTURES_EACH).map(|group| {
            let means =
                group.iter().map(|picture| &picture.recorded[quality]).sum::<DMatrix<f64>>() / pictures_each;
            &means * means.transpose() / freedom
        });
        let whole = mean_product(&|picture| &picture.recorded[quality]);
        let chance = (&whole - by_person.sum::<DMatrix<f64>>()) * (pictures_each / (pictures_each - 1.0));
        // The slope of any statistic's mean in the tilt is its covariance with the clean surprise,
        // so no tilted viewer has to be simulated.
        WebcamNoise { response: mean_product(&|picture| &picture.clean), bias: whole - &chance, chance }
    }))
}

fn simulate(
    seed: u64,
    network: &Network,
    stimulus: &Stimulus,
    index: usize,
    people: usize,
) -> Result<Surprises> {
    let (view, viewing) = (View::new(network, &stimulus.sight)?, Viewing::default());
    let mut random = random_for(seed, "webcam", index);
    let mut clean = DMatrix::zeros(TILT_WEIGHTS, people);
    let mut recorded = Quality::ALL.map(|_| clean.clone());
    for (person, drawn) in view.draw_average(viewing.seconds, people, &mut random)?.iter().enumerate() {
        clean.set_column(person, &view.replay(drawn, viewing)?.surprise());
        let mut own = random_for(seed, "tracker", index / PICTURES_EACH * people + person);
        for (quality, recorded) in Quality::ALL.into_iter().zip(&mut recorded) {
            let tracker = Tracker::draw(quality, &mut own);
            if let Some((_, surprise)) = view.record(drawn, viewing.seconds, &tracker, &mut random)? {
                recorded.set_column(person, &surprise);
            }
        }
    }
    for matrix in recorded.iter_mut().chain([&mut clean]) {
        let mean = matrix.column_mean();
        matrix.column_iter_mut().for_each(|mut column| column -= &mean);
    }
    Ok(Surprises { clean, recorded })
}
