//! The scores of saliency research, as `pysaliency` defines them, on a density's own cells.

use statrs::statistics::Statistics;

use crate::live::Density;

/// Means over fixations.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SaliencyScores {
    /// Bits over a uniform density.
    pub log_likelihood: f64,
    /// Bits over a baseline's density.
    pub information_gain: f64,
    /// The chance that a fixation's place is likelier than a uniformly drawn one. Half of any tie counts.
    pub auc: f64,
    /// Normalised scanpath saliency: the density at a fixation, in its standard deviations from its mean.
    pub nss: f64,
}

impl SaliencyScores {
    /// Of at least one place, each under its own density.
    pub fn of<'a>(places: impl IntoIterator<Item = (&'a Density, [f64; 2])>, baseline: &Density) -> Self {
        let each = Vec::from_iter(places.into_iter().map(|(density, place)| {
            let deviation = values(density).population_std_dev();
            let above = f64::from(density.at(place)) - values(density).mean();
            let nss = if deviation > 0.0 { above / deviation } else { 0.0 };
            [density.bits(place), density.bits(place) - baseline.bits(place), 1.0 - density.rank(place), nss]
        }));
        let [log_likelihood, information_gain, auc, nss] =
            [0, 1, 2, 3].map(|score| each.iter().map(|scores| scores[score]).mean());
        Self { log_likelihood, information_gain, auc, nss }
    }
}

/// CC: the correlation of `density` with the fixations at `places`, once both are blurred by so many pixels.
pub fn map_correlation(density: &Density, places: &[[f64; 2]], blur: f64) -> Option<f64> {
    let real = Density::of_places(density.viewport, density.grid, places);
    correlation(values(&density.blurred(blur)).zip(values(&real.blurred(blur))))
}

/// Pearson's. `None` if either side does not vary.
pub fn correlation(pairs: impl IntoIterator<Item = (f64, f64)>) -> Option<f64> {
    let (first, second): (Vec<_>, Vec<_>) = pairs.into_iter().unzip();
    let spread = (&first).population_std_dev() * (&second).population_std_dev();
    (spread > 0.0).then(|| first.population_covariance(second) / spread)
}

fn values(density: &Density) -> impl Iterator<Item = f64> {
    density.probabilities.iter().copied().map(f64::from)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Size;

    #[test]
    fn the_scores_agree_with_pysaliency() {
        type Case = ([Vec<f32>; 2], Vec<[f64; 2]>, [f64; 4]);
        let cases: Vec<Case> =
            serde_json::from_str(include_str!("../../../../tests/fixtures/saliency_reference.json")).unwrap();
        assert_eq!(cases.len(), 4);
        for (weights, places, expected) in cases {
            let size = Size::new(16, 12);
            let [density, baseline] = weights.map(|weights| Density::new(size.into(), size, weights));
            let SaliencyScores { information_gain, auc, nss, .. } =
                SaliencyScores::of(places.iter().map(|&place| (&density, place)), &baseline);
            let found = [information_gain, auc, nss, map_correlation(&density, &places, 1.5).unwrap()];
            assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-4), "{found:?} {expected:?}");
        }
    }
}
