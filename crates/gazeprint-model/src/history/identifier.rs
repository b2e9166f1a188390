//! Whose scanpaths these are, from their scores alone. Each log-likelihood is taken as a quadratic in the tilt, with
//! one Fisher information for all, so comparing a viewer with a profile is one short sum.

use anyhow::Result;
use nalgebra::{DMatrix, DVector};

use super::prior::Prior;

/// It works in coordinates in which the prior is a standard normal and the information is diagonal.
pub struct Identifier {
    /// `[TILT_WEIGHTS, TILT_WEIGHTS]`: from a score to those coordinates.
    projection: DMatrix<f64>,
    /// `[TILT_WEIGHTS]`: of one scanpath.
    information: DVector<f64>,
}

impl Identifier {
    /// `information` is that of a usual scanpath.
    pub fn new(prior: &Prior, information: &DMatrix<f64>) -> Result<Self> {
        let root = prior.covariance_root()?;
        let eigen = (root.transpose() * information * &root).symmetric_eigen();
        Ok(Self { projection: (root * eigen.eigenvectors).transpose(), information: eigen.eigenvalues })
    }

    /// The tilt that `count` scanpaths with this summed `score` give, in those coordinates.
    pub fn profile(&self, score: &[f64], count: usize) -> Vec<f64> {
        let evidence = self.projected(score);
        evidence.zip_map(&self.information, |score, each| score / (1.0 + count as f64 * each)).data.into()
    }

    /// The log-likelihood of such scanpaths under each of the `profiles`, up to a constant.
    pub fn log_likelihoods(&self, score: &[f64], count: usize, profiles: &[Vec<f64>]) -> Vec<f64> {
        let evidence = self.projected(score);
        let under = |profile: &Vec<f64>| {
            let terms = profile.iter().zip(evidence.as_slice()).zip(self.information.as_slice());
            terms.map(|((weight, score), each)| weight * (score - 0.5 * count as f64 * each * weight)).sum()
        };
        profiles.iter().map(under).collect()
    }

    fn projected(&self, score: &[f64]) -> DVector<f64> {
        &self.projection * DVector::from_column_slice(score)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random_for;

    fn symmetric([first, second, across]: [f64; 3]) -> DMatrix<f64> {
        DMatrix::from_vec(2, 2, vec![first, across, across, second])
    }

    fn prior() -> Prior {
        Prior {
            mean: vec![1.0, -2.0].into(),
            precision: symmetric([2.0, 3.0, 1.0]),
            from_embedding: DMatrix::zeros(2, 1),
            half_shots: 0.0,
            trust: 0.0,
        }
    }

    #[test]
    fn it_scores_the_posterior_mode_of_the_quadratic() {
        let information = symmetric([4.0, 0.5, -1.0]);
        let [known, new] = [[3.0, 1.0], [-1.0, 2.0]].map(|score| DVector::from_column_slice(&score));
        let mode = (&information * 5.0 + prior().precision).cholesky().unwrap().solve(&known);
        let expected = new.dot(&mode) - mode.dot(&(&information * &mode));
        let identifier = Identifier::new(&prior(), &information).unwrap();
        let found = identifier.log_likelihoods(new.as_slice(), 2, &[identifier.profile(known.as_slice(), 5)]);
        assert!((found[0] - expected).abs() < 1e-9, "{found:?} {expected}");
    }

    #[test]
    fn drawn_viewers_have_the_priors_mean_and_covariance() {
        let tilts = prior().draw(20_000, &mut random_for(0, "", 0)).unwrap();
        let mean = |value: fn(&[f32]) -> f32| tilts.iter().map(|tilt| value(tilt)).sum::<f32>() / 2e4;
        let found = [mean(|t| t[0]), mean(|t| (t[0] - 1.0).powi(2)), mean(|t| (t[0] - 1.0) * (t[1] + 2.0))];
        assert!(found.iter().zip([1.0, 0.6, -0.2]).all(|(a, b)| (a - b).abs() < 0.02), "{found:?}");
    }
}
