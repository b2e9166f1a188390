//! Whether gaze lies on its pictures as they were shown, and how far the tracker put it off. The judge is how often
//! it falls on what stands out. The thresholds were chosen on the seen viewers' validation pictures.

use anyhow::{Result, bail};
use gazeprint_core::{Offset, Problem, Remedy, Scanpath, Size};
use gazeprint_model::history::SaliencyMap;

use super::misreading::Misreading;

/// The share of fixations that may ignore the picture, which bounds what one can count against a reading.
const STRAY: f64 = 0.1;
/// Fewer fixations cannot show that the pictures are the wrong ones.
const FEWEST_FIXATIONS: usize = 20;
/// Nats by which another reading must beat the tracker's own.
const MARGIN: f64 = 10.0;
/// Shifts, as shares of the diagonal. A smaller one is within the estimate's error, and a larger one is no tracker's.
const SHIFTS: [f64; 2] = [0.015, 0.08];
/// The same for a scale's difference from 1.
const SCALES: [f64; 2] = [0.06, 0.2];
/// Shrinking gaze towards the centre raises its evidence. This share of the Jacobian cancels that.
const JACOBIAN_SHARE: f64 = 0.5;

/// One viewer's scanpaths, each with its picture's map.
pub struct Alignment<'a> {
    pub trials: Vec<(&'a Scanpath, &'a SaliencyMap)>,
    /// A wrong geometry is an error. It is not for a profile that is being rebuilt.
    pub is_checked: bool,
    /// The viewer may have had a task, which takes the eye away from what stands out.
    pub may_have_task: bool,
    /// The file's places were converted, so no setting can be worked out from these.
    pub is_converted: bool,
}

impl Alignment<'_> {
    /// `None` if there is none worth taking out.
    pub fn offset(&self) -> Result<Option<Offset>> {
        let fixations = self.places().count();
        if fixations == 0 {
            return Ok(None);
        }
        let (shifted, evidence) = self.best_shift();
        if self.is_checked {
            self.check(evidence, fixations)?;
        }
        // Where the gaze barely fits at all, the best offset is chance.
        let fitting = least_evidence(fixations) + 2.0 * MARGIN;
        let (scaled, scaled_evidence) = self.climb(shifted, 4);
        let is_scaled = scaled_evidence > fitting.max(evidence + MARGIN)
            && scaled.scale.iter().any(|scale| (scale - 1.0).abs() > SCALES[0]);
        let is_shifted = evidence > fitting.max(self.evidence_of(Offset::NONE) + MARGIN)
            && shifted.shift[0].hypot(shifted.shift[1]) > SHIFTS[0];
        Ok(is_scaled.then_some(scaled).or(is_shifted.then_some(shifted)))
    }

    fn check(&self, evidence: f64, fixations: usize) -> Result<()> {
        let least = least_evidence(fixations);
        let is_unfitting = evidence < least && fixations >= FEWEST_FIXATIONS && !self.may_have_task;
        let is_fitting = evidence >= least && self.trials.len() > 1;
        let needed = f64::max(evidence + MARGIN, least + if is_unfitting { 3.0 } else { 2.0 * MARGIN });
        let judged = Misreading::all().map(|misreading| {
            let evidence = self.evidence(|place, picture| misreading.undo(place, picture));
            // One picture of another size must not stop a recording that fits the rest.
            let odd = if is_fitting { self.largest_gain(misreading) } else { 0.0 };
            (evidence - odd - misreading.penalty(), misreading)
        });
        if let Some((_, misreading)) =
            judged.filter(|(own, _)| *own > needed).max_by(|a, b| a.0.total_cmp(&b.0))
        {
            let picture = self.trials[0].1.picture;
            let shared = self.trials.iter().all(|(_, map)| map.picture == picture).then_some(picture);
            bail!(misreading.problem(shared, self.is_converted).or(Remedy::TrustTracker));
        }
        if !is_unfitting {
            return Ok(());
        }
        let off = self.places().filter(|&(place, map)| map.at(place) == 0.0).count();
        bail!(match 4 * off > fixations {
            true => Problem::new(
                format!(
                    "{off} of {fixations} fixations lie off their pictures, as if the places were a screen's pixels"
                ),
                [Remedy::ScreenAndFit, Remedy::TrustTracker],
            ),
            false => Problem::new(
                "the gaze misses what stands out in its pictures, as if they were the wrong pictures, the tracker a webcam or the viewer busy with a task",
                [Remedy::WebcamQuality, Remedy::TrustTracker],
            ),
        })
    }

    fn places(&self) -> impl Iterator<Item = ([f64; 2], &SaliencyMap)> {
        self.trials.iter().flat_map(|&(path, map)| path.fixations.iter().map(move |at| ([at.x, at.y], map)))
    }

    /// The log-likelihood ratio, in nats, that the gaze follows its pictures once each place is `moved`.
    fn evidence(&self, moved: impl Fn([f64; 2], Size) -> [f64; 2]) -> f64 {
        self.trials.iter().map(|&(path, map)| evidence_on(path, map, &moved)).sum()
    }

    /// The most that `misreading` adds to the evidence on any one picture.
    fn largest_gain(&self, misreading: Misreading) -> f64 {
        let gains = self.trials.iter().map(|&(path, map)| {
            evidence_on(path, map, |place, picture| misreading.undo(place, picture))
                - evidence_on(path, map, |place, _| place)
        });
        gains.fold(0.0, f64::max)
    }

    fn evidence_of(&self, offset: Offset) -> f64 {
        let jacobian = self.places().count() as f64 * (offset.scale[0] * offset.scale[1]).ln();
        self.evidence(|place, picture| offset.undo(place, picture)) - JACOBIAN_SHARE * jacobian
    }

    fn best_shift(&self) -> (Offset, f64) {
        let steps = || (-5..=5).map(|step| f64::from(step) * SHIFTS[0]);
        let grid = steps().flat_map(|x| steps().map(move |y| Offset { shift: [x, y], ..Offset::NONE }));
        self.climb(self.best_of(grid).0, 2)
    }

    /// A local search over the first `parameters` of the two shifts and the two scales.
    fn climb(&self, mut best: Offset, parameters: usize) -> (Offset, f64) {
        let mut evidence = self.evidence_of(best);
        for step in [0.008, 0.004, 0.002, 0.001] {
            loop {
                let moves =
                    (0..parameters).flat_map(|index| [step, -step].map(|step| nudged(best, index, step)));
                match self.best_of(moves.flatten()) {
                    (next, more) if more > evidence => (best, evidence) = (next, more),
                    _ => break,
                }
            }
        }
        (best, evidence)
    }

    fn best_of(&self, offsets: impl Iterator<Item = Offset>) -> (Offset, f64) {
        let judged = offsets.map(|offset| (offset, self.evidence_of(offset)));
        judged.max_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or((Offset::NONE, f64::NEG_INFINITY))
    }
}

fn evidence_on(path: &Scanpath, map: &SaliencyMap, moved: impl Fn([f64; 2], Size) -> [f64; 2]) -> f64 {
    path.fixations
        .iter()
        .map(|at| (STRAY + (1.0 - STRAY) * map.at(moved([at.x, at.y], map.picture))).ln())
        .sum()
}

/// Rightly placed gaze gives 0.5 to 1.3 nats for each fixation, and gaze from other pictures less than 0.
fn least_evidence(fixations: usize) -> f64 {
    0.25 * fixations as f64 - 5.0
}

/// `None` if it leaves a tracker's range.
fn nudged(mut offset: Offset, parameter: usize, step: f64) -> Option<Offset> {
    let (value, step) = match parameter {
        0 | 1 => (&mut offset.shift[parameter], step),
        _ => (&mut offset.scale[parameter - 2], 4.0 * step),
    };
    *value = (1000.0 * (*value + step)).round() / 1000.0;
    let is_in_range = offset.shift.iter().all(|shift| shift.abs() <= SHIFTS[1])
        && offset.scale.iter().all(|scale| (scale - 1.0).abs() <= SCALES[1]);
    is_in_range.then_some(offset)
}

#[cfg(test)]
mod tests {
    use gazeprint_core::Fixation;

    use super::*;

    const PICTURE: Size = Size::new(800, 600);

    /// The centres of the cells that stand out in a picture.
    fn peaks(picture: usize) -> [[f64; 2]; 4] {
        std::array::from_fn(|peak| {
            let seed = 4 * picture + peak;
            [4 + seed * seed * 7 % 23, 3 + seed * 11 % 17].map(|cell| 25.0 * cell as f64 + 12.5)
        })
    }

    /// Of someone who looks at each peak twice, on ten pictures.
    fn offset(
        recorded: impl Fn([f64; 2]) -> [f64; 2],
        first: usize,
        may_have_task: bool,
    ) -> Result<Option<Offset>> {
        let maps = Vec::from_iter((0..10).map(|picture| {
            let logits = (0..768).map(|cell: u32| {
                let [x, y] = [cell % 32, cell / 32].map(|index| 25.0 * f64::from(index) + 12.5);
                let near = |peak: [f64; 2]| 4.0 - (peak[0] - x).hypot(peak[1] - y) / 15.0;
                peaks(picture).map(near).into_iter().fold(0.0, f64::max) as f32
            });
            SaliencyMap::of_logits(PICTURE, [32, 24].into(), &Vec::from_iter(logits)).unwrap()
        }));
        let paths = Vec::from_iter((first..first + 10).map(|picture| {
            let fixations = peaks(picture).map(&recorded).map(|[x, y]| Fixation { x, y, ms: 200.0 });
            Scanpath::new("", "".into(), fixations.repeat(2))
        }));
        let trials = paths.iter().zip(&maps).collect();
        Alignment { trials, is_checked: true, may_have_task, is_converted: false }.offset()
    }

    #[test]
    fn a_trackers_offset_and_scale_are_found_and_a_small_one_is_left() {
        assert_eq!(offset(|[x, y]| [x + 6.0, y - 4.0], 0, false).unwrap(), None);
        let shifted = offset(|[x, y]| [x + 45.0, y - 30.0], 0, false).unwrap();
        assert_eq!(shifted, Some(Offset { shift: [0.045, -0.03], ..Offset::NONE }));
        let Offset { scale, .. } =
            offset(|[x, y]| [400.0 + 0.85 * (x - 400.0), y], 0, false).unwrap().unwrap();
        assert!((scale[0] - 0.85).abs() < 0.02 && (scale[1] - 1.0).abs() < 0.02, "{scale:?}");
    }

    #[test]
    fn each_wrong_geometry_is_stopped_with_its_own_remedy() {
        let shown_on = |width, height, fit: &str| Remedy::ShownOn(Size::new(width, height), fit.into());
        type Recorded = fn([f64; 2]) -> [f64; 2];
        let cases: [(Recorded, Remedy); 5] = [
            (|[x, y]| [x, 600.0 - y], Remedy::BottomLeft),
            (|[x, y]| [x / 2.0, y / 2.0], shown_on(400, 300, "stretch")),
            (|[x, y]| [x + 560.0, y + 240.0], shown_on(1920, 1080, "centre")),
            (|[x, y]| [1.8 * x + 240.0, 1.8 * y], shown_on(1920, 1080, "contain")),
            (|[x, y]| [x / 8.0, y / 6.0], Remedy::Units),
        ];
        for (recorded, remedy) in cases {
            for may_have_task in [false, true] {
                let problem = Problem::of(&offset(recorded, 0, may_have_task).unwrap_err());
                assert_eq!(problem.remedies, [remedy.clone(), Remedy::TrustTracker], "{problem}");
            }
        }
    }

    #[test]
    fn gaze_from_other_pictures_is_stopped_unless_a_task_may_explain_it() {
        assert!(offset(|place| place, 3, false).unwrap_err().to_string().contains("wrong pictures"));
        assert_eq!(offset(|place| place, 3, true).unwrap(), None);
    }
}
