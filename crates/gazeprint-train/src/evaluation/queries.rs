//! Running the model on the query pictures, under every profile.

use anyhow::{Context, Result, ensure};
use gazeprint_core::{Fixation, Scanpath, Size, Viewing};
use gazeprint_files::progress_bar;
use gazeprint_model::{Bits, Decode, Features, Model, ScanpathChecks, Scene, Viewer, random_for};
use pollster::block_on;
use rayon::prelude::*;

use super::Protocol;
use super::support::{Calibrated, Source};
use crate::{DataFolder, PictureEncoder};

/// How many pictures' features are held at once.
const PICTURES_PER_PASS: usize = 32;

/// One real scanpath, and what the model made of its picture.
pub struct Query<'a> {
    pub real: &'a Scanpath,
    /// Its index among the protocol's viewers.
    pub viewer: usize,
    pub picture: Size,
    /// By decoding, shots (0 for the average viewer) and support draw.
    pub predicted: Vec<((Decode, usize, usize), Vec<Fixation>)>,
    pub average: Bits,
    pub control: Option<Bits>,
    /// `[runs][viewers]`: its likelihood under each profile.
    pub personal: Vec<Vec<Bits>>,
}

/// `[stimuli][scanpaths]`
pub struct Queries<'a>(pub Vec<Vec<Query<'a>>>);

pub fn of_every_viewer<'a>(data: &'a DataFolder, protocol: &Protocol) -> Result<Vec<Vec<&'a Scanpath>>> {
    let groups = data.by_stimulus(protocol.split, &protocol.viewers);
    for viewer in &protocol.viewers {
        ensure!(
            groups.iter().flatten().any(|path| path.subject == *viewer),
            "viewer {viewer} has no scanpath in the {} split; choose others with --viewers",
            protocol.split
        );
    }
    Ok(groups)
}

impl<'a> Queries<'a> {
    pub fn answer(
        groups: Vec<Vec<&'a Scanpath>>,
        model: &Model,
        control: Option<&Model>,
        calibrated: &Calibrated,
        encoder: &mut PictureEncoder,
        data: &DataFolder,
        protocol: &Protocol,
    ) -> Result<Self> {
        let (mut stimuli, mut checks) = (Vec::new(), ScanpathChecks::default());
        let bar = progress_bar("Predicting", groups.len());
        for groups in groups.chunks(PICTURES_PER_PASS) {
            let mut pictures = Vec::new();
            for group in groups {
                let (features, _) = encoder.encode(&data.picture(&group[0].name)?)?;
                let usable: Vec<_> =
                    group.iter().copied().filter(|path| checks.add(path, features.picture)).collect();
                pictures.extend((!usable.is_empty()).then_some((features, usable)));
            }
            let answers = pictures.par_iter().map(|(features, real)| {
                let queries = block_on(answer(model, control, calibrated, features, real, protocol));
                bar.inc(1);
                queries.with_context(|| real[0].name.clone())
            });
            stimuli.extend(answers.collect::<Result<Vec<_>>>()?);
        }
        for warning in checks.finish(model.config().has_history())? {
            bar.suspend(|| eprintln!("warning: {warning}"));
        }
        Ok(Self(stimuli))
    }

    pub fn all(&self) -> impl Iterator<Item = &Query<'a>> {
        self.0.iter().flatten()
    }
}

async fn answer<'a>(
    model: &Model,
    control: Option<&Model>,
    calibrated: &Calibrated,
    features: &Features,
    real: &[&'a Scanpath],
    protocol: &Protocol,
) -> Result<Vec<Query<'a>>> {
    let Scanpath { name, task, .. } = real[0];
    let (scene, average) = (Scene::new(model, features, task.as_deref()).await?, model.average_viewer());
    let profiles: Vec<_> =
        std::iter::once(&average).chain(calibrated.0.iter().flat_map(|(_, viewers)| viewers)).collect();
    let bits = scene.likelihoods(&profiles, real).await?;
    let control = match control {
        Some(control) => {
            let scene = Scene::new(control, features, task.as_deref()).await?;
            scene.likelihoods(&[&control.average_viewer()], real).await?.pop()
        }
        None => None,
    };

    // Every row gets the same random numbers, so that rows differ by their profiles alone.
    let predict = async |viewer: &Viewer, viewing, decode, draw| {
        let mut random = random_for(protocol.seed, &format!("{name} {task:?}"), draw);
        anyhow::Ok(scene.predict(viewer, viewing, decode, 1, &mut random).await?.concat())
    };
    let mut queries: Vec<Query> = Vec::new();
    for (index, &real) in real.iter().enumerate() {
        let viewing = Viewing::of(real);
        let viewer = protocol
            .viewers
            .iter()
            .position(|viewer| *viewer == real.subject)
            .context("an unknown viewer")?;
        let mut predicted = Vec::new();
        // The average viewer's predictions are the same for everyone who looked in the same way.
        if let Some(earlier) = queries.iter().find(|earlier| Viewing::of(earlier.real) == viewing) {
            predicted.extend(earlier.predicted.iter().filter(|((_, shots, _), _)| *shots == 0).cloned());
        } else {
            for &decode in &protocol.decodes {
                for draw in 0..protocol.draws {
                    predicted.push(((decode, 0, draw), predict(&average, viewing, decode, draw).await?));
                }
            }
        }
        for (run, viewers) in calibrated.0.iter().filter(|(run, _)| run.source == Source::USUAL) {
            for &decode in &protocol.decodes {
                predicted.push((
                    (decode, run.shots, run.draw),
                    predict(&viewers[viewer], viewing, decode, run.draw).await?,
                ));
            }
        }
        queries.push(Query {
            real,
            viewer,
            picture: features.picture,
            predicted,
            average: bits[0][index],
            control: control.as_ref().map(|bits| bits[index]),
            personal: bits[1..]
                .chunks(protocol.viewers.len())
                .map(|run| run.iter().map(|bits| bits[index]).collect())
                .collect(),
        });
    }
    Ok(queries)
}
