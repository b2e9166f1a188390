//! Each viewer's real scanpath on one picture, beside predicted ones.

use std::collections::HashMap;

use anyhow::{Context, Result};
use gazeprint_core::{Fixation, Picture};
use gazeprint_report::Backdrop;
use gazeprint_report::study::Gaze;

use super::profiles::Learnt;
use crate::engine::calibration::infer;
use crate::engine::examples::Example;
use crate::engine::host::{Host, PictureFile, Pictures, unreported};
use crate::engine::prediction::{Draws, Stimulus};

const LONGER_SIDE: f64 = 480.0;

/// What the viewers who saw one picture for one time share: its URL, and the average viewer's scanpath.
#[derive(Default)]
pub struct GazeFigures(HashMap<String, (String, Vec<Fixation>)>);

impl GazeFigures {
    /// On the first of the viewer's pictures by `numbers`.
    pub async fn of<H: Host, P: Pictures>(
        &mut self,
        Learnt { pipeline, calibrated, examples }: &Learnt<H>,
        numbers: &HashMap<&str, usize>,
        [images, targets]: [&P; 2],
    ) -> Result<Gaze> {
        let (model, profile) = (&*pipeline.model, &calibrated.profile);
        let number = |example: &Example| numbers[&example.support.scanpath.name[..]];
        let shown = examples.iter().min_by_key(|each| number(each)).context("there is no scanpath")?;
        let others = Vec::from_iter(examples.iter().filter(|each| number(each) != number(shown)));
        let is_held_out = profile.webcam.is_none();
        let viewer = match is_held_out {
            true => infer(model, &others, profile.setup.as_ref().and_then(|setup| setup.study.as_ref()))?,
            false => model.viewer(Some(profile))?,
        };
        let real = &shown.corrected;
        let (_, file) = images.find(&real.name)?;
        let encoded = pipeline.encoder.encode(&file, None, unreported).await?;
        let stimulus = Stimulus::new(model, &encoded, &pipeline.target_of(real, targets).await?)?;
        let typical = Draws::new(profile.seconds(), None, 0);
        let key = format!("{:?}", (real.stimulus(), profile.seconds()));
        if !self.0.contains_key(&key) {
            let url = Backdrop::thumbnail_url(&Picture::decode(&file.read().await?)?, LONGER_SIDE)?;
            let average = stimulus.predict(&[model.average_viewer()], typical, unreported).await?;
            self.0.insert(key.clone(), (url, average.concat()));
        }
        let (picture, average) = self.0[&key].clone();
        let own = stimulus.predict(&[viewer], typical, unreported).await?.concat();
        let scanpaths = [shown.observation.fixations.clone(), own, average];
        Ok(Gaze { name: real.name.clone(), size: shown.picture, picture, scanpaths, is_held_out })
    }
}
