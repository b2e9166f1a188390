//! From a face to a place in the window, by ridge regression on the eyes and the head's pose.

use nalgebra::{DMatrix, DVector};

use crate::median::median;
use crate::{Face, Point};

/// The ridge penalties to choose from, per target, in squared units of the eye patches.
const PENALTIES: [f64; 6] = [0.003, 0.02, 0.1, 0.5, 3.0, 20.0];
/// Makes a tenth of a radian count about as much as a glance across a quarter of the screen.
const HEAD_WEIGHT: f32 = 20.0;
/// A constant feature this large, squared, leaves the intercept all but unpenalised.
const INTERCEPT: f64 = 1e4;
const MIN_TARGETS: usize = 15;
const MIN_FRAMES: usize = 3;
/// A blink narrows the eye to less than this share of its usual height, which looking down does not.
const BLINK_OPENNESS: f64 = 0.55;
/// The mesh misses many blinks, but the patch then differs from its mean far more than a glance to a corner makes it.
const BLINK_PATCH_DISTANCE: f64 = 2.5;

/// A dot's place, and the frames in which it was looked at.
pub struct Target {
    pub place: Point,
    pub faces: Vec<Face>,
}

pub struct Estimator {
    blinks: BlinkDetector,
    mean: DVector<f64>,
    /// For each axis: a weight for each feature, and the intercept.
    axes: [(DVector<f64>, f64); 2],
    head: [f64; 6],
}

struct BlinkDetector {
    patch: DVector<f64>,
    min_openness: f64,
    max_patch_distance: f64,
}

impl BlinkDetector {
    fn fit(faces: &[&Face]) -> Option<Self> {
        let min_openness = BLINK_OPENNESS * median(faces.iter().map(|face| face.openness.into()))?;
        let patch = faces.iter().map(|face| vector(&face.eyes)).sum::<DVector<f64>>() / faces.len() as f64;
        let usual = median(faces.iter().map(|face| vector(&face.eyes).metric_distance(&patch)))?;
        Some(Self { patch, min_openness, max_patch_distance: BLINK_PATCH_DISTANCE * usual })
    }

    fn eyes_are_open(&self, face: &Face) -> bool {
        f64::from(face.openness) >= self.min_openness
            && vector(&face.eyes).metric_distance(&self.patch) <= self.max_patch_distance
    }
}

fn vector(values: &[f32]) -> DVector<f64> {
    DVector::from_iterator(values.len(), values.iter().map(|&value| value.into()))
}

fn features(face: &Face) -> DVector<f64> {
    vector(&[&face.eyes[..], &face.head.values().map(|value| HEAD_WEIGHT * value)].concat())
}

impl Estimator {
    /// `None` if too few targets have open eyes.
    ///
    /// Ridge regression on every frame equals one on each target's mean, with the scatter about those means added to
    /// the penalty. In that form, leaving out a target's place has a closed solution.
    pub fn fit(targets: &[Target]) -> Option<Self> {
        let faces: Vec<_> = targets.iter().flat_map(|target| &target.faces).collect();
        let blinks = BlinkDetector::fit(&faces)?;
        let width = features(faces[0]).len();
        let mut places = Vec::new();
        let mut means = Vec::new();
        let mut scatter = DMatrix::zeros(width, width);
        for Target { place, faces } in targets {
            let frames: Vec<_> =
                faces.iter().filter(|face| blinks.eyes_are_open(face)).map(features).collect();
            if frames.len() >= MIN_FRAMES {
                let (deviations, mean) = centred(&frames);
                scatter.gemm(1.0 / frames.len() as f64, &deviations, &deviations.transpose(), 1.0);
                places.push(*place);
                means.push(mean);
            }
        }
        let count = Some(places.len()).filter(|&count| count >= MIN_TARGETS)?;
        let (means, mean) = centred(&means);

        let mut best = [(); 2].map(|()| (f64::INFINITY, (DVector::zeros(width), 0.0)));
        for penalty in PENALTIES {
            let ridge = DMatrix::from_diagonal_element(width, width, penalty * count as f64);
            let directions = (ridge + &scatter).cholesky()?.solve(&means);
            let kernel = means.tr_mul(&directions).add_scalar(INTERCEPT) + DMatrix::identity(count, count);
            let inverse = kernel.cholesky()?.inverse();
            for (axis, best) in best.iter_mut().enumerate() {
                let duals = &inverse * DVector::from_iterator(count, places.iter().map(|place| place[axis]));
                let left_out_error = duals.component_div(&inverse.diagonal()).abs().sum();
                if left_out_error < best.0 {
                    *best = (left_out_error, (&directions * &duals, INTERCEPT * duals.sum()));
                }
            }
        }
        let head = std::array::from_fn(|part| mean[width - 6 + part] / f64::from(HEAD_WEIGHT));
        Some(Self { blinks, mean, axes: best.map(|(_, axis)| axis), head })
    }

    /// `None` in a blink.
    pub fn gaze(&self, face: &Face) -> Option<Point> {
        let features = features(face) - &self.mean;
        let gaze = self.axes.each_ref().map(|(weights, intercept)| weights.dot(&features) + intercept);
        self.blinks.eyes_are_open(face).then_some(gaze)
    }

    /// How far the head is from where it was: the larger of its shift, in head widths, and twice its change of size.
    pub fn head_movement(&self, face: &Face) -> f64 {
        let values = face.head.values();
        let [x, y, size] = [0, 1, 2].map(|part| f64::from(values[part]) - self.head[part]);
        (x.hypot(y) / self.head[2].exp()).max(2.0 * size.abs())
    }
}

/// The vectors as columns about their mean, and that mean.
fn centred(vectors: &[DVector<f64>]) -> (DMatrix<f64>, DVector<f64>) {
    let mut matrix = DMatrix::from_columns(vectors);
    let mean = matrix.column_mean();
    matrix.column_iter_mut().for_each(|mut column| column -= &mean);
    (matrix, mean)
}
