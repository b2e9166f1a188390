//! Scanpaths, a heatmap or a forecast over their picture.

use anyhow::Result;
use gazeprint_core::draw::{Drawing, Layer, Map};
use gazeprint_core::live::{Forecast, Peak};
use gazeprint_core::{Fixation, Heatmap, Picture, Scale, Viewport};

use crate::Backdrop;

pub struct Figure<'a> {
    /// The rasteriser draws no images, so a map's colours are laid on the picture here.
    pub backdrop: Backdrop,
    viewport: Viewport,
    layers: Vec<Layer<'a>>,
    /// With its caption.
    map: Option<(Scale, String)>,
    peaks: &'a [Peak],
    eye: Option<[f64; 2]>,
}

impl<'a> Figure<'a> {
    pub fn of_scanpaths(picture: &Picture, layers: Vec<Layer<'a>>) -> Self {
        let backdrop = Backdrop::of(picture, Backdrop::PLOT);
        Self { backdrop, viewport: picture.size().into(), layers, map: None, peaks: &[], eye: None }
    }

    pub fn of_heatmap(picture: &Picture, map: &Heatmap, caption: String) -> Result<Self> {
        let plain = Self::of_scanpaths(picture, Vec::new());
        Ok(Self { backdrop: plain.backdrop.under(map)?, map: Some((map.scale, caption)), ..plain })
    }

    /// Of a long page, only the screenful that it is on.
    pub fn of_forecast(
        picture: &Picture,
        forecast: &'a Forecast,
        so_far: &'a [Fixation],
        viewer: &str,
    ) -> Result<Self> {
        let viewport = forecast.density.viewport;
        Ok(Self {
            viewport,
            layers: vec![Layer { label: "", draws: vec![so_far] }],
            peaks: &forecast.peaks,
            eye: so_far.last().map(|at| [at.x, at.y]),
            ..Self::of_heatmap(
                &picture.cropped(viewport)?,
                &forecast.density.heatmap(),
                format!("{viewer}: where the next fixation may fall"),
            )?
        })
    }

    /// Without its backdrop.
    pub fn drawing(&self) -> Drawing<'_> {
        let map = self.map.as_ref().map(|(scale, caption)| Map { url: None, scale: *scale, caption });
        Drawing { map, peaks: self.peaks, eye: self.eye, ..Drawing::new(self.viewport, &self.layers) }
    }

    pub fn svg(&self) -> Result<String> {
        Ok(Drawing { picture: Some(&self.backdrop.url()?), ..self.drawing() }.svg())
    }
}
