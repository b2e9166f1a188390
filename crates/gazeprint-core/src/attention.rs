//! The attention that many scanpaths give to areas of interest.

use serde::{Deserialize, Serialize};

use crate::{Area, Estimate, Fixation, Interval, Viewing, rounded};

const SEEN_BY_STEP_SECONDS: f64 = 0.25;

/// Times count from the picture's appearance.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Attention {
    /// The share of scanpaths with a fixation in the area.
    pub seen: Interval,
    /// The mean time to that fixation. A scanpath that has none counts the whole viewing time.
    pub until_seen_ms: Option<Interval>,
    /// The share that come to it before any of the other areas. Areas that overlap share a fixation.
    pub seen_first: Interval,
    /// The share of each scanpath's fixation time that is spent in the area.
    pub dwell_share: Option<Interval>,
    /// The mean time over only the scanpaths that see it, so a rarely seen area may have a short one. `None` if under
    /// two do.
    pub first_look_ms: Option<Interval>,
    /// `seen` at every quarter of a second.
    pub seen_by: Vec<SeenBy>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct SeenBy {
    pub seconds: f64,
    pub seen: Interval,
}

/// One area's attention less another's, in the units of `Attention`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Change {
    pub seen: Interval,
    pub until_seen_ms: Option<Interval>,
    pub seen_first: Interval,
    pub dwell_share: Option<Interval>,
}

impl Attention {
    /// For each of the `areas` on a picture that is shown for `seconds`.
    pub fn of(areas: &[&Area], draws: &[Vec<Fixation>], seconds: f64) -> Vec<Self> {
        let mut firsts = vec![0.0; areas.len()];
        for draw in draws {
            let Some(at) = draw.iter().find(|at| areas.iter().any(|area| area.contains(at))) else {
                continue;
            };
            let reached = Vec::from_iter((0..areas.len()).filter(|&index| areas[index].contains(at)));
            reached.iter().for_each(|&index| firsts[index] += 1.0 / reached.len() as f64);
        }
        areas.iter().zip(firsts).map(|(area, firsts)| Self::of_area(area, firsts, draws, seconds)).collect()
    }

    fn of_area(area: &Area, firsts: f64, draws: &[Vec<Fixation>], seconds: f64) -> Self {
        let first_look = |draw| Viewing::timeline(draw).find(|(fixation, _)| area.contains(fixation));
        let looks = Vec::from_iter(draws.iter().map(|draw| Some(first_look(draw)?.1.start)));
        // A last fixation may begin just after the time is up.
        let waits = looks.iter().map(|look| 1000.0 * look.map_or(seconds, |look| look.min(seconds)));
        let share = |count: f64| wilson(count, draws.len().max(1) as f64);
        let seen_by =
            |time: f64| share(looks.iter().flatten().filter(|look| look.min(seconds) <= time).count() as f64);
        let steps = 1..=(seconds / SEEN_BY_STEP_SECONDS).ceil() as u32;
        let times = steps.map(|step| (f64::from(step) * SEEN_BY_STEP_SECONDS).min(seconds));
        let dwell = draws.iter().map(|draw| {
            let inside: f64 = draw.iter().filter(|at| area.contains(at)).map(|at| at.ms).sum();
            inside / draw.iter().map(|at| at.ms).sum::<f64>().max(1.0)
        });
        Self {
            seen: seen_by(seconds),
            until_seen_ms: student(waits, 1000.0 * seconds, 0),
            seen_first: share(firsts),
            dwell_share: student(dwell, 1.0, 3),
            first_look_ms: student(looks.iter().flatten().map(|look| 1000.0 * look), f64::MAX, 0),
            seen_by: times.map(|seconds| SeenBy { seconds, seen: seen_by(seconds) }).collect(),
        }
    }

    pub fn minus(&self, other: &Self) -> Change {
        let both = |own: Option<Interval>, other: Option<Interval>, places| Some(minus(own?, other?, places));
        Change {
            seen: minus(self.seen, other.seen, 3),
            until_seen_ms: both(self.until_seen_ms, other.until_seen_ms, 0),
            seen_first: minus(self.seen_first, other.seen_first, 3),
            dwell_share: both(self.dwell_share, other.dwell_share, 3),
        }
    }
}

/// Newcombe's interval: the two sides that pull the same way add in squares.
fn minus(a: Interval, b: Interval, places: i32) -> Interval {
    let mean = a.mean - b.mean;
    let low = mean - (a.mean - a.low).hypot(b.high - b.mean);
    let high = mean + (a.high - a.mean).hypot(b.mean - b.low);
    Interval { mean, low, high }.map(|value| rounded(value, places))
}

fn wilson(successes: f64, trials: f64) -> Interval {
    Interval::of_share(successes / trials, trials).map(|value| rounded(value, 3))
}

fn student(values: impl Iterator<Item = f64>, max: f64, places: i32) -> Option<Interval> {
    Some(Estimate::of(values)?.interval()?.map(|value| rounded(value.clamp(0.0, max), places)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn between(left: f64, right: f64) -> Area {
        Area { name: String::new(), x: left, y: 0.0, width: right - left, height: 10.0 }
    }

    fn draws() -> [Vec<Fixation>; 4] {
        let at = |x, ms| Fixation { x, y: 5.0, ms };
        [
            vec![at(5.0, 100.0), at(20.0, 300.0)],
            vec![at(10.0, 155.0), at(0.0, 465.0)],
            vec![at(20.0, 200.0)],
            vec![at(30.0, 200.0)],
        ]
    }

    #[test]
    fn attention_follows_the_scanpaths_that_enter() {
        let left = Attention::of(&[&between(0.0, 10.0)], &draws(), 0.6).remove(0);
        assert_eq!(left.seen, Interval { mean: 0.5, low: 0.15, high: 0.85 });
        let means = [left.first_look_ms, left.until_seen_ms, left.dwell_share].map(|each| each.unwrap().mean);
        assert_eq!(means, [350.0, 475.0, 0.25]);
        let curve = Vec::from_iter(left.seen_by.iter().map(|by| [by.seconds, by.seen.mean]));
        assert_eq!(curve, [[0.25, 0.25], [0.5, 0.5], [0.6, 0.5]]);

        let missed = Attention::of(&[&between(0.0, 10.0)], &draws()[2..], 0.6).remove(0);
        assert_eq!(
            (missed.seen, missed.first_look_ms),
            (Interval { mean: 0.0, low: 0.0, high: 0.658 }, None)
        );
    }

    #[test]
    fn an_area_that_few_see_early_leads_only_in_the_first_look() {
        let many = [&draws()[..], &draws()].concat();
        let [rare, usual] =
            Attention::of(&[&between(30.0, 31.0), &between(20.0, 21.0)], &many, 3.0).try_into().unwrap();
        assert!(rare.first_look_ms.unwrap().mean < usual.first_look_ms.unwrap().mean);
        assert!(rare.minus(&usual).until_seen_ms.unwrap().mean > 0.0);
    }

    #[test]
    fn each_scanpath_comes_first_to_one_area_or_shares_it() {
        let areas = [between(0.0, 10.0), between(10.0, 25.0), between(18.0, 25.0)];
        let found = Attention::of(&areas.each_ref(), &draws(), 3.0);
        assert_eq!(Vec::from_iter(found.iter().map(|each| each.seen_first.mean)), [0.25, 0.375, 0.125]);
    }

    #[test]
    fn a_difference_of_shares_has_newcombes_interval() {
        // His example (a): 56 of 70 against 48 of 80.
        let found = minus(wilson(56.0, 70.0), wilson(48.0, 80.0), 2);
        assert_eq!(found, Interval { mean: 0.2, low: 0.05, high: 0.33 });
    }
}
