//! From a face to a place in the window, by ridge regression on every look at a known place.

use nalgebra::{DMatrix, DVector};

use crate::median::median;
use crate::{Face, Point};

/// The ridge penalty, as a share of the looks' variance.
const PENALTY: f64 = 0.003;
/// The eyes move together, so each patch is mixed with this share of the other.
const OTHER_EYE: f32 = 0.3;
/// These make a tenth of a radian, or a fortieth of a patch, count about as much as a glance across a quarter of
/// the screen.
const HEAD_WEIGHT: f32 = 20.0;
const PUPIL_WEIGHT: f32 = 88.0;
/// What the regression still gets wrong on recent looks is taken off. A look's weight falls by e in this time.
const RECENT_MS: f64 = 8000.0;
const MIN_LOOKS: usize = 10;
/// A blink narrows the eye to less than this share of its usual height, which looking down does not.
const BLINK_OPENNESS: f64 = 0.55;
/// The mesh misses many blinks, but the patch then differs from any other far more than a glance makes it.
const BLINK_PATCH_DISTANCE: f64 = 2.5;

#[derive(Clone, Default)]
pub struct Estimator {
    looks: Vec<Look>,
    /// The lower triangle of the sum of each look's covariance over its frames.
    scatter: Option<DMatrix<f64>>,
    fitted: Option<Fitted>,
}

#[derive(Clone)]
struct Look {
    place: Point,
    ms: f64,
    /// Means over its frames.
    features: DVector<f64>,
    patch: DVector<f64>,
    head: [f32; 6],
    openness: f64,
    /// The median distance of a frame's patch from that mean.
    unrest: f64,
}

#[derive(Clone)]
struct Fitted {
    /// For each axis: a weight for each feature, and the intercept.
    axes: [(DVector<f64>, f64); 2],
    min_openness: f64,
    max_patch_distance: f64,
}

fn vector(values: &[f32]) -> DVector<f64> {
    DVector::from_iterator(values.len(), values.iter().map(|&value| value.into()))
}

fn features(face: &Face) -> DVector<f64> {
    let other = face.eyes.iter().cycle().skip(face.eyes.len() / 2);
    let eyes =
        face.eyes.iter().zip(other).map(|(own, other)| (own + OTHER_EYE * other) / OTHER_EYE.hypot(1.0));
    let head = face.head.values().map(|value| HEAD_WEIGHT * value);
    vector(&Vec::from_iter(eyes.chain(head).chain(face.pupil.map(|share| PUPIL_WEIGHT * share))))
}

impl Estimator {
    /// Takes the frames in which `place` was looked at, at the time `ms`. They count from the next `fit`.
    pub fn add(&mut self, place: Point, ms: f64, faces: &[Face]) {
        let Some(openness) = median(faces.iter().map(|face| face.openness.into())) else { return };
        let (patches, _) = centred(&Vec::from_iter(faces.iter().map(|face| vector(&face.eyes))));
        let distances = Vec::from_iter(patches.column_iter().map(|patch| patch.norm()));
        let unrest = median(distances.iter().copied()).unwrap_or(0.0);
        let least = self.fitted.as_ref().map_or(BLINK_OPENNESS * openness, |fitted| fitted.min_openness);
        let is_open = |(face, distance): &(&Face, f64)| {
            f64::from(face.openness) >= least && *distance <= BLINK_PATCH_DISTANCE * unrest
        };
        let faces = Vec::from_iter(faces.iter().zip(distances).filter(is_open).map(|(face, _)| face));
        let Some(last) = faces.last() else { return };
        let (deviations, mean) = centred(&Vec::from_iter(faces.iter().map(|face| features(face))));
        let scatter = self.scatter.get_or_insert_with(|| DMatrix::zeros(mean.len(), mean.len()));
        add_products(scatter, &deviations, 1.0 / faces.len() as f64);
        let patch = centred(&Vec::from_iter(faces.iter().map(|face| vector(&face.eyes)))).1;
        self.looks.push(Look {
            place,
            ms,
            features: mean,
            patch,
            head: last.head.values(),
            openness,
            unrest,
        });
    }

    /// Whether there were enough looks with open eyes.
    pub fn fit(&mut self) -> bool {
        self.fitted = self.regression();
        self.fitted.is_some()
    }

    /// Ridge regression on every frame equals one on each look's mean, with the scatter added to the penalty.
    fn regression(&self) -> Option<Fitted> {
        let min_openness = BLINK_OPENNESS * median(self.looks.iter().map(|look| look.openness))?;
        let looks = Vec::from_iter(self.looks.iter().filter(|look| look.openness >= min_openness));
        let count = Some(looks.len()).filter(|&count| count >= MIN_LOOKS)?;
        let (deviations, mean) = centred(&Vec::from_iter(looks.iter().map(|look| look.features.clone())));
        let mut gram = self.scatter.clone()?;
        add_products(&mut gram, &deviations, 1.0);
        let penalty = PENALTY * deviations.norm_squared() / count as f64 + 1e-9;
        (0..mean.len()).for_each(|feature| gram[(feature, feature)] += penalty);
        let gram = gram.cholesky()?;
        let recency = |look: &Look| ((look.ms - looks[count - 1].ms) / RECENT_MS).exp();
        let axes = [0, 1].map(|axis| {
            let places = DVector::from_iterator(count, looks.iter().map(|look| look.place[axis]));
            let mut weights = DVector::zeros(mean.len());
            weights.gemv(1.0, &deviations, &places, 0.0);
            gram.solve_mut(&mut weights);
            let intercept = places.mean() - weights.dot(&mean);
            let error = |look: &Look| look.place[axis] - weights.dot(&look.features) - intercept;
            // One look is noisy, so having no error counts as much as the latest.
            let recent = looks.iter().map(|look| recency(look) * error(look)).sum::<f64>()
                / (1.0 + looks.iter().map(|look| recency(look)).sum::<f64>());
            (weights, intercept + recent)
        });
        let (patches, _) = centred(&Vec::from_iter(looks.iter().map(|look| look.patch.clone())));
        let usual =
            median(patches.column_iter().zip(&looks).map(|(patch, look)| patch.norm().hypot(look.unrest)))?;
        Some(Fitted { axes, min_openness, max_patch_distance: BLINK_PATCH_DISTANCE * usual })
    }

    /// `None` in a blink, or before a fit.
    pub fn gaze(&self, face: &Face) -> Option<Point> {
        let Fitted { axes, min_openness, max_patch_distance } = self.fitted.as_ref()?;
        let patch = vector(&face.eyes);
        let is_open = f64::from(face.openness) >= *min_openness
            && self.looks.iter().any(|look| look.patch.metric_distance(&patch) <= *max_patch_distance);
        let features = features(face);
        is_open.then(|| axes.each_ref().map(|(weights, intercept)| weights.dot(&features) + intercept))
    }

    /// How far the head is from where it last was: the larger of its shift, in head widths, and twice its change of size.
    pub(crate) fn head_movement(&self, face: &Face) -> f64 {
        let (now, Some(last)) = (face.head.values(), self.looks.last()) else { return 0.0 };
        let [x, y, size] = [0, 1, 2].map(|part| now[part] - last.head[part]);
        (x.hypot(y) / last.head[2].exp()).max(2.0 * size.abs()).into()
    }
}

/// To the lower triangle only. A general product would add to the page's download.
fn add_products(sum: &mut DMatrix<f64>, columns: &DMatrix<f64>, weight: f64) {
    columns.column_iter().for_each(|column| sum.syger(weight, &column, &column, 1.0));
}

/// The vectors as columns about their mean, and that mean.
fn centred(vectors: &[DVector<f64>]) -> (DMatrix<f64>, DVector<f64>) {
    let mut matrix = DMatrix::from_columns(vectors);
    let mean = matrix.column_mean();
    matrix.column_iter_mut().for_each(|mut column| column -= &mean);
    (matrix, mean)
}
