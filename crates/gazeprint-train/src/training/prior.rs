//! Fitting the prior over viewers' tilts, and checking it on viewers left out of the fit.

use anyhow::{Context, Result};
use gazeprint_model::Bits;
use gazeprint_model::history::{CONTENT_WEIGHTS, Halves, Prior, TEMPO_WEIGHTS, TILT_WEIGHTS};
use gazeprint_model::senet::mean_embedding;
use nalgebra::{DMatrix, DVector};
use rayon::prelude::*;

use super::population::Member;
use crate::config::PriorSettings;

const ROUNDS: usize = 20;
/// Before any viewer is seen, a feature is expected to be worth this much in one scanpath, in nats.
const FIRST_GUESS: f64 = 0.02;
const FOLDS: usize = 7;
const DRAWS: usize = 3;

/// Expectation-maximisation of a Gaussian over tilts. There are fewer viewers than features, so each
/// round shrinks the covariance towards its diagonal.
pub fn fit(members: &[&Member], settings: &PriorSettings) -> Result<Prior> {
    let count = members.len() as f64;
    let fisher: DMatrix<f64> =
        members.iter().map(|member| &member.trained.information / (count * member.scanpaths as f64)).sum();
    // The network's content maps have no meaning one by one, but their principal axes do.
    let mut axes = DMatrix::identity(TILT_WEIGHTS, TILT_WEIGHTS);
    let (corner, shape) =
        ((CONTENT_WEIGHTS.start, CONTENT_WEIGHTS.start), (CONTENT_WEIGHTS.len(), CONTENT_WEIGHTS.len()));
    axes.view_mut(corner, shape).copy_from(&fisher.view(corner, shape).symmetric_eigen().eigenvectors);
    let along_axes = |matrix: &DMatrix<f64>, change: &dyn Fn(f64) -> f64| {
        let diagonal = (axes.transpose() * matrix * &axes).diagonal().map(change);
        &axes * DMatrix::from_diagonal(&diagonal) * axes.transpose()
    };
    let first_guess = along_axes(&fisher, &|information| 2.0 * FIRST_GUESS / (information.max(0.0) + 0.5));

    let (mut mean, mut precision) = (DVector::zeros(TILT_WEIGHTS), inverse(first_guess.clone())?);
    let mut tilts = Vec::new();
    for _ in 0..ROUNDS {
        let mut scatter = first_guess.clone();
        tilts.clear();
        for Member { trained: evidence, .. } in members {
            let doubt = inverse(&evidence.information + &precision)?;
            tilts.push(&doubt * (&evidence.surprise + &precision * &mean));
            scatter += doubt;
        }
        mean = tilts.iter().sum::<DVector<f64>>() / count;
        tilts.iter_mut().for_each(|tilt| *tilt -= &mean);
        tilts.iter().for_each(|tilt| scatter.ger(1.0, tilt, tilt, 1.0));
        scatter /= count;
        precision = inverse(
            along_axes(&scatter, &|variance| settings.shrinkage * variance)
                + scatter * (1.0 - settings.shrinkage),
        )?;
    }

    // The network has partly learnt its training pictures by heart, which shifts every viewer's tilt
    // on them alike. So the mean is taken from the validation pictures, and shrunk towards zero.
    let (mut weight, mut pull) = (precision.clone(), DVector::zeros(TILT_WEIGHTS));
    for Member { validated, .. } in members {
        let share = &precision * inverse(&validated.information + &precision)?;
        weight += &share * &validated.information;
        pull += share * &validated.surprise;
    }
    let mean = inverse(weight)? * pull;

    // People differ in tempo more than a Gaussian over a few of them allows, and it shows in every draw.
    let mut covariance = inverse(precision)? * settings.spread;
    for weight in TEMPO_WEIGHTS {
        covariance[(weight, weight)] += settings.tempo_variance;
    }
    Ok(Prior {
        mean,
        precision: inverse(covariance)?,
        from_embedding: regress(members, DMatrix::from_columns(&tilts), settings.ridge)?,
        half_shots: settings.half_shots,
        trust: settings.trust,
    })
}

/// Ridge regression of `tilts`, `[TILT_WEIGHTS, members]` with a mean of zero, on the members' embeddings and a 1.
fn regress(members: &[&Member], tilts: DMatrix<f64>, ridge: f64) -> Result<DMatrix<f64>> {
    let (width, count) = (members[0].embedding.len(), members.len());
    let mut embeddings =
        DMatrix::from_fn(width, count, |row, member| f64::from(members[member].embedding[row]));
    let centre = embeddings.column_mean();
    embeddings.column_iter_mut().for_each(|mut embedding| embedding -= &centre);
    let penalty = DMatrix::identity(count, count) * (ridge * embeddings.norm_squared() / count as f64 + 1e-6);
    let slopes = tilts * inverse(embeddings.transpose() * &embeddings + penalty)? * embeddings.transpose();
    let mut with_intercept = slopes.clone().insert_column(width, 0.0);
    with_intercept.set_column(width, &-(slopes * centre));
    Ok(with_intercept)
}

fn inverse(matrix: DMatrix<f64>) -> Result<DMatrix<f64>> {
    Ok(matrix.cholesky().context("the prior cannot be fitted; training may have diverged")?.inverse())
}

/// For each of `trials` (shots and halves) and each member: the likelihood of their validation scanpaths,
/// under a profile made from some others of them and under the average viewer. The prior is fitted without that member.
pub fn validate(
    members: &[Member],
    settings: &PriorSettings,
    trials: &[(usize, Halves)],
) -> Result<Vec<Vec<[Bits; 2]>>> {
    let folds = members.len().min(FOLDS);
    let without = |fold: usize| {
        let others = members.iter().enumerate().filter(|(index, _)| index % folds != fold);
        fit(&others.map(|(_, member)| member).collect::<Vec<_>>(), settings)
    };
    let priors = (0..folds).into_par_iter().map(without).collect::<Result<Vec<_>>>()?;
    let score = |(index, member): (usize, &Member), (shots, halves): (usize, Halves)| {
        let (mut personal, mut average, count) = (Vec::new(), Vec::new(), member.validation.len());
        let shots = shots.min(count / 2);
        for draw in (0..DRAWS).filter(|_| shots > 0) {
            let mut scanpaths = member.validation.iter().cycle().skip(draw * count / DRAWS).take(count);
            let (replays, embeddings): (Vec<_>, Vec<_>) =
                scanpaths.by_ref().take(shots).map(|(replay, embedding)| (replay, &embedding[..])).unzip();
            let tilt = priors[index % folds].infer(&mean_embedding(embeddings), &replays, halves)?;
            for (replay, _) in scanpaths {
                personal.push(replay.bits(&tilt));
                average.push(replay.bits(&[0.0; TILT_WEIGHTS]));
            }
        }
        Ok([personal, average].map(|bits| bits.into_iter().sum()))
    };
    trials
        .iter()
        .map(|&trial| members.par_iter().enumerate().map(|member| score(member, trial)).collect())
        .collect()
}
