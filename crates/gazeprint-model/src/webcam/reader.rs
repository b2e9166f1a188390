//! Measuring a recording, and simulated people under the same conditions, in one way.

use std::ops::Range;

use gazeprint_core::gaze::{Conditions, Quality, Sample, Tracker, estimate_jitter, from_screen, timeline};
use gazeprint_core::{Fixation, Scanpath, Viewing};
use gazeprint_kernels::in_parallel;
use nalgebra::DMatrix;
use rand::RngExt;
use rand::rngs::ChaCha8Rng;
use rand_distr::StandardNormal;

use super::noise::Filter;
use super::picture::WebcamPicture;
use super::recalibration::Recalibration;
use super::segmentation::Segmentation;
use super::statistics::{LookedAt, STATISTICS};
use super::trace::Trace;
use crate::random::random_for;

/// The statistics are averaged over this many scanpaths that fit the samples.
const SCANPATHS: usize = 12;
/// Figures about the tracker follow the statistics, so that its differences from the simulated ones are allowed for.
const TRACKER_FIGURES: usize = 6;
/// The error after recalibrating, on each axis: for each unit of accuracy, and added to that.
const REMAINING_ERROR: [f64; 2] = [0.35, 0.005];

pub struct Reader<'a> {
    pub(super) pictures: &'a [&'a WebcamPicture],
    looked_at: Vec<LookedAt<'a>>,
    /// `None` for a recording that has only fixations.
    filter: Option<Filter>,
    pub conditions: Conditions,
    pub recalibration: Recalibration,
}

/// One person on every picture.
pub struct Measured {
    /// `[STATISTICS + TRACKER_FIGURES, pictures]`
    pub(super) statistics: DMatrix<f64>,
    /// The likeliest on each picture, in its pixels: the start and then each fixation, lasting until the next.
    pub scanpaths: Vec<Vec<Fixation>>,
}

impl<'a> Reader<'a> {
    /// For recordings like `scanpaths`, of which there is one for each of at least one picture.
    pub fn new(pictures: &'a [&'a WebcamPicture], scanpaths: &[&Scanpath], quality: Quality) -> Self {
        let expectations = pictures.iter().map(|picture| &picture.expectation);
        let recalibration =
            Recalibration::fit(&Vec::from_iter(expectations.zip(scanpaths.iter().copied())), quality);
        let accuracy = recalibration.accuracy;
        let mut traces = traces(pictures, scanpaths, true);
        let filter =
            Filter::for_recording(&traces).filter(|_| scanpaths.iter().all(|path| !path.samples.is_empty()));
        let conditions = filter.map_or(Conditions { accuracy, ..quality.conditions() }, |filter| {
            traces.iter_mut().for_each(|trace| filter.apply(trace));
            filter.conditions(&traces, accuracy)
        });
        let blur = (REMAINING_ERROR[0] * accuracy + REMAINING_ERROR[1]) as f32;
        let looked_at =
            pictures.iter().map(|picture| LookedAt::new(&picture.expectation, &picture.content, blur));
        Self { pictures, looked_at: looked_at.collect(), filter, conditions, recalibration }
    }

    pub fn people(&self) -> usize {
        self.pictures.iter().map(|picture| picture.people.len()).min().unwrap_or(0)
    }

    pub fn measure(&self, scanpaths: &[&Scanpath]) -> Measured {
        let traces = traces(self.pictures, scanpaths, self.filter.is_some());
        self.measure_traces(traces, self.filter, &mut random_for(0, "recording", 0))
    }

    /// Some of the `people`, each with a webcam of their own.
    pub fn simulate(&self, people: Range<usize>) -> Vec<Measured> {
        in_parallel(people, |person| {
            let mut random = random_for(0, "simulated webcam", person);
            let mut tracker = Tracker::draw(varied(self.conditions, &mut random), &mut random);
            let recordings = Vec::from_iter(self.pictures.iter().map(|picture| {
                let size = picture.expectation.picture;
                let truth = timeline(&picture.people[person].0, Viewing::lasting(picture.seconds), size);
                tracker.record(&truth, size, &mut random)
            }));
            let filter = self.filter.map(Filter::without_averaging);
            self.measure_traces(self.as_recorded(recordings), filter, &mut random)
        })
    }

    /// As samples or as detected fixations, whichever the real recording is.
    fn as_recorded(&self, recordings: Vec<Vec<Sample>>) -> Vec<Trace> {
        let jitter =
            self.filter.is_none().then(|| estimate_jitter(recordings.iter().map(Vec::as_slice))).flatten();
        let trace = |(samples, picture): (Vec<Sample>, &&WebcamPicture)| {
            let (size, ms) = (picture.expectation.picture, 1000.0 * picture.seconds);
            if self.filter.is_some() {
                return Trace::of_samples(&samples, size, ms);
            }
            let detected = jitter.and_then(|jitter| Scanpath::from_samples("", "".into(), samples, jitter));
            let mut detected = detected.unwrap_or_else(|| Scanpath::new("", "".into(), Vec::new()));
            detected.seconds = Some(picture.seconds);
            Trace::of(&detected, size, false)
        };
        recordings.into_iter().zip(self.pictures).map(trace).collect()
    }

    fn measure_traces(
        &self,
        mut traces: Vec<Trace>,
        filter: Option<Filter>,
        random: &mut ChaCha8Rng,
    ) -> Measured {
        filter.iter().for_each(|filter| traces.iter_mut().for_each(|trace| filter.apply(trace)));
        let expectations = Vec::from_iter(self.pictures.iter().map(|picture| &picture.expectation));
        let recalibration = Recalibration::given(&expectations, &traces, self.conditions.accuracy);
        for (index, trace) in traces.iter_mut().enumerate() {
            trace.move_gaze(|place| recalibration.corrected(place, Some(index)));
        }
        let steps = filter.map(|filter| (filter, filter.steps(&traces, 1)));
        let [size, growth, echo, later_echo] = steps.map_or([0.0; 4], |(filter, steps)| {
            let [one, two] = [steps, filter.steps(&traces, 2)].map(|[x, y]| (x * y).ln() / 2.0);
            let [echo, later_echo] = filter.echoes(&traces);
            [one, two - one, echo, later_echo]
        });
        let [across, down] = recalibration.stretch.map(|stretch| stretch.max(0.1).ln());
        let figures: [f64; TRACKER_FIGURES] = [size, growth, echo, later_echo, across, down];

        let mut statistics = Vec::new();
        let mut scanpaths = Vec::new();
        for ((trace, looked_at), expectation) in traces.iter().zip(&self.looked_at).zip(expectations) {
            let (mut likeliest, drawn) = match steps {
                None => (trace.fixations.clone(), vec![trace.fixations.clone()]),
                Some((filter, steps)) => {
                    let segmentation = Segmentation::of(trace, steps, filter.interval_ms);
                    (segmentation.likeliest(), (0..SCANPATHS).map(|_| segmentation.draw(random)).collect())
                }
            };
            let mut sums = [0.0; STATISTICS];
            let gaps = filter.map_or(Vec::new(), |filter| filter.gaps(trace));
            drawn.iter().for_each(|path| looked_at.add_statistics(path, &gaps, &mut sums));
            statistics.extend(sums.map(|sum| f64::from(sum) / drawn.len() as f64).into_iter().chain(figures));
            likeliest.iter_mut().for_each(|at| [at.x, at.y] = from_screen([at.x, at.y], expectation.picture));
            scanpaths.push(likeliest);
        }
        Measured {
            statistics: DMatrix::from_vec(STATISTICS + TRACKER_FIGURES, traces.len(), statistics),
            scanpaths,
        }
    }
}

fn traces(pictures: &[&WebcamPicture], scanpaths: &[&Scanpath], uses_samples: bool) -> Vec<Trace> {
    let pairs = pictures.iter().zip(scanpaths);
    pairs.map(|(picture, path)| Trace::of(path, picture.expectation.picture, uses_samples)).collect()
}

/// A recording's conditions are only estimated, and no statistic may rest on their being exact.
fn varied(conditions: Conditions, random: &mut ChaCha8Rng) -> Conditions {
    let [accuracy, correlation, loss, smoothing] = [(); 4].map(|()| random.sample::<f64, _>(StandardNormal));
    let unsmoothed = (1.0 - conditions.smoothing) * (0.2 * smoothing).exp();
    Conditions {
        accuracy: conditions.accuracy * (0.25 * accuracy).exp(),
        correlation: (conditions.correlation + 0.15 * correlation).clamp(0.0, 0.9),
        loss: (conditions.loss * (0.4 * loss).exp()).min(0.7),
        wander: conditions.jitter * random.random::<f64>(),
        smoothing: (1.0 - unsmoothed).max(0.0),
        ..conditions
    }
}
