//! Every viewer's profile. A study's viewers share their laboratory, task and pictures, so each is learnt as a departure
//! from the others.

use std::ops::Range;

use anyhow::Result;
use gazeprint_core::{Problem, StudyAverage};
use gazeprint_model::DeviceFailure;
use gazeprint_model::history::GroupEvidence;

use crate::engine::calibration::{Calibrated, Memory};
use crate::engine::examples::{Example, Examples};
use crate::engine::host::{Host, Pictures, part_of, unreported};
use crate::engine::models::{Engine, ModelChoice};
use crate::engine::pipeline::Pipeline;
use crate::engine::setup::SetupFinder;
use crate::engine::support::Support;
use crate::engine::traits;

pub const FEWEST_VIEWERS: usize = 3;
/// Of each viewer. More would barely change the study's average.
const MOST_SCANPATHS: usize = 40;
/// Viewers share the work on each picture in batches of about this many fixations, which take some 500 MB.
const BATCH_FIXATIONS: usize = 30_000;

/// A viewer whose profile is made, with what it was made from.
pub struct Learnt<H: Host> {
    pub pipeline: Pipeline<H>,
    pub calibrated: Calibrated,
    pub examples: Vec<Example>,
}

impl<H: Host> Engine<H> {
    /// Gives `take` each viewer's index and profile in turn. One who fails stops no other.
    pub async fn calibrate_all<P: Pictures>(
        &mut self,
        choice: &ModelChoice,
        viewers: Vec<Support>,
        pictures: [&P; 2],
        progress: impl AsyncFn(f64) -> Result<()>,
        mut take: impl FnMut(usize, Result<Calibrated, Problem>),
    ) -> Result<()> {
        let take = async |index, learnt: Result<Learnt<H>, Problem>| {
            take(index, learnt.map(|learnt| learnt.calibrated));
            Ok(())
        };
        self.learn_all(choice, viewers, pictures, progress, take).await
    }

    pub(super) async fn learn_all<P: Pictures>(
        &mut self,
        choice: &ModelChoice,
        mut viewers: Vec<Support>,
        pictures: [&P; 2],
        progress: impl AsyncFn(f64) -> Result<()>,
        mut take: impl AsyncFnMut(usize, Result<Learnt<H>, Problem>) -> Result<()>,
    ) -> Result<()> {
        let Some(first) = viewers.iter().min_by_key(|support| support.is_of_search()) else { return Ok(()) };
        let shared = self.pipeline_for(choice, first).await?;
        let (count, batches) = (viewers.len(), batches(&viewers, usize::MAX));
        // One batch is measured once, for the average and for the profiles.
        let (most, averaged) = if batches.len() == 1 { (usize::MAX, 0.6) } else { (MOST_SCANPATHS, 0.2) };
        let mut known = Vec::new();
        if count >= FEWEST_VIEWERS {
            shared.find_setups(&mut viewers, pictures[0], part_of(&progress, 0.0..averaged / 2.0)).await?;
            known = shared
                .share_average(&mut viewers, most, pictures, part_of(&progress, averaged / 2.0..averaged))
                .await?;
        }
        let mut viewers = viewers.into_iter();
        for batch in batches {
            let progress = part_of(&progress, averaged..1.0);
            let progress =
                part_of(&progress, batch.start as f64 / count as f64..batch.end as f64 / count as f64);
            let supports = Vec::from_iter(viewers.by_ref().take(batch.len()));
            let measured = if known.is_empty() { 0.6 } else { 0.0 };
            if known.is_empty() {
                known = shared
                    .examples_of_all(&supports, usize::MAX, pictures, part_of(&progress, 0.0..measured))
                    .await?;
            }
            for (index, (support, examples)) in
                supports.into_iter().zip(std::mem::take(&mut known)).enumerate()
            {
                let done = |index: usize| measured + (1.0 - measured) * index as f64 / batch.len() as f64;
                let learnt = async {
                    let pipeline = self.pipeline_for(choice, &support).await?;
                    let mut memory = Memory { examples, ..Memory::default() };
                    let progress = part_of(&progress, done(index)..done(index + 1));
                    let calibrated =
                        pipeline.calibrate_with(support, &mut memory, pictures, progress).await?;
                    Ok(Learnt { pipeline, calibrated, examples: memory.examples })
                };
                let learnt = survivable(learnt.await)?;
                // The failure may be a cancellation, which this then repeats.
                progress(done(index + 1)).await?;
                take(batch.start + index, learnt).await?;
            }
        }
        Ok(())
    }
}

impl<H: Host> Pipeline<H> {
    /// Of those who looked freely at an eye tracker. Calibrating a viewer reports what is wrong with them.
    async fn find_setups(
        &self,
        viewers: &mut [Support],
        images: &impl Pictures,
        progress: impl AsyncFn(f64) -> Result<()>,
    ) -> Result<()> {
        let mut finder = SetupFinder::new(self, images);
        let count = viewers.len() as f64;
        for (index, support) in viewers.iter_mut().enumerate() {
            if support.setup.webcam.is_none() && !support.is_of_search() {
                // The first viewer's pictures are the most work, since later ones find them encoded.
                let [from, to] = [index, index + 1].map(|done| (done as f64 / count).sqrt());
                support.found = survivable(finder.find(support, part_of(&progress, from..to)).await)?.ok();
                progress(to).await?;
            }
        }
        Ok(())
    }

    /// Gives each viewer with a set-up the average of the others, if there are enough. If `most` is all of a viewer's
    /// scanpaths, it returns everyone's examples.
    async fn share_average<P: Pictures>(
        &self,
        viewers: &mut [Support],
        most: usize,
        pictures: [&P; 2],
        progress: impl AsyncFn(f64) -> Result<()>,
    ) -> Result<Vec<Vec<Example>>> {
        let Some(prior) = self.model.prior()?.filter(|_| self.model.config().reads_time()) else {
            return Ok(Vec::new());
        };
        let count = viewers.len() as f64;
        let mut members = Vec::new();
        let mut kept = Vec::new();
        for batch in batches(viewers, most) {
            let progress = part_of(&progress, batch.start as f64 / count..batch.end as f64 / count);
            let known = self
                .examples_of_all(&viewers[batch.clone()], most, pictures, part_of(&progress, 0.0..0.8))
                .await?;
            for (index, known) in batch.clone().zip(known) {
                progress(0.8 + 0.2 * (index - batch.start) as f64 / batch.len() as f64).await?;
                let mut examples = Vec::new();
                if let Some(setup) = &viewers[index].found {
                    let checked =
                        self.examples(&viewers[index], most, setup, known, pictures, unreported).await;
                    examples = survivable(checked)?.map_or(Vec::new(), |Examples { examples, .. }| examples);
                }
                let first = &examples[..examples.len().min(MOST_SCANPATHS)];
                if let Some(traits) = traits::means(first.iter().filter_map(|each| each.comparison.as_ref()))
                {
                    let replays =
                        Vec::from_iter(first.iter().filter_map(|each| each.observation.replay.as_ref()));
                    members.push((index, traits, prior.group_evidence(&replays)?));
                }
                kept.extend((most == usize::MAX).then_some(examples));
            }
        }
        let mut all = GroupEvidence::default();
        members.iter().for_each(|(.., evidence)| all.add(evidence));
        let sums: [f64; 4] =
            std::array::from_fn(|which| members.iter().map(|(_, traits, _)| traits[which]).sum());
        for (index, traits, evidence) in members.iter().filter(|_| members.len() >= FEWEST_VIEWERS) {
            let others = members.len() - 1;
            let study = StudyAverage {
                viewers: others,
                traits: std::array::from_fn(|which| (sums[which] - traits[which]) / others as f64),
                tilt: prior.group_mean(&all.without(evidence))?,
            };
            viewers[*index].found.get_or_insert_default().study = Some(study);
        }
        Ok(kept)
    }
}

/// Runs of viewers, of whom `most` scanpaths each are held at once.
fn batches(viewers: &[Support], most: usize) -> Vec<Range<usize>> {
    let mut batches: Vec<Range<usize>> = Vec::new();
    let mut held = 0;
    for (index, support) in viewers.iter().enumerate() {
        let own: usize = support.scanpaths.iter().take(most).map(|path| path.fixations.len()).sum();
        held += own;
        match batches.last_mut().filter(|_| held <= BATCH_FIXATIONS) {
            Some(batch) => batch.end += 1,
            None => {
                batches.push(index..index + 1);
                held = own;
            }
        }
    }
    batches
}

/// Only a failed device stops the other viewers.
pub fn survivable<T>(result: Result<T>) -> Result<Result<T, Problem>> {
    match result {
        Err(error) if error.is::<DeviceFailure>() => Err(error),
        result => Ok(result.map_err(|error| Problem::of(&error))),
    }
}
