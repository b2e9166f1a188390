//! What half of each viewer's pictures say about the other half: how reliable a trait is, and whose gaze it is.

use std::collections::BTreeSet;

use gazeprint_core::gaze::quantile;
use gazeprint_core::metrics::correlation;
use gazeprint_core::{Estimate, Interval};
use gazeprint_model::history::Identifier;
use gazeprint_model::random_for;
use gazeprint_report::study::{Identification, Reliability};
use rand::RngExt;
use statrs::distribution::{ContinuousCDF, FisherSnedecor};

use super::deviations::OnPicture;
use super::profiles::FEWEST_VIEWERS;

const RELIABILITY_SPLITS: usize = 100;
const IDENTIFYING_SPLITS: usize = 10;
/// For each viewer, split and number of pictures.
const MOST_GUESSES: usize = 10;
const FEWEST_PICTURES: usize = 4;

type Values = Vec<OnPicture<Vec<f64>>>;

/// Each viewer's values in two random halves. Viewers who saw the same pictures get the same halves.
fn split<'a>(viewers: &[&'a Values], number: usize) -> Vec<[Vec<&'a [f64]>; 2]> {
    let pictures =
        viewers.iter().flat_map(|own| own.iter().map(|(picture, _)| picture + 1)).max().unwrap_or(0);
    let mut random = random_for(0, "halves", number);
    let ranks = Vec::from_iter((0..pictures).map(|_| random.random::<u32>()));
    let halves = |own: &&'a Values| {
        let mut order = Vec::from_iter(own.iter());
        order.sort_by_key(|(picture, _)| ranks[*picture]);
        let mut first = Vec::from_iter(order.into_iter().map(|(_, vector)| &vector[..]));
        let second = first.split_off(first.len().div_ceil(2));
        [first, second]
    };
    viewers.iter().map(halves).collect()
}

fn sum(vectors: &[&[f64]]) -> Vec<f64> {
    (0..vectors[0].len()).map(|part| vectors.iter().map(|vector| vector[part]).sum()).collect()
}

fn having(viewers: &[Values], pictures: usize) -> Option<Vec<&Values>> {
    Some(Vec::from_iter(viewers.iter().filter(|own| own.len() >= pictures)))
        .filter(|them| them.len() >= FEWEST_VIEWERS)
}

/// Of deviations from the other viewers. A vector's parts count as one trait.
pub fn reliability(viewers: &[Values]) -> Option<Reliability> {
    let viewers = having(viewers, FEWEST_PICTURES)?;
    let agreement = |number| {
        let pairs = split(&viewers, number).into_iter().flat_map(|halves| {
            let [first, second] =
                halves.map(|half| Vec::from_iter(sum(&half).iter().map(|sum| sum / half.len() as f64)));
            first.into_iter().zip(second)
        });
        correlation(pairs)
    };
    let mean = Reliability::stepped(Estimate::of((0..RELIABILITY_SPLITS).filter_map(agreement))?.mean, 2.0);
    let count = viewers.len() as f64;
    // A mean's variance falls as the inverse of its pictures, so their harmonic mean is the usual number.
    let pictures = count / viewers.iter().map(|own| 1.0 / own.len() as f64).sum::<f64>();
    // Feldt's interval.
    let ratios = FisherSnedecor::new(count - 1.0, (count - 1.0) * (pictures - 1.0)).ok()?;
    let [low, high] = [0.975, 0.025].map(|share| (1.0 - (1.0 - mean) * ratios.inverse_cdf(share)).max(0.0));
    Some(Reliability { value: Interval { mean, low, high }, pictures })
}

/// From scanpaths' scores, less the other viewers'.
pub fn identification(viewers: &[Values], identifier: &Identifier) -> Option<Identification> {
    let viewers = having(viewers, 2)?;
    let usual = quantile(viewers.iter().map(|own| own.len() as f64).collect(), 0.5)? as usize;
    let sizes = BTreeSet::from([1, 5, 15].map(|size| size.min(usual / 2)));
    // For each size and viewer, the share of right guesses in each split.
    let mut rights = vec![vec![Vec::new(); viewers.len()]; sizes.len()];
    for number in 0..IDENTIFYING_SPLITS {
        let halves = split(&viewers, number);
        let profiles =
            Vec::from_iter(halves.iter().map(|[known, _]| identifier.profile(&sum(known), known.len())));
        for (&size, rights) in sizes.iter().zip(&mut rights) {
            for (viewer, [_, new]) in halves.iter().enumerate() {
                rights[viewer].extend(new.chunks_exact(size).take(MOST_GUESSES).map(|gaze| {
                    share_of_best(&identifier.log_likelihoods(&sum(gaze), size, &profiles), viewer)
                }));
            }
        }
    }
    let accuracy = sizes.into_iter().zip(rights).filter_map(|(size, rights)| {
        let guesses = rights.iter().map(Vec::len).sum::<usize>() as f64 / IDENTIFYING_SPLITS as f64;
        let each = rights.into_iter().filter_map(|rights| Some(Estimate::of(rights)?.mean));
        let Interval { mean, low, high } = Estimate::of(each)?.interval()?;
        // Across viewers there is no spread when every guess is right.
        let least = Interval::of_share(mean, guesses);
        Some((size, Interval { mean, low: low.clamp(0.0, least.low), high: high.clamp(least.high, 1.0) }))
    });
    Some(Identification { viewers: viewers.len(), known: usual.div_ceil(2), accuracy: accuracy.collect() })
}

/// Those who tie share the guess.
fn share_of_best(values: &[f64], index: usize) -> f64 {
    match values.iter().any(|&other| other > values[index]) {
        true => 0.0,
        false => 1.0 / values.iter().filter(|&&other| other == values[index]).count() as f64,
    }
}

#[cfg(test)]
mod tests {
    use gazeprint_model::history::Prior;
    use nalgebra::{DMatrix, DVector};

    use super::*;
    use crate::engine::study::deviations::vectors_against_others;

    /// Each viewer's own level varies `between` times as widely as the noise on a picture does.
    fn simulated(viewers: usize, pictures: usize, parts: usize, between: f64) -> Vec<Values> {
        let mut random = random_for(0, "viewers", 0);
        let mut noise = move || random.random_range(-1.0..1.0);
        let viewer = |_| {
            let own = Vec::from_iter((0..parts).map(|_| between * noise()));
            let on = |picture| (picture, own.iter().map(|own| own + picture as f64 + noise()).collect());
            (0..pictures).map(on).collect()
        };
        vectors_against_others((0..viewers).map(viewer).collect())
    }

    #[test]
    fn reliability_is_the_share_of_variance_between_viewers() {
        for (between, expected) in [(0.0, 0.0), (0.25, 0.5), (0.5, 0.8)] {
            let Reliability { value, pictures } = reliability(&simulated(400, 16, 1, between)).unwrap();
            assert!(
                (value.mean - expected).abs() < 0.08 && (value.low..=value.high).contains(&expected),
                "{value:?}"
            );
            assert!((pictures - 16.0).abs() < 1e-9);
        }
        assert!(reliability(&simulated(2, 16, 1, 1.0)).or(reliability(&simulated(9, 3, 1, 1.0))).is_none());
    }

    #[test]
    fn viewers_who_do_not_differ_are_told_apart_by_chance_alone() {
        let identity = DMatrix::identity(12, 12);
        let prior = Prior {
            mean: DVector::zeros(12),
            precision: identity.clone(),
            from_embedding: identity.clone(),
            half_shots: 0.0,
            trust: 0.0,
        };
        let identifier = Identifier::new(&prior, &(identity / 3.0)).unwrap();
        let accuracy =
            |between| identification(&simulated(20, 20, 12, between), &identifier).unwrap().accuracy;
        let [alike, distinct] = [0.0, 1.0].map(accuracy);
        assert!(alike.iter().all(|(_, right)| right.mean < 0.1), "{alike:?}");
        assert_eq!(Vec::from_iter(distinct.iter().map(|(size, _)| *size)), [1, 5, 10]);
        assert!(distinct[0].1.mean > 0.4 && distinct[2].1.mean > 0.95, "{distinct:?}");
    }
}
