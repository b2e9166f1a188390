//! Whether a data set's gaze lies on its pictures, and how far each viewer's tracker put it off.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Context, Result};
use burn::prelude::Device;
use gazeprint::engine::{Encoder, Pipeline, SetupFinder, Support, unreported};
use gazeprint::native::{Native, picture_size};
use gazeprint_core::{Offset, Setup, Split, Subject};
use gazeprint_model::{BackboneConfig, Model, ModelFiles};
use gazeprint_weights::FREE_VIEWING;
use pollster::block_on;

use crate::data::DataFolder;
use crate::data_setup::DataSetup;

pub(crate) type Offsets = HashMap<Subject, Offset>;

/// The default model, if it reads the features of `encoder`. Any others would have to be computed just for this.
pub(crate) fn judge(encoder: &Arc<Encoder<Native>>, device: &Device) -> Result<Option<Pipeline<Native>>> {
    let [config, weights] = gazeprint_weights::files(FREE_VIEWING).context("no model is built in")?;
    let model = Model::load(ModelFiles { config: config.into(), weights: weights.into() }, device)?;
    let (own, backbone) = (&model.config().backbone, encoder.backbone());
    let named = BackboneConfig { name: own.name.clone(), ..backbone.config().clone() };
    let is_shared =
        named == *own && model.config().check_backbone(backbone.fingerprint(), backbone.channels()).is_ok();
    Ok(is_shared.then(|| Pipeline {
        identity: model.identity(),
        model: Arc::new(model),
        encoder: encoder.clone(),
    }))
}

impl DataFolder {
    /// From the viewers' training scanpaths. It is an error if another geometry fits them clearly better.
    pub(crate) fn offsets(
        &self,
        judge: &Pipeline<Native>,
        setup: DataSetup,
        viewers: &[Subject],
    ) -> Result<Offsets> {
        let images = self.images();
        let mut finder = SetupFinder::new(judge, &images).for_any_task();
        let mut offsets = Offsets::new();
        for viewer in viewers {
            let mut own =
                self.in_split(Split::Train).filter(|path| path.subject == *viewer).cloned().collect();
            setup.apply(&mut own);
            let support = Support::new(
                viewer.clone(),
                own,
                Setup { starting_fixation: Some(false), ..Setup::default() },
            );
            let found = block_on(finder.find(&support, unreported));
            let found = found.with_context(|| format!("viewer {viewer} of {}", self.name()))?;
            offsets.extend(found.offset.map(|offset| (viewer.clone(), offset)));
        }
        // Figures on the public benchmarks must compare with published ones.
        let pictures = self.training_pictures_sha256();
        if judge.model.config().data.iter().any(|benchmark| benchmark.pictures_sha256 == pictures) {
            offsets.clear();
        }
        if !offsets.is_empty() {
            let viewers =
                Subject::list(&Subject::distinct(viewers.iter().filter(|id| offsets.contains_key(id))));
            status!(
                "note: in {}, the tracker's offset is taken out for these viewers: {viewers}",
                self.name()
            );
        }
        Ok(offsets)
    }

    pub(crate) fn remove_offsets(&mut self, offsets: &Offsets) -> Result<()> {
        for index in 0..self.scanpaths.len() {
            if let Some(offset) = offsets.get(&self.scanpaths[index].subject) {
                let picture = picture_size(&self.picture(&self.scanpaths[index].name)?)?;
                offset.remove_from(&mut self.scanpaths[index], picture);
            }
        }
        Ok(())
    }
}
