//! The readable ways in which a viewer's scanpaths differ from the average viewer's.

use gazeprint_core::{Estimate, Fixation, Size, Traits, Viewing};

/// Fixations nearer than this share of the picture's diagonal are at one place.
const SAME_PLACE: f64 = 0.05;

/// In the order of `Traits`, and in its units.
pub type Measures = [f64; 4];

/// One scanpath against the average viewer on its picture.
pub struct Comparison {
    pub difference: Measures,
    /// For a webcam's: how far each simulated tracker alone put the average viewer from that mean.
    trackers: Vec<Measures>,
}

impl Comparison {
    /// `usual` is `of_draws` on the same picture.
    pub fn with_usual(real: &[Fixation], usual: Measures, picture: Size, viewing: Viewing) -> Self {
        Self { difference: minus(measure(real, picture, viewing), usual), trackers: Vec::new() }
    }

    /// `average` are simulated recordings, like `real`. Each begins with its start. `None` if `real` or all of them
    /// have nothing else.
    pub fn with_recordings<'a>(
        real: &[Fixation],
        average: impl Iterator<Item = &'a [Fixation]>,
        picture: Size,
    ) -> Option<Self> {
        let complete = |path: &[Fixation]| {
            let (start, rest) = path.split_first().filter(|(_, rest)| !rest.is_empty())?;
            let viewing = Viewing { start: Some([start.x, start.y]), ..Viewing::default() };
            // The last fixation is cut short.
            Some(measure(&rest[..(rest.len() - 1).max(1)], picture, viewing))
        };
        let each = Vec::from_iter(average.map(complete));
        let usual =
            each.iter().any(Option::is_some).then(|| mean_of(each.iter().flatten().copied().collect()))?;
        let trackers = each.into_iter().map(|measures| minus(measures.unwrap_or(usual), usual)).collect();
        Some(Self { difference: minus(complete(real)?, usual), trackers })
    }
}

pub fn of_draws(draws: &[Vec<Fixation>], picture: Size, viewing: Viewing) -> Measures {
    mean_of(draws.iter().map(|draw| measure(draw, picture, viewing)).collect())
}

/// `None` if there are no comparisons.
pub fn means<'a>(comparisons: impl Iterator<Item = &'a Comparison>) -> Option<Measures> {
    let differences = Vec::from_iter(comparisons.map(|comparison| comparison.difference));
    (!differences.is_empty()).then(|| mean_of(differences))
}

/// Less `reference`. `pictures` holds each picture's scanpaths. `None` if it is empty.
pub fn summarise(pictures: &[Vec<&Comparison>], reference: Measures) -> Option<Traits> {
    let by_picture = |get: &dyn Fn(&Comparison) -> f64| {
        Estimate::of(pictures.iter().map(|each| mean(each.iter().map(|comparison| get(comparison)))))
    };
    let trackers = pictures.first()?.first()?.trackers.len();
    let [dwell, saccade_size, centre_pull, revisiting] = std::array::from_fn(|index| {
        let mut estimate = by_picture(&|comparison| comparison.difference[index] - reference[index])?;
        // A tracker's bias is the same on every picture, so their spread does not show it. The interval
        // is at least as wide as the differences that trackers find in the average viewer.
        let found =
            (0..trackers).filter_map(|tracker| by_picture(&|comparison| comparison.trackers[tracker][index]));
        let variance = found.map(|found| found.mean.powi(2)).sum::<f64>() / trackers.max(1) as f64;
        estimate.ci95 = estimate.ci95.map(|ci95| ci95.max(2.0 * variance.sqrt()));
        Some(estimate)
    });
    Some(Traits {
        dwell: dwell?,
        saccade_size: saccade_size?,
        centre_pull: centre_pull?,
        revisiting: revisiting?,
    })
}

fn mean_of(all: Vec<Measures>) -> Measures {
    std::array::from_fn(|index| mean(all.iter().map(|measures| measures[index])))
}

fn minus(a: Measures, b: Measures) -> Measures {
    std::array::from_fn(|index| a[index] - b[index])
}

fn measure(fixations: &[Fixation], picture: Size, viewing: Viewing) -> Measures {
    let (width, height) = (f64::from(picture.width), f64::from(picture.height));
    let centre = [width / 2.0, height / 2.0];
    let distance = |a: [f64; 2], b: [f64; 2]| (a[0] - b[0]).hypot(a[1] - b[1]) / width.hypot(height);
    let start = viewing.start.unwrap_or(centre);
    let places: Vec<_> = std::iter::once(start).chain(fixations.iter().map(|at| [at.x, at.y])).collect();
    let returns = |index: usize| {
        let is_here = |place: &[f64; 2]| distance(*place, places[index]) < SAME_PLACE;
        !is_here(&places[index - 1]) && places[1..index].iter().any(is_here)
    };
    // The floors keep a blink or a fixation that did not move from swamping a logarithm.
    [
        mean(fixations.iter().map(|at| at.ms.max(20.0).ln())),
        mean(places.windows(2).map(|pair| distance(pair[0], pair[1]).max(0.01).ln())),
        -mean(places[1..].iter().map(|&place| distance(place, centre))).max(0.01).ln(),
        mean((1..places.len()).map(|index| f64::from(returns(index)))),
    ]
}

fn mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    values.sum::<f64>() / count
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_trait_measures_its_own_thing() {
        let path = |reach: f64, last: f64, ms| {
            [-reach, reach, last * reach].map(|x| Fixation { x: 400.0 + x, y: 300.0, ms }).to_vec()
        };
        let against_average = |real: Vec<_>| {
            let (picture, viewing) = (Size::new(800, 600), Viewing::default());
            Comparison::with_usual(
                &real,
                of_draws(&[path(100.0, 1.0, 200.0)], picture, viewing),
                picture,
                viewing,
            )
            .difference
            .map(|value| (100.0 * value).round())
        };
        assert_eq!(against_average(path(100.0, 1.0, 400.0)), [69.0, 0.0, 0.0, 0.0]);
        assert_eq!(against_average(path(200.0, 1.0, 200.0)), [0.0, 46.0, -69.0, 0.0]);
        assert_eq!(against_average(path(100.0, -1.0, 200.0)), [0.0, 100.0, 0.0, 33.0]);
    }
}
