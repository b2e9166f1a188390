//! Fixations as the best piecewise-constant fit to noisy samples. Thresholds on speed or spread
//! fail when the noise is as large as a small saccade.

use std::ops::Range;

use super::sample::{Sample, interval_ms, quantile, tenths};
use crate::Fixation;

/// How much one more fixation must reduce the squared error, in variances of the jitter.
const PENALTY: f64 = 8.0;
const SHORTEST_MS: f64 = 60.0;
/// Bounds the search, which then takes linear time. A longer stare is cut up.
const LONGEST_MS: f64 = 5_000.0;
/// No fixation spans a longer gap in the samples.
const LONGEST_GAP_MS: f64 = 200.0;
/// Samples in mid-saccade join a neighbour, so neighbours are trimmed to leave this much between them.
const SACCADE_MS: f64 = 30.0;
/// Faster samples are averaged over this long.
const FINEST_MS: f64 = 14.0;
/// The eye drifts within a fixation, so even a perfect tracker has this much jitter, as a share of
/// how widely the gaze ranges.
const MIN_JITTER: f64 = 0.03;
/// The jitter and the segmentation are refined in turn.
const ROUNDS: usize = 2;
/// Those rounds segment with an inflated jitter, since splitting fixations would underestimate it.
const JITTER_INFLATION: f64 = 1.25;
/// Merged fixations look like correlated noise, so the estimate is capped.
const MAX_CORRELATION: f64 = 0.3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Detected {
    pub onset_ms: f64,
    pub fixation: Fixation,
}

/// `samples` are in order of time. `jitter` is their standard deviation within a fixation, on each axis.
pub fn detect_fixations(samples: &[Sample], jitter: f64) -> Vec<Detected> {
    let samples = downsampled(samples);
    let Some(interval) = interval_ms(&samples) else { return Vec::new() };
    let segments = segments(&samples, jitter);
    // Halfway to the neighbouring sample, or half an interval into a gap.
    let margin = |inner: usize, outer: Option<&Sample>| {
        let gap = outer.map(|outer| (outer.ms - samples[inner].ms).abs());
        gap.filter(|&gap| gap <= LONGEST_GAP_MS).unwrap_or(interval) / 2.0
    };
    let spans = segments.into_iter().map(|Range { start, end }| {
        let from = samples[start].ms - margin(start, samples[..start].last());
        (
            from.max(0.0)..samples[end - 1].ms + margin(end - 1, samples.get(end)),
            Sample::mean(&samples[start..end]),
        )
    });
    let spans: Vec<_> = spans.filter(|(span, _)| span.end - span.start >= SHORTEST_MS).collect();
    let trim = |earlier: usize| match spans.get(earlier..earlier + 2) {
        Some([(first, _), (second, _)]) => (SACCADE_MS - (second.start - first.end)).max(0.0) / 2.0,
        _ => 0.0,
    };
    let fixations = spans.iter().enumerate().map(|(index, (span, Sample { x, y, .. }))| {
        let onset_ms = (span.start + index.checked_sub(1).map_or(0.0, trim)).round();
        let ms = (span.end - trim(index)).round() - onset_ms;
        Detected { onset_ms, fixation: Fixation { x: tenths(*x), y: tenths(*y), ms } }
    });
    fixations.collect()
}

/// The jitter of one tracker from any number of its trials, raised if it is correlated. `None` if none has two samples.
pub fn estimate_jitter<'a>(trials: impl IntoIterator<Item = &'a [Sample]>) -> Option<f64> {
    let trials: Vec<_> = trials.into_iter().map(downsampled).collect();
    let least = (MIN_JITTER * gaze_range(trials.iter().map(Vec::as_slice))).max(1e-3);

    // Most steps are within a fixation, and with white noise their lower tercile is about 1.5 deviations.
    let steps = trials.iter().flat_map(|trial| trial.windows(2));
    let steps = steps.map(|pair| (pair[1].x - pair[0].x).hypot(pair[1].y - pair[0].y));
    // A tracker that repeats a frame makes steps of zero.
    let steps: Vec<_> = steps.filter(|&step| step > 0.0).collect();
    let mut jitter = (quantile(steps, 1.0 / 3.0).unwrap_or(0.0) / 1.5).max(least);
    for _ in 0..ROUNDS {
        let mut error = 0.0;
        let mut steps = 0.0;
        let mut degrees_of_freedom = 0.0;
        for trial in &trials {
            for segment in
                segments(trial, JITTER_INFLATION * jitter).into_iter().map(|segment| &trial[segment])
            {
                error += squared_error(segment);
                steps += segment.windows(2).map(squared_error).sum::<f64>();
                degrees_of_freedom += 2.0 * (segment.len() - 1) as f64;
            }
        }
        if degrees_of_freedom == 0.0 {
            return None;
        }
        // Autocorrelated noise has short steps for its variance, and is more easily mistaken for a saccade.
        let correlation = (1.0 - steps / error.max(1e-12)).clamp(0.0, MAX_CORRELATION);
        jitter = (error / degrees_of_freedom * (1.0 + correlation) / (1.0 - correlation)).sqrt().max(least);
    }
    Some(jitter)
}

/// The samples' root-mean-square distance from their trial's mean.
pub(super) fn gaze_range<'a>(trials: impl Iterator<Item = &'a [Sample]> + Clone) -> f64 {
    let count = trials.clone().map(<[_]>::len).sum::<usize>() as f64;
    (trials.map(squared_error).sum::<f64>() / count).sqrt()
}

/// How many of `found` overlap one of `truth` for at least half of the time that either takes.
pub fn agreement(found: &[Detected], truth: &[Detected]) -> usize {
    let overlaps = |a: &Detected, b: &Detected| {
        let shared =
            (a.onset_ms + a.fixation.ms).min(b.onset_ms + b.fixation.ms) - a.onset_ms.max(b.onset_ms);
        3.0 * shared >= a.fixation.ms + b.fixation.ms
    };
    found.iter().filter(|found| truth.iter().any(|truth| overlaps(found, truth))).count()
}

/// The partition of `samples` with the least squared error plus penalties, by dynamic programming.
fn segments(samples: &[Sample], jitter: f64) -> Vec<Range<usize>> {
    // For each prefix: its least cost, and where its last segment starts.
    let mut best = vec![(0.0, 0)];
    for (last, end) in samples.iter().enumerate() {
        let mut sum = [0.0; 2];
        let mut squares = 0.0;
        let mut least = (f64::INFINITY, last);
        let mut later = end.ms;
        for (start, sample) in samples[..=last].iter().enumerate().rev() {
            if later - sample.ms > LONGEST_GAP_MS || end.ms - sample.ms > LONGEST_MS {
                break;
            }
            later = sample.ms;
            let [x, y] = [sample.x - end.x, sample.y - end.y];
            (sum, squares) = ([sum[0] + x, sum[1] + y], squares + x * x + y * y);
            let error = squares - (sum[0] * sum[0] + sum[1] * sum[1]) / (last + 1 - start) as f64;
            // Splitting a segment never adds error, so every earlier start costs at least this.
            if best[start].0 + error > least.0 {
                break;
            }
            let cost = best[start].0 + error + PENALTY * jitter * jitter;
            if cost < least.0 {
                least = (cost, start);
            }
        }
        best.push(least);
    }
    let mut segments = Vec::new();
    let mut end = samples.len();
    while end > 0 {
        segments.push(best[end].1..end);
        end = best[end].1;
    }
    segments.reverse();
    segments
}

fn downsampled(samples: &[Sample]) -> Vec<Sample> {
    Sample::means_over(samples, FINEST_MS)
}

fn squared_error(samples: &[Sample]) -> f64 {
    let centre = Sample::mean(samples);
    samples.iter().map(|sample| (sample.x - centre.x).powi(2) + (sample.y - centre.y).powi(2)).sum()
}
