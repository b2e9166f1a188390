//! Scanpaths on one picture, or on one screenful of it.

use std::ops::Range;

use anyhow::{Result, ensure};
use gazeprint_core::gaze::tenths;
use gazeprint_core::live::Density;
use gazeprint_core::{Fixation, Heatmap, Size, Viewing, Viewport};
use gazeprint_model::{Decode, Model, Scene, Target, Viewer, random_for};

use super::encoder::Encoded;

/// Progress is reported, and a job can be cancelled, between two passes.
const DRAWS_PER_PASS: usize = 128;

/// Which scanpaths to predict.
#[derive(Clone, Copy, Debug)]
pub struct Draws {
    pub viewing: Viewing,
    pub decode: Decode,
    pub count: usize,
    pub seed: u64,
}

impl Draws {
    pub const MOST: usize = u16::MAX as usize;

    /// `samples` drawn at random or, with `None`, the typical one.
    pub fn new(seconds: f64, samples: Option<usize>, seed: u64) -> Self {
        let (decode, count) = samples.map_or((Decode::Typical, 1), |count| (Decode::Sample, count));
        Self { viewing: Viewing::lasting(seconds), decode, count, seed }
    }
}

/// A picture under a task, ready for any number of viewers.
pub struct Stimulus<'a> {
    pub scene: Scene<'a>,
    picture: &'a Encoded,
}

impl<'a> Stimulus<'a> {
    pub fn new(model: &'a Model, picture: &'a Encoded, target: &Target) -> Result<Self> {
        Ok(Self { scene: Scene::new(model, &picture.features, target)?, picture })
    }

    /// By each of the `viewers` in turn, in the whole picture's pixels. The random numbers are the picture's own, so its prediction does
    /// not depend on what else is asked for, and viewers' scanpaths differ only as the viewers do.
    pub async fn predict(
        &self,
        viewers: &[Viewer],
        Draws { viewing, decode, count, seed }: Draws,
        progress: impl AsyncFn(f64) -> Result<()>,
    ) -> Result<Vec<Vec<Fixation>>> {
        ensure!(count <= Draws::MOST, "the limit is {} samples", Draws::MOST);
        check_start(viewing, self.picture.features.picture)?;
        let mut random = random_for(seed, &self.picture.sha256, 0);
        let mut draws = Vec::with_capacity(count);
        while draws.len() < count {
            progress(draws.len() as f64 / count as f64).await?;
            let pass = DRAWS_PER_PASS.min(count - draws.len());
            let next = viewers.iter().cycle().skip(draws.len() % viewers.len()).take(pass.min(viewers.len()));
            draws
                .extend(self.scene.predict(&Vec::from_iter(next), viewing, decode, pass, &mut random).await?);
        }
        draws.iter_mut().flatten().for_each(|at| lower(at, self.picture.viewport.top));
        Ok(draws)
    }

    /// Where the viewer's fixations in a `window` of seconds fall.
    pub async fn density(&self, viewer: &Viewer, draws: Draws, window: &Range<f64>) -> Result<Density> {
        check_start(draws.viewing, self.picture.features.picture)?;
        let density = self.scene.fixation_density(viewer, draws.viewing, window, draws.seed).await?;
        Ok(Density { viewport: self.picture.viewport, ..density })
    }

    pub fn viewport(&self) -> Viewport {
        self.picture.viewport
    }

    /// Where SE-Net's task attends. `None` without a visual-task encoder.
    pub async fn task_attention(&self) -> Result<Option<Heatmap>> {
        let attention = self.scene.task_attention().await?;
        Ok(attention.map(|(grid, weights)| Heatmap::of_weights(grid.into(), weights)))
    }
}

pub(super) fn check_start(viewing: Viewing, size: Size) -> Result<()> {
    let is_on = viewing.start.is_none_or(|[x, y]| size.contains(&Fixation { x, y, ms: 0.0 }));
    ensure!(is_on, "the start lies off the picture, which is {size}");
    Ok(())
}

/// From a screenful's pixels to its page's.
pub(super) fn lower(fixation: &mut Fixation, top: u32) {
    fixation.y = tenths(fixation.y + f64::from(top));
}
