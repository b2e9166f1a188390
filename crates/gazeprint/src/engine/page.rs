//! A picture as it is looked at: whole or, if it is a long page, one screenful after another.

use std::collections::BTreeMap;
use std::ops::Range;

use anyhow::{Result, ensure};
use gazeprint_core::live::Density;
use gazeprint_core::{Area, Attention, Fixation, Heatmap, Scanpath, Viewing, Viewport};
use gazeprint_model::{Model, Target, Viewer};

use super::audience::Audience;
use super::encoder::Encoded;
use super::host::unreported;
use super::prediction::{Draws, Stimulus};

pub struct Page<'a> {
    /// From the top. There is at least one.
    screenfuls: Vec<Stimulus<'a>>,
    /// All of them together.
    pub viewport: Viewport,
}

impl<'a> Page<'a> {
    pub fn new(model: &'a Model, screenfuls: &'a [Encoded], target: &Target) -> Result<Self> {
        ensure!(!screenfuls.is_empty(), "a page has at least one screenful");
        let viewport = screenfuls[0].viewport.through(screenfuls[screenfuls.len() - 1].viewport);
        let screenfuls =
            screenfuls.iter().map(|each| Stimulus::new(model, each, target)).collect::<Result<_>>()?;
        Ok(Self { screenfuls, viewport })
    }

    /// The viewing time of a whole scanpath, when each screenful is shown for `seconds`.
    pub fn seconds(&self, seconds: f64) -> f64 {
        seconds * self.screenfuls.len() as f64
    }

    /// Each scanpath goes through every screenful in turn. Any start is on the first.
    pub async fn predict(
        &self,
        viewers: &[Viewer],
        draws: Draws,
        progress: impl AsyncFn(f64) -> Result<()>,
    ) -> Result<Vec<Vec<Fixation>>> {
        let mut scanpaths = Vec::new();
        for part in self.predict_each(viewers, draws, progress).await? {
            scanpaths.resize(part.len(), Vec::new());
            scanpaths.iter_mut().zip(part).for_each(|(scanpath, part)| scanpath.extend(part));
        }
        Ok(scanpaths)
    }

    /// The same as records of the picture called `name`.
    pub async fn scanpaths(&self, name: &str, audience: &Audience, draws: Draws) -> Result<Vec<Scanpath>> {
        let seconds = self.seconds(draws.viewing.seconds);
        let record = |fixations| {
            let mut scanpath = Scanpath::new(name, audience.subject.clone(), fixations);
            (scanpath.seconds, scanpath.start) = (Some(seconds), draws.viewing.start);
            scanpath
        };
        Ok(self.predict(&audience.viewers, draws, unreported).await?.into_iter().map(record).collect())
    }

    /// Where the audiences spend the `window` of each screenful's time, all together, with a caption.
    pub async fn heatmap(
        &self,
        audiences: &[Audience],
        start: Option<[f64; 2]>,
        seed: u64,
        window: &Range<f64>,
    ) -> Result<(Heatmap, String)> {
        let mut all = Vec::new();
        for audience in audiences {
            all.extend(
                self.predict_each(&audience.viewers, audience.draws(start, seed), unreported).await?.concat(),
            );
        }
        let end = audiences.iter().map(|each| each.seconds).fold(0.0, f64::max);
        let window = window.start..if window.end.is_finite() { window.end } else { end };
        let caption = format!(
            "{}: where the time goes from {} to {} s",
            Audience::pooled(audiences),
            window.start,
            window.end
        );
        Ok((Heatmap::of_page(self.viewport, self.screenfuls[0].viewport().size, &all, window)?, caption))
    }

    /// Where their fixations in that `window` fall: a density for each screenful.
    pub async fn densities(
        &self,
        audiences: &[Audience],
        start: Option<[f64; 2]>,
        seed: u64,
        window: &Range<f64>,
    ) -> Result<Vec<Density>> {
        let mut densities = Vec::new();
        for (index, screenful) in self.screenfuls.iter().enumerate() {
            let mut each = Vec::new();
            for audience in audiences {
                let draws = audience.draws(start.filter(|_| index == 0), seed);
                for viewer in &audience.viewers {
                    each.push(screenful.density(viewer, draws, window).await?);
                }
            }
            let sum = |cell: usize| each.iter().map(|density| density.probabilities[cell]).sum();
            densities.push(Density::new(
                each[0].viewport,
                each[0].grid,
                (0..each[0].probabilities.len()).map(sum).collect(),
            ));
        }
        Ok(densities)
    }

    /// The attention that each area gets, on its `Area::screenful`.
    pub async fn areas(
        &self,
        viewers: &[Viewer],
        areas: &[Area],
        seconds: f64,
        seed: u64,
    ) -> Result<Vec<Attention>> {
        let viewports = Vec::from_iter(self.screenfuls.iter().map(Stimulus::viewport));
        let mut by_screenful: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (place, area) in areas.iter().enumerate() {
            area.check_on(self.viewport)?;
            by_screenful.entry(area.screenful(&viewports)).or_default().push(place);
        }
        let mut attention = BTreeMap::new();
        for (index, places) in by_screenful {
            let draws = Draws::new(seconds, Some(Area::DRAWS), seed);
            let draws = self.screenfuls[index].predict(viewers, draws, unreported).await?;
            let own =
                Attention::of(&Vec::from_iter(places.iter().map(|&place| &areas[place])), &draws, seconds);
            attention.extend(places.into_iter().zip(own));
        }
        Ok(attention.into_values().collect())
    }

    /// `None` if there are several screenfuls.
    pub fn whole(&self) -> Option<&Stimulus<'a>> {
        self.screenfuls.first().filter(|_| self.screenfuls.len() == 1)
    }

    async fn predict_each(
        &self,
        viewers: &[Viewer],
        mut draws: Draws,
        progress: impl AsyncFn(f64) -> Result<()>,
    ) -> Result<Vec<Vec<Vec<Fixation>>>> {
        let mut each = Vec::new();
        for (index, screenful) in self.screenfuls.iter().enumerate() {
            let progress =
                async |share| progress((index as f64 + share) / self.screenfuls.len() as f64).await;
            each.push(screenful.predict(viewers, draws, progress).await?);
            draws.viewing = Viewing { start: None, ..draws.viewing };
        }
        Ok(each)
    }
}
