//! A study's viewers against each other.

use anyhow::Result;
use gazeprint_core::Estimate;
use gazeprint_model::history::{CONTENT_WEIGHTS, Identifier, Prior};
use gazeprint_report::study::{Findings, TRAITS};
use nalgebra::DMatrix;

use super::deviations::{against_others, vectors_against_others};
use super::halves::{identification, reliability};
use super::member::Member;
use super::profiles::FEWEST_VIEWERS;
use super::quality::{departures, own_concerns};

/// Each member comes with their index among the findings' viewers. They share the model that `prior` is of.
pub fn compare(
    findings: &mut Findings,
    members: &[&(usize, Member)],
    names: &[String],
    prior: Option<Prior>,
) -> Result<()> {
    let recordings =
        Vec::from_iter(members.iter().map(|(_, each)| (&each.recording, each.profile.webcam.is_some())));
    for ((index, member), departures) in members.iter().zip(departures(&recordings)) {
        let viewer = &mut findings.viewers[*index];
        viewer
            .concerns
            .extend(own_concerns(&member.profile, &member.recording).into_iter().chain(departures));
        viewer.gain = member.gain.and_then(Estimate::interval);
        viewer.trials =
            member.traits.iter().map(|(picture, _)| (names[*picture].clone(), Default::default())).collect();
    }
    (0..TRAITS.len()).for_each(|which| compare_trait(findings, members, which));

    let gains = members.iter().filter_map(|(_, each)| Some((each.gain?.mean, each.others_gain?)));
    let (own, others): (Vec<_>, Vec<_>) = gains.unzip();
    let [own, others] = [own, others].map(|gains| Estimate::of(gains)?.interval());
    findings.gains = own.zip(others).map(Into::into);

    let scored = Vec::from_iter(members.iter().map(|(_, each)| each).filter(|each| !each.scores.is_empty()));
    let Some(prior) = prior.filter(|_| scored.len() >= FEWEST_VIEWERS) else { return Ok(()) };
    let pictures: usize = scored.iter().map(|each| each.scores.len()).sum();
    let information = scored.iter().map(|each| &each.information).sum::<DMatrix<f64>>() / pictures as f64;
    let mut scores = vectors_against_others(scored.iter().map(|each| each.scores.clone()).collect());
    findings.identification = identification(&scores, &Identifier::new(&prior, &information)?);
    scores.iter_mut().flatten().for_each(|(_, score)| *score = score[CONTENT_WEIGHTS].to_vec());
    findings.preferences = reliability(&scores);
    Ok(())
}

fn compare_trait(findings: &mut Findings, members: &[&(usize, Member)], which: usize) {
    let values = |member: &Member| {
        Vec::from_iter(member.traits.iter().filter_map(|(picture, traits)| Some((*picture, traits[which]?))))
    };
    let (members, values): (Vec<_>, Vec<_>) =
        members.iter().map(|&each| (each, values(&each.1))).filter(|(_, values)| !values.is_empty()).unzip();
    if members.len() < FEWEST_VIEWERS {
        return;
    }
    let deviations = against_others(&values);
    for ((index, member), deviations) in members.into_iter().zip(&deviations) {
        let viewer = &mut findings.viewers[*index];
        let least = member.tracker_error[which].unwrap_or(0.0);
        viewer.traits[which] =
            Estimate::of(deviations.iter().map(|&(_, value)| value)).and_then(|estimate| {
                Estimate { ci95: estimate.ci95.map(|ci95| ci95.max(least)), ..estimate }.interval()
            });
        let trials =
            viewer.trials.iter_mut().zip(&member.traits).filter(|(_, (_, own))| own[which].is_some());
        trials.zip(deviations).for_each(|(((_, trial), _), &(_, value))| trial[which] = Some(value));
    }
    let as_vectors = deviations
        .into_iter()
        .map(|own| own.into_iter().map(|(picture, value)| (picture, vec![value])).collect());
    findings.reliabilities[which] = reliability(&Vec::from_iter(as_vectors));
}
