//! The attention that areas get on several pictures, for comparing designs.

use anyhow::{Context, Result};
use gazeprint_core::{Area, AreaResult, Picture, Subject, Viewing};
use gazeprint_report::{Backdrop, Design, Designs};

use super::audience::Audience;
use super::page::Page;

/// In pixels. A long page's figure may be taller.
const FIGURE_WIDTH: f64 = 1100.0;
const TALLEST_FIGURE: f64 = 8000.0;

/// It grows a picture at a time.
pub struct Comparison<'a> {
    audiences: &'a [Audience],
    seed: u64,
    target: Option<String>,
    pub results: Vec<AreaResult>,
    designs: Vec<Design>,
}

impl<'a> Comparison<'a> {
    /// There is at least one audience. `target` names what is searched for.
    pub fn new(audiences: &'a [Audience], seed: u64, target: Option<String>) -> Self {
        Self { audiences, seed, target, results: Vec::new(), designs: Vec::new() }
    }

    /// The report needs the page's `picture`. A failure adds nothing.
    pub async fn add(
        &mut self,
        name: &str,
        page: &Page<'_>,
        areas: &[Area],
        picture: Option<&Picture>,
    ) -> Result<()> {
        let mut results = Vec::new();
        for Audience { subject, viewers, seconds, .. } in self.audiences {
            let attention = page.areas(viewers, areas, *seconds, self.seed).await.context(name.to_owned())?;
            results.extend(areas.iter().zip(attention).map(|(area, attention)| AreaResult {
                image: name.into(),
                area: area.clone(),
                subject: subject.clone(),
                seconds: *seconds,
                target: self.target.clone(),
                attention,
            }));
        }
        if let Some(picture) = picture {
            let (map, _) = page.heatmap(&self.audiences[..1], None, self.seed, &Viewing::ALWAYS).await?;
            let [width, height] = picture.size().sides();
            let longest = (FIGURE_WIDTH * (height / width).max(1.0)).min(TALLEST_FIGURE);
            let url = Backdrop::of(picture, *Backdrop::PLOT.start()..=longest).under(&map)?.url()?;
            self.designs.push(Design {
                name: name.into(),
                size: picture.size(),
                picture: url,
                scale: map.scale,
            });
        }
        self.results.extend(results);
        Ok(())
    }

    /// Each subject of the results, with what people call them.
    pub fn viewers(&self) -> Vec<(Subject, String)> {
        self.audiences.iter().map(|each| (each.subject.clone(), each.label.clone())).collect()
    }

    pub fn report(&self, model: &str) -> String {
        let target = self.target.as_deref();
        Designs { designs: &self.designs, results: &self.results, viewers: self.viewers(), model, target }
            .html()
    }
}
