//! Working out what a recording's file does not say, so that none of it is learnt as the viewer.

use std::collections::HashMap;

use anyhow::Result;
use gazeprint_core::{FoundSetup, Scanpath, Screenful, Timing, are_self_paced};
use gazeprint_model::history::SaliencyMap;
use gazeprint_model::{DeviceFailure, Scene, Target};

use super::alignment::Alignment;
use super::host::{Host, Pictures};
use super::pipeline::Pipeline;
use super::support::Support;

/// More add little, and a browser keeps the features of this many pictures.
const JUDGED_SCANPATHS: usize = 24;

/// By their pictures' names.
pub(super) type SaliencyMaps = HashMap<String, Option<SaliencyMap>>;

/// It keeps each picture's map for the next viewer.
pub struct SetupFinder<'a, H: Host, P> {
    pipeline: &'a Pipeline<H>,
    images: &'a P,
    pub(super) maps: SaliencyMaps,
    may_have_task: bool,
}

impl<'a, H: Host, P: Pictures> SetupFinder<'a, H, P> {
    pub fn new(pipeline: &'a Pipeline<H>, images: &'a P) -> Self {
        Self { pipeline, images, maps: HashMap::new(), may_have_task: false }
    }

    /// Gaze that misses what stands out is then no error, unless another geometry explains it.
    pub fn for_any_task(self) -> Self {
        Self { may_have_task: true, ..self }
    }

    /// It is an error if the gaze does not lie on its pictures.
    pub async fn find(
        &mut self,
        support: &Support,
        progress: impl AsyncFn(f64) -> Result<()>,
    ) -> Result<FoundSetup> {
        let Support { scanpaths, setup, .. } = support;
        let reads_time = self.pipeline.model.config().reads_time();
        let judged = Vec::from_iter(support.judged().filter(|_| reads_time));
        for (index, Scanpath { name, .. }) in judged.iter().copied().enumerate() {
            let progress = async |share| progress((index as f64 + share) / judged.len() as f64).await;
            if !self.maps.contains_key(name) {
                // The work that follows reports a bad picture.
                let map = match self.map_of(name, &progress).await {
                    Err(error) if error.is::<DeviceFailure>() => return Err(error),
                    map => map.ok().flatten(),
                };
                self.maps.insert(name.clone(), map);
            }
            progress(1.0).await?;
        }
        let alignment = Alignment {
            trials: judged
                .iter()
                .filter_map(|&path| Some((path, self.maps.get(&path.name)?.as_ref()?)))
                .collect(),
            is_checked: support.model.is_none(),
            may_have_task: self.may_have_task || are_self_paced(scanpaths),
            is_converted: support.is_converted,
        };
        let viewing_time = (reads_time && !scanpaths.is_empty()).then(|| Timing::of(scanpaths));
        Ok(FoundSetup {
            viewing_time,
            // A webcam's calibration allows for its own.
            unfinished_fixation: setup.webcam.is_none()
                && viewing_time.is_some_and(|timing| timing.finds_unfinished(scanpaths)),
            starting_fixation: 2 * scanpaths.iter().filter(|path| path.start.is_some()).count()
                > scanpaths.len(),
            offset: alignment.offset()?,
            recalibration: None,
            trusts_tracker: setup.trusts_tracker,
            study: None,
        })
    }

    /// A long page was scrolled, and its map as one view would not be what anyone saw.
    async fn map_of(
        &self,
        name: &str,
        progress: impl AsyncFn(f64) -> Result<()>,
    ) -> Result<Option<SaliencyMap>> {
        let (_, file) = self.images.find(name)?;
        let picture = self.pipeline.encoder.encode(&file, None, progress).await?;
        let map = Scene::new(&self.pipeline.model, &picture.features, &Target::Nothing)?.saliency_map()?;
        Ok(map.filter(|map| Screenful::usual_for(map.picture) == Screenful::Whole))
    }
}

impl Support {
    /// The scanpaths whose alignment is judged. A webcam's errors and a search's target both hide it.
    pub(super) fn judged(&self) -> impl Iterator<Item = &Scanpath> {
        let is_judged = !self.setup.trusts_tracker && self.setup.webcam.is_none();
        let is_free = |path: &&Scanpath| path.task.is_none() && !path.has_pictured_target();
        self.scanpaths.iter().filter(is_free).take(if is_judged { JUDGED_SCANPATHS } else { 0 })
    }
}
