//! Whether scanpaths begin with the fixation that was under way when the picture appeared.

use std::collections::HashSet;

use crate::gaze::quantile;
use crate::{Scanpath, Size};

/// A fixation that begins sooner after the picture appears cannot be a response to it.
const EARLIEST_CHOICE_MS: f64 = 50.0;
const FEWEST_PICTURES: usize = 4;
/// Enough to judge by, and `size_of` may have to read each.
const MOST_SCANPATHS: usize = 100;
/// This share of the starting fixations lies within `AT_THE_CROSS` of their median, in diagonals of the picture.
const SHARE: f64 = 0.7;
const AT_THE_CROSS: f64 = 0.04;

/// The onsets decide. Without them, first fixations that share a place whatever the picture do.
pub fn have_starting_fixations(scanpaths: &[Scanpath], size_of: &dyn Fn(&str) -> Option<Size>) -> bool {
    let unstarted = || scanpaths.iter().filter(|path| path.start.is_none());
    let is_most = |count: usize| 2 * count > scanpaths.len();
    let onsets = unstarted().filter_map(|path| path.onsets.as_ref()?.first());
    if is_most(onsets.clone().count()) || !is_most(unstarted().count()) {
        return is_most(onsets.filter(|&&ms| ms < EARLIEST_CHOICE_MS).count());
    }
    // A data set's sample has several of its viewers, and a picture counts once for each.
    let mut met = HashSet::new();
    let sample = unstarted().step_by(scanpaths.len().div_ceil(MOST_SCANPATHS));
    let pairs = sample.filter(|path| path.fixations.len() > 1 && met.insert((&path.name, &path.subject)));
    let (firsts, seconds): (Vec<_>, Vec<_>) = pairs
        .filter_map(|path| {
            let picture = size_of(&path.name)?;
            Some((picture.relative_place(&path.fixations[0]), picture.relative_place(&path.fixations[1])))
        })
        .unzip();
    let pictures = HashSet::<_>::from_iter(met.into_iter().map(|(name, _)| name)).len();
    pictures.min(firsts.len()) >= FEWEST_PICTURES
        && spread(&firsts) < AT_THE_CROSS.min(spread(&seconds) / 2.0)
}

fn spread(places: &[[f64; 2]]) -> f64 {
    let at = |values: Vec<f64>, share| quantile(values, share).unwrap_or(0.0);
    let [x, y] = [0, 1].map(|axis| at(places.iter().map(|place| place[axis]).collect(), 0.5));
    at(places.iter().map(|place| (place[0] - x).hypot(place[1] - y)).collect(), SHARE)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Fixation;

    /// On pictures of two shapes, with `first` as each one's first place from the centre.
    fn have_them(first: impl Fn(f64) -> f64, edit: impl Fn(&mut Scanpath)) -> bool {
        let size_of = |name: &str| Some(if name < "4" { Size::new(800, 600) } else { Size::new(600, 800) });
        let paths = (0..8).map(|index| {
            let Size { width, height } = size_of(&index.to_string()).unwrap();
            let at = |x| Fixation { x: f64::from(width / 2) + x, y: f64::from(height / 2), ms: 200.0 };
            let turn = f64::from(index) - 4.0;
            let mut path =
                Scanpath::new(index.to_string(), "v".into(), vec![at(first(turn)), at(70.0 * turn)]);
            edit(&mut path);
            path
        });
        have_starting_fixations(&Vec::from_iter(paths), &size_of)
    }

    #[test]
    fn first_fixations_that_share_a_place_on_every_picture_are_starts() {
        assert!(have_them(|turn| 4.0 * turn, |_| {}));
        assert!(have_them(|turn| 4.0 * turn - 250.0, |_| {}));
        assert!(!have_them(|turn| 30.0 * turn, |_| {}));
        assert!(!have_them(|_| 0.0, |path| path.name = "0".into()));
        assert!(!have_them(|_| 0.0, |path| path.fixations[1] = path.fixations[0]));
        assert!(!have_them(|_| 0.0, |path| path.start = Some([1.0, 1.0])));
    }

    #[test]
    fn onsets_come_before_places() {
        assert!(have_them(|turn| 30.0 * turn, |path| path.onsets = Some(vec![8.0, 250.0])));
        assert!(!have_them(|_| 0.0, |path| path.onsets = Some(vec![210.0, 450.0])));
    }
}
