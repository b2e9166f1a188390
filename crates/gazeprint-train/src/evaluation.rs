//! The paper's few-shot protocol: calibrate each viewer on a few training pictures, predict every
//! query picture, and repeat over disjoint support draws.

use std::collections::{BTreeMap, HashMap};

use anyhow::{Context, Result, ensure};
use gazeprint_core::metrics::{Scores, score};
use gazeprint_core::{Scanpath, Split, Subject};
use gazeprint_files::progress_bar;
use gazeprint_model::senet::mean_embedding;
use gazeprint_model::{Decode, Model, Sampler};
use pollster::block_on;
use rand::RngExt;
use rand::seq::SliceRandom;
use serde::Serialize;
use statrs::distribution::{ContinuousCDF, StudentsT};
use statrs::statistics::Statistics;

use crate::{DataFolder, PictureEncoder};
use gazeprint_model::random_for;

#[derive(Clone, Debug, Serialize)]
pub struct Protocol {
    pub viewers: Vec<Subject>,
    /// Where the query pictures come from. Support always comes from the train split.
    pub split: Split,
    pub shots: Vec<usize>,
    pub decodes: Vec<Decode>,
    pub draws: usize,
    pub seed: u64,
}

#[derive(Clone, Debug, Serialize)]
pub struct Row {
    pub decode: Decode,
    /// `personal`, or `average` for the model given no profile.
    pub viewer: &'static str,
    pub shots: usize,
    /// Means over the support draws.
    #[serde(flatten)]
    pub mean: Figures,
    /// The half-widths of their 95% intervals, by Student's t.
    pub ci95: Figures,
}

#[derive(Clone, Debug, Serialize)]
pub struct Figures {
    pub sm: f64,
    pub mm: f64,
    pub sed: f64,
    pub r_at_1: Option<f64>,
}

/// Scanpaths by picture and task.
type ByStimulus<'a> = BTreeMap<(&'a str, Option<&'a str>), Vec<&'a Scanpath>>;

/// The viewers of `data` whose ids the model was not trained on.
pub fn unseen_viewers(model: &Model, data: &DataFolder) -> Vec<Subject> {
    let ids = data.scanpaths.iter().map(|path| &path.subject);
    Subject::distinct(ids.filter(|id| !model.config().seen_viewers.contains(id)))
}

/// For each decoding, a row for the average viewer and one for each number of shots.
pub fn evaluate(
    model: &Model,
    encoder: &mut PictureEncoder,
    data: &DataFolder,
    protocol: &Protocol,
) -> Result<Vec<Row>> {
    let Protocol { viewers, decodes, draws, .. } = protocol;
    ensure!(
        protocol.split != Split::Train,
        "support comes from the train split, so queries cannot; use validation or test"
    );
    let queries = by_stimulus(data, protocol.split, viewers);
    for viewer in viewers {
        let has_queries = queries.values().flatten().any(|path| path.subject == *viewer);
        ensure!(
            has_queries,
            "viewer {viewer} has no scanpath in the {} split; choose others with --viewers",
            protocol.split
        );
    }
    let support = embed_support(model, encoder, data, protocol)?;
    let shots: Vec<_> = std::iter::once(0).chain(protocol.shots.iter().copied()).collect();
    let runs: Vec<_> = shots.iter().flat_map(|&shots| (0..*draws).map(move |draw| (shots, draw))).collect();

    let mut predicted = vec![vec![Vec::new(); runs.len()]; decodes.len()];
    let mut sizes = HashMap::new();
    for (&(name, task), real) in progress_bar("Predicting", queries.len()).wrap_iter(queries.iter()) {
        let (features, _) = encoder.encode(&data.picture(name)?)?;
        sizes.insert(name, features.picture);
        let present = Subject::distinct(real.iter().map(|path| &path.subject));
        let cases: Vec<_> =
            (0..runs.len()).flat_map(|run| present.iter().map(move |viewer| (run, viewer))).collect();
        let embedding = |&(run, viewer): &(usize, &Subject)| match runs[run] {
            (0, _) => model.config().average_viewer.clone(),
            (shots, draw) => {
                mean_embedding(support[viewer][draw * shots..][..shots].iter().map(Vec::as_slice))
            }
        };
        let embeddings: Vec<_> = cases.iter().map(embedding).collect();
        let forecasts = block_on(model.forecast(
            &features,
            task,
            &embeddings.iter().map(Vec::as_slice).collect::<Vec<_>>(),
        ))?;
        for (&(run, viewer), forecast) in cases.iter().zip(&forecasts) {
            // Every row gets the same random numbers, so that rows differ by their embeddings alone.
            let seed = random_for(protocol.seed, &format!("{name} {task:?} {viewer}"), runs[run].1).random();
            for (&decode, predicted) in decodes.iter().zip(&mut predicted) {
                let mut scanpath =
                    Scanpath::new(name, viewer.clone(), Sampler::new(decode, seed).draw(forecast));
                scanpath.task = task.map(str::to_owned);
                predicted[run].push(scanpath);
            }
        }
    }

    let mut rows = Vec::new();
    for (&decode, predicted) in decodes.iter().zip(&predicted) {
        for (&shots, runs) in shots.iter().zip(predicted.chunks(*draws)) {
            let scores = runs
                .iter()
                .map(|run| score(run, queries.values().flatten().copied(), |name| Ok(sizes[name])));
            rows.push(summarise(decode, shots, &scores.collect::<Result<Vec<_>>>()?)?);
        }
    }
    Ok(rows)
}

fn by_stimulus<'a>(data: &'a DataFolder, split: Split, viewers: &[Subject]) -> ByStimulus<'a> {
    let mut groups = ByStimulus::new();
    for path in data.in_split(split).filter(|path| viewers.contains(&path.subject)) {
        groups.entry((&path.name, path.task.as_deref())).or_default().push(path);
    }
    groups
}

/// Each viewer's embeddings on the same shuffled training pictures. Draw d of n shots is `[d·n..(d+1)·n]`.
fn embed_support(
    model: &Model,
    encoder: &mut PictureEncoder,
    data: &DataFolder,
    protocol: &Protocol,
) -> Result<HashMap<Subject, Vec<Vec<f32>>>> {
    let Protocol { viewers, draws, .. } = protocol;
    let one_each = |paths: Vec<_>| -> Option<Vec<&Scanpath>> {
        viewers
            .iter()
            .map(|viewer| paths.iter().copied().find(|path: &&Scanpath| path.subject == *viewer))
            .collect()
    };
    let mut shared: Vec<_> =
        by_stimulus(data, Split::Train, viewers).into_values().filter_map(one_each).collect();
    let most = protocol.shots.iter().copied().max().unwrap_or(0);
    let needed = most * draws;
    ensure!(
        shared.len() >= needed,
        "{draws} disjoint draws of {most} shots need {needed} training pictures that every viewer saw, and there are {}; lower --shots or --draws",
        shared.len()
    );
    shared.shuffle(&mut random_for(protocol.seed, "support", 0));

    let mut embeddings: HashMap<_, Vec<_>> = HashMap::new();
    for paths in progress_bar("Calibrating", needed).wrap_iter(shared[..needed].iter()) {
        let (features, _) = encoder.encode(&data.picture(&paths[0].name)?)?;
        for Scanpath { name, subject, fixations, task, .. } in paths {
            let embedding = block_on(model.embed(&features, fixations, task.as_deref()));
            embeddings
                .entry(subject.clone())
                .or_default()
                .push(embedding.with_context(|| format!("viewer {subject} on {name}"))?);
        }
    }
    Ok(embeddings)
}

fn summarise(decode: Decode, shots: usize, draws: &[Scores]) -> Result<Row> {
    let figures = |reduce: &dyn Fn(Vec<f64>) -> f64| {
        let column = |get: fn(&Scores) -> f64| reduce(draws.iter().map(get).collect());
        Figures {
            sm: column(|scores| scores.sm),
            mm: column(|scores| scores.mm),
            sed: column(|scores| scores.sed),
            r_at_1: draws.iter().map(|scores| scores.r_at_1).collect::<Option<_>>().map(reduce),
        }
    };
    let count = draws.len() as f64;
    let t = StudentsT::new(0.0, 1.0, count - 1.0)
        .context("an interval needs at least two draws")?
        .inverse_cdf(0.975);
    Ok(Row {
        decode,
        viewer: if shots == 0 { "average" } else { "personal" },
        shots,
        mean: figures(&|values| values.mean()),
        ci95: figures(&|values| t * values.std_dev() / count.sqrt()),
    })
}

#[cfg(test)]
mod tests {
    use gazeprint_core::{Fixation, Size};

    use super::*;

    #[test]
    fn intervals_follow_students_t() {
        let path = [Scanpath::new("a", "v".into(), vec![Fixation { x: 1.0, y: 1.0, ms: 100.0 }])];
        let draws = [1.0, 2.0, 3.0].map(|sed| {
            let mut scores = score(&path, &path, |_| Ok(Size::new(8, 6))).unwrap();
            scores.sed = sed;
            scores
        });
        let row = summarise(Decode::Paper, 1, &draws).unwrap();
        assert!((row.mean.sed - 2.0).abs() < 1e-12);
        assert!((row.ci95.sed - 4.302_653 / 3.0_f64.sqrt()).abs() < 1e-5);
        assert_eq!(row.mean.r_at_1, None);
    }
}
