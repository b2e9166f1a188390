//! What has been seen of a viewing that is not over.

use anyhow::{Result, bail, ensure};
use serde::{Deserialize, Serialize};

use crate::gaze::Sample;
use crate::{Fixation, MAX_COORDINATE, Size, Viewing, check_length};

const MIXED: &str = "a viewing takes fixations or samples, and not both";
/// Older samples are forgotten, so a viewing can go on for ever.
const KEPT_MS: f64 = 1000.0 * Viewing::MAX_PREDICTED_SECONDS;
const MOST_HERTZ: usize = 4000;

/// In the picture's pixels.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum GazeSoFar {
    /// Finished ones, without the starting fixation.
    Fixations(Vec<Fixation>),
    /// In order of time, which counts from the picture's appearance.
    Samples(Vec<Sample>),
}

impl Default for GazeSoFar {
    fn default() -> Self {
        Self::Fixations(Vec::new())
    }
}

impl GazeSoFar {
    /// From fixations that a user gives, with a warning if some lie off the picture.
    pub fn on_picture(fixations: &[Fixation], picture: Size) -> Result<(Self, Option<String>)> {
        let mut gaze = Self::default();
        fixations.iter().try_for_each(|&fixation| gaze.add_fixation(fixation))?;
        let (off, all) = (fixations.iter().filter(|at| !picture.contains(at)).count(), fixations.len());
        ensure!(off == 0 || off < all, "no fixation lies on the picture, which is {picture}");
        Ok((
            gaze,
            (off > 0).then(|| format!("{off} of {all} fixations lie off the picture and were left out")),
        ))
    }

    /// A forecast reads the samples of this long.
    pub const RECENT_MS: f64 = 4000.0;

    pub fn add_fixation(&mut self, fixation @ Fixation { x, y, ms }: Fixation) -> Result<()> {
        let Self::Fixations(fixations) = self else { bail!(MIXED) };
        ensure!(is_place([x, y]), "a fixation is at ({x}, {y}), which is no place in pixels");
        ensure!(ms >= 0.0, "a fixation lasts {ms} ms, which is no duration");
        fixations.push(fixation);
        check_length(fixations).inspect_err(|_| _ = fixations.pop())
    }

    /// A sample with no place, as when the eye is lost, or with the time of the one before, is passed over.
    pub fn add_samples(&mut self, new: &[Sample]) -> Result<()> {
        let old = match &*self {
            Self::Samples(samples) => &samples[..],
            Self::Fixations(fixations) if fixations.is_empty() => &[],
            Self::Fixations(_) => bail!(MIXED),
        };
        let mut last = old.last().map(|sample| sample.ms);
        let mut added = Vec::new();
        for &sample @ Sample { ms, x, y } in new {
            ensure!(
                (0.0..1000.0 * crate::MAX_SECONDS).contains(&ms),
                "a sample's time is {ms}, and must be the milliseconds since the picture appeared"
            );
            ensure!(last.is_none_or(|last| last <= ms), "the sample at {ms} ms comes after a later one");
            added.extend((is_place([x, y]) && last != Some(ms)).then_some(sample));
            last = Some(ms);
        }
        let Some(from) = added.last().map(|last| last.ms - KEPT_MS) else { return Ok(()) };
        let kept = [since(old, from), since(&added, from)].concat();
        ensure!(
            kept.len() <= MOST_HERTZ * KEPT_MS as usize / 1000,
            "there are over {MOST_HERTZ} samples a second, so their times are not milliseconds"
        );
        *self = Self::Samples(kept);
        Ok(())
    }

    /// Takes back the last fixation or sample.
    pub fn undo(&mut self) {
        match self {
            Self::Fixations(fixations) => _ = fixations.pop(),
            Self::Samples(samples) if samples.len() > 1 => _ = samples.pop(),
            Self::Samples(_) => *self = Self::default(),
        }
    }

    /// As much as a forecast reads.
    pub fn recent(&self) -> Self {
        match self {
            Self::Samples(samples) => Self::recent_in(samples),
            fixations => fixations.clone(),
        }
    }

    pub fn recent_in(samples: &[Sample]) -> Self {
        Self::Samples(since(samples, samples.last().map_or(0.0, |last| last.ms - Self::RECENT_MS)).into())
    }
}

fn is_place(place: [f64; 2]) -> bool {
    place.iter().all(|pixels| pixels.abs() <= MAX_COORDINATE)
}

fn since(samples: &[Sample], ms: f64) -> &[Sample] {
    &samples[samples.partition_point(|sample| sample.ms < ms)..]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn times(gaze: &GazeSoFar) -> Vec<f64> {
        let GazeSoFar::Samples(samples) = gaze else { return Vec::new() };
        samples.iter().map(|sample| sample.ms).collect()
    }

    #[test]
    fn lost_and_repeated_samples_are_passed_over_and_old_ones_forgotten() {
        let mut gaze = GazeSoFar::default();
        let samples = [[0.0, 1.0, 1.0], [0.0, 2.0, 1.0], [30.0, f64::NAN, 1.0], [60.0, 1.0, 1.0]];
        gaze.add_samples(&samples.map(Sample::from)).unwrap();
        assert_eq!(times(&gaze), [0.0, 60.0]);
        gaze.add_samples(&[57_000.0, 60_030.0].map(|ms| [ms, 1.0, 1.0].into())).unwrap();
        assert_eq!(
            (times(&gaze), times(&gaze.recent())),
            (vec![60.0, 57_000.0, 60_030.0], vec![57_000.0, 60_030.0])
        );
    }

    #[test]
    fn refused_gaze_changes_nothing() {
        let at = |x, ms| Fixation { x, y: 1.0, ms };
        let [mut fixations, mut samples] = [(); 2].map(|()| GazeSoFar::default());
        fixations.add_fixation(at(1.0, 200.0)).unwrap();
        samples.add_samples(&[[50.0, 1.0, 1.0].into()]).unwrap();
        let before = [fixations.clone(), samples.clone()];
        for bad in [at(f64::NAN, 1.0), at(1.0, -1.0), at(1.0, f64::NAN), at(1.0, f64::INFINITY)] {
            assert!(fixations.add_fixation(bad).is_err(), "{bad:?}");
        }
        for ms in [40.0, -1.0, f64::NAN, 1.8e12] {
            assert!(samples.add_samples(&[60.0, ms].map(|ms| [ms, 1.0, 1.0].into())).is_err(), "{ms}");
        }
        assert!(
            fixations.add_samples(&[[0.0; 3].into()]).is_err() && samples.add_fixation(at(1.0, 1.0)).is_err()
        );
        assert_eq!([fixations, samples], before);
    }
}
