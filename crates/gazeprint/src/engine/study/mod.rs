//! A whole study: every viewer's profile, and how the viewers compare.

mod comparison;
mod deviations;
mod gaze;
mod habits;
mod halves;
mod member;
mod patches;
mod profiles;
mod quality;

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use anyhow::Result;
use gazeprint_core::{Picture, Problem};
use gazeprint_report::Backdrop;
use gazeprint_report::study::{Findings, Viewer};

use super::calibration::Calibrated;
use super::host::{Host, PictureFile, Pictures, part_of};
use super::models::{Engine, ModelChoice};
use super::support::{Support, Supports};
use gaze::GazeFigures;
use member::Member;
use profiles::{Learnt, survivable};

const PATCH_PIXELS: f64 = 96.0;
/// The share of the work that is making the profiles.
const LEARNING_SHARE: f64 = 0.95;

impl<H: Host> Engine<H> {
    /// Gives `take` each viewer's index and profile, as `calibrate_all` does.
    pub async fn study<P: Pictures>(
        &mut self,
        choice: &ModelChoice,
        Supports { viewers, read, unreadable, missing, warnings }: Supports,
        pictures: [&P; 2],
        progress: impl AsyncFn(f64) -> Result<()>,
        mut take: impl FnMut(usize, Result<Calibrated, Problem>),
    ) -> Result<Findings> {
        let names = most_seen_first(&viewers);
        let numbers = HashMap::from_iter(names.iter().map(String::as_str).zip(0..));
        let mut findings = Findings {
            read: read
                .into_iter()
                .chain(warnings.into_iter().map(|warning| ("Note", warning.cause)))
                .collect(),
            left_out: unreadable.into_iter().chain(missing).map(|problem| problem.cause).collect(),
            pictures: names.len(),
            viewers: viewers.iter().map(|support| Viewer::new(support.subject.clone())).collect(),
            ..Findings::default()
        };
        let mut members: Vec<(usize, Member)> = Vec::new();
        let mut figures = GazeFigures::default();
        let take = async |index: usize, learnt: Result<Learnt<H>, Problem>| {
            let viewer = &mut findings.viewers[index];
            match &learnt {
                Ok(learnt) => {
                    let other = members.iter().rfind(|(_, other)| other.shares_average());
                    let member = Member::of(learnt, &numbers, other.map(|(_, other)| &other.profile));
                    viewer.recording = Some(member.recording.clone());
                    viewer.gaze = survivable(figures.of(learnt, &numbers, pictures).await)?.ok();
                    members.push((index, member));
                    for Problem { cause, .. } in &learnt.calibrated.unreadable {
                        findings.left_out.extend((!findings.left_out.contains(cause)).then(|| cause.clone()));
                    }
                }
                Err(problem) => viewer.concerns.push(format!("No profile was made: {problem}.")),
            }
            take(index, learnt.map(|learnt| learnt.calibrated));
            Ok(())
        };
        self.learn_all(choice, viewers, pictures, part_of(&progress, 0.0..LEARNING_SHARE), take).await?;

        // Searchers and free viewers have models of their own, and cannot be compared.
        let mut by_model: BTreeMap<_, Vec<_>> = BTreeMap::new();
        members
            .iter()
            .for_each(|each| by_model.entry(&each.1.profile.model.weights_sha256).or_default().push(each));
        let mut groups = Vec::from_iter(by_model.into_values());
        groups.sort_by_key(Vec::len);
        let Some(compared) = groups.pop() else { return Ok(findings) };
        for (index, member) in groups.concat() {
            let concern = format!(
                "It needs the model {}, so it is not compared with the others.",
                member.profile.model.name
            );
            findings.viewers[*index].concerns.push(concern);
        }
        let model = &compared[0].1.profile.model;
        findings.model = Some(model.name.clone());
        let prior = self.pipeline(choice, Some(model), false).await?.model.prior()?;
        comparison::compare(&mut findings, &compared, &names, prior)?;
        cut_patches(&mut findings, &compared, &names, pictures[0], part_of(&progress, LEARNING_SHARE..1.0))
            .await?;
        Ok(findings)
    }
}

/// The study's pictures. Those that are seen as often stay in their order.
fn most_seen_first(viewers: &[Support]) -> Vec<String> {
    let mut seen = HashMap::new();
    for (place, path) in viewers.iter().flat_map(|support| &support.scanpaths).enumerate() {
        seen.entry(&path.name).or_insert((Reverse(0), place)).0.0 += 1;
    }
    let mut names = Vec::from_iter(seen.keys().map(|&name| name.clone()));
    names.sort_by_key(|name| seen[name]);
    names
}

/// Each picture is decoded once.
async fn cut_patches(
    findings: &mut Findings,
    members: &[&(usize, Member)],
    names: &[String],
    images: &impl Pictures,
    progress: impl AsyncFn(f64) -> Result<()>,
) -> Result<()> {
    let mut wanted: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (index, member) in members {
        findings.viewers[*index].patches =
            member.patches.each_ref().map(|each| vec![String::new(); each.len()]);
        for (kind, patches) in member.patches.iter().enumerate() {
            for (rank, patch) in patches.iter().enumerate() {
                wanted.entry(patch.picture).or_default().push((*index, kind, rank, patch));
            }
        }
    }
    for (done, (&picture, patches)) in wanted.iter().enumerate() {
        progress(done as f64 / wanted.len() as f64).await?;
        let picture = Picture::decode(&images.find(&names[picture])?.1.read().await?)?;
        for &(index, kind, rank, patch) in patches {
            let url = Backdrop::thumbnail_url(&patch.cut_from(&picture)?, PATCH_PIXELS)?;
            findings.viewers[index].patches[kind][rank] = url;
        }
    }
    Ok(())
}
