//! The readable ways in which a viewer's scanpaths differ from the average viewer's.

use gazeprint_core::{Estimate, Fixation, Size, Viewing};
use gazeprint_formats::Traits;

/// Fixations nearer than this share of the picture's diagonal are at one place.
const SAME_PLACE: f64 = 0.05;

/// In the order of `Traits`, and in its units.
pub type Differences = [f64; 4];

/// `real` minus the mean of `average`, which are draws on the same picture.
pub fn differences(
    real: &[Fixation],
    average: &[Vec<Fixation>],
    picture: Size,
    viewing: Viewing,
) -> Differences {
    let mut differences = measure(real, picture, viewing);
    for draw in average {
        for (difference, value) in differences.iter_mut().zip(measure(draw, picture, viewing)) {
            *difference -= value / average.len() as f64;
        }
    }
    differences
}

/// `pictures` holds the differences of each picture's scanpaths. `None` if it is empty.
pub fn summarise(pictures: &[Vec<Differences>]) -> Option<Traits> {
    let [dwell, saccade_size, centre_pull, revisiting] = std::array::from_fn(|index| {
        Estimate::of(pictures.iter().map(|each| mean(each.iter().map(|differences| differences[index]))))
    });
    Some(Traits {
        dwell: dwell?,
        saccade_size: saccade_size?,
        centre_pull: centre_pull?,
        revisiting: revisiting?,
    })
}

fn measure(fixations: &[Fixation], picture: Size, viewing: Viewing) -> Differences {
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
            differences(&real, &[path(100.0, 1.0, 200.0)], Size::new(800, 600), Viewing::default())
                .map(|value| (100.0 * value).round())
        };
        assert_eq!(against_average(path(100.0, 1.0, 400.0)), [69.0, 0.0, 0.0, 0.0]);
        assert_eq!(against_average(path(200.0, 1.0, 200.0)), [0.0, 46.0, -69.0, 0.0]);
        assert_eq!(against_average(path(100.0, -1.0, 200.0)), [0.0, 100.0, 0.0, 33.0]);
    }
}
