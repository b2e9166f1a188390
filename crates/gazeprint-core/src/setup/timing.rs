//! How long the pictures were shown, where the records do not say.

use serde::{Deserialize, Serialize};

use crate::gaze::quantile;
use crate::{Scanpath, Viewing};

/// Fewer scanpaths can confirm the usual viewing time, and cannot establish another.
const FEWEST_SCANPATHS: usize = 5;
/// A little under the usual time between fixations, which some trackers shorten.
const SACCADE_SECONDS: f64 = 0.035;
/// Only this much of the last fixation counts, since it may go on after the picture has gone.
const LAST_SECONDS: f64 = 0.25;
/// The usual time from the end of a scanpath to that of its picture.
const TAIL_SECONDS: f64 = 0.3;
/// Scanpaths without their unfinished last fixation end earlier than this before their picture does.
const UNFINISHED_SECONDS: f64 = 0.1;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TimeSource {
    /// By the records or the user.
    Stated,
    /// The scanpaths all end at about one time.
    Estimated,
    /// They do not, as in self-paced trials, or they are too few to tell.
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Timing {
    /// The median, where trials differ.
    pub seconds: f64,
    pub source: TimeSource,
}

impl Timing {
    /// The scanpaths are without their starting fixations.
    pub fn of(scanpaths: &[Scanpath]) -> Self {
        let stated = Vec::from_iter(scanpaths.iter().filter_map(|path| path.seconds));
        let is_stated = 2 * stated.len() >= scanpaths.len();
        let usual = Viewing::default().seconds;
        if is_stated {
            return Self { seconds: quantile(stated, 0.5).unwrap_or(usual), source: TimeSource::Stated };
        }
        let [median, upper] = span_quantiles(scanpaths, [0.5, 0.75]);
        let seconds = round_time(upper);
        if vary_in_length(scanpaths) || scanpaths.len() < FEWEST_SCANPATHS && seconds != usual {
            return Self { seconds: median + TAIL_SECONDS, source: TimeSource::Unknown };
        }
        Self { seconds, source: TimeSource::Estimated }
    }

    /// Gives a scanpath that has no viewing time its own.
    pub fn complete(self, scanpath: &mut Scanpath) {
        if scanpath.seconds.is_none() {
            scanpath.is_untimed = self.source != TimeSource::Estimated;
            scanpath.seconds =
                Some(if scanpath.is_untimed { span(scanpath) + TAIL_SECONDS } else { self.seconds });
        }
    }

    /// Whether most scanpaths end with the fixation that was under way when the picture went.
    pub fn finds_unfinished(self, scanpaths: &[Scanpath]) -> bool {
        let reaches_the_end = |path: &&Scanpath| {
            let seconds = path.seconds.or((self.source == TimeSource::Estimated).then_some(self.seconds));
            seconds.zip(end(path)).is_some_and(|(seconds, end)| seconds - end < UNFINISHED_SECONDS)
        };
        // A viewer who ends the trial does so in a fixation.
        self.source == TimeSource::Unknown && are_self_paced(scanpaths)
            || 2 * scanpaths.iter().filter(reaches_the_end).count() > scanpaths.len()
    }
}

/// Whether viewers seem to have ended their own trials. Lost gaze also makes lengths vary, but leaves the longest alike.
pub fn are_self_paced(scanpaths: &[Scanpath]) -> bool {
    let [upper, longest] = span_quantiles(scanpaths, [0.75, 0.95]);
    vary_in_length(scanpaths) && longest > 1.1 * upper
}

/// Whether the scanpaths' ends say nothing sure about a viewing time.
fn vary_in_length(scanpaths: &[Scanpath]) -> bool {
    let [lower, median, upper, longest] = span_quantiles(scanpaths, [0.25, 0.5, 0.75, 0.95]);
    upper - median > 0.15 + 0.1 * median || longest > 0.2 + 1.3 * upper || lower < 0.6 * upper
}

/// Of the last fixation, in seconds from the picture's appearance.
fn end(Scanpath { fixations, onsets, .. }: &Scanpath) -> Option<f64> {
    let (last, typical) = Viewing::timeline(fixations).last()?;
    let onset = onsets.as_ref().and_then(|onsets| onsets.last());
    Some(onset.map_or(typical.end, |onset| (onset + last.ms) / 1000.0))
}

/// Seconds from the picture's appearance to about the scanpath's end.
fn span(Scanpath { fixations, .. }: &Scanpath) -> f64 {
    let Some((last, earlier)) = fixations.split_last() else { return 0.0 };
    let before_last: f64 = earlier.iter().map(|at| at.ms / 1000.0 + SACCADE_SECONDS).sum();
    Viewing::LATENCY_SECONDS + before_last + (last.ms / 1000.0).min(LAST_SECONDS)
}

fn span_quantiles<const N: usize>(scanpaths: &[Scanpath], shares: [f64; N]) -> [f64; N] {
    let spans = Vec::from_iter(scanpaths.iter().map(span));
    shares.map(|share| quantile(spans.clone(), share).unwrap_or(0.0))
}

/// The time that an experimenter would have chosen, for spans with this upper quartile: half seconds up to 2, and
/// whole ones above. Spans fall short of it by half a second or more, or pass it by a little.
fn round_time(span: f64) -> f64 {
    match span {
        ..2.2 => ((2.0 * (span - 0.2)).ceil() / 2.0).max(0.5),
        _ => (span - 0.38).ceil().max(3.0),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Fixation;

    /// Each fixation begins before `seconds`. The last runs over it, or is left out.
    fn shown_for(seconds: f64, ms: f64, keeps_last: bool) -> Scanpath {
        let begun = ((seconds - 0.25) / (ms / 1000.0 + 0.045)).ceil() as usize;
        Scanpath::new(
            "a",
            "v".into(),
            vec![Fixation { x: 1.0, y: 1.0, ms }; begun - usize::from(!keeps_last)],
        )
    }

    #[test]
    fn a_fixed_time_is_found_with_or_without_the_last_fixation() {
        for seconds in [1.0, 1.5, 2.0, 3.0, 4.0, 5.0, 10.0] {
            for keeps_last in [true, false] {
                let paths = Vec::from_iter(
                    (0..10).map(|index| shown_for(seconds, f64::from(170 + 9 * index), keeps_last)),
                );
                assert_eq!(Timing::of(&paths).finds_unfinished(&paths), keeps_last, "{seconds}");
                assert_eq!(
                    Timing::of(&paths),
                    Timing { seconds, source: TimeSource::Estimated },
                    "{keeps_last}"
                );
            }
        }
    }

    #[test]
    fn self_paced_and_lone_trials_get_their_own_time_and_no_stop() {
        let paced = [1.2, 4.0, 2.2, 6.5, 1.8, 3.1].map(|seconds| shown_for(seconds, 220.0, false));
        let with_lost_gaze = [1.2, 3.0, 1.5, 3.0, 3.0, 0.9].map(|seconds| shown_for(seconds, 220.0, false));
        assert_eq!([&paced, &with_lost_gaze].map(|paths| are_self_paced(paths)), [true, false]);
        assert!(Timing::of(&paced).finds_unfinished(&paced));
        for paths in [&paced[..], &paced[1..2]] {
            let mut path = paced[1].clone();
            Timing::of(paths).complete(&mut path);
            assert!(path.is_untimed && (path.seconds.unwrap() - 4.0).abs() < 0.3, "{path:?}");
        }
        assert_eq!(Timing::of(&[shown_for(3.0, 220.0, false)]).source, TimeSource::Estimated);
    }

    #[test]
    fn a_stated_time_stands() {
        let mut path = shown_for(3.0, 220.0, false);
        path.seconds = Some(7.0);
        let timing = Timing::of(std::slice::from_ref(&path));
        timing.complete(&mut path);
        assert_eq!((timing.source, path.seconds, path.is_untimed), (TimeSource::Stated, Some(7.0), false));
        assert!(!timing.finds_unfinished(std::slice::from_ref(&path)));
        path.onsets = Some(vec![6770.0; path.fixations.len()]);
        assert!(timing.finds_unfinished(&[path]));
    }
}
