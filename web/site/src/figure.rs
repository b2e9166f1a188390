//! What is drawn over the picture, for the page and for saving alike.

use std::ops::Range;

use anyhow::Result;
use gazeprint_core::draw::{Drawing, Layer, Map};
use gazeprint_core::{Area, Fixation, Heatmap, Scale, Viewport};
use gazeprint_logic::view::{Mode, Predicted};
use gazeprint_page::paint::map_url;

use crate::forecast::Selection;

#[derive(Clone, Default, PartialEq)]
pub struct Panel {
    pub caption: String,
    /// The first is numbered.
    draws: Vec<Vec<Fixation>>,
    /// The URL of its colours.
    pub map: Option<(String, Scale)>,
    areas: Vec<Area>,
    /// Why the map is missing.
    pub problem: Option<String>,
}

impl Panel {
    pub fn layers(&self) -> [Layer<'_>; 1] {
        [Layer { label: "", draws: self.draws.iter().map(Vec::as_slice).collect() }]
    }

    /// Its SVG escapes all text, and so is safe as markup.
    pub fn drawing<'a>(&'a self, viewport: Viewport, layers: &'a [Layer<'a>]) -> Drawing<'a> {
        let map = self.map.as_ref().map(|(url, scale)| Map { url: Some(url), scale: *scale, caption: "" });
        Drawing { map, areas: &self.areas, ..Drawing::new(viewport, layers) }
    }

    pub fn scale(&self) -> Option<Scale> {
        self.map.as_ref().map(|&(_, scale)| scale)
    }

    fn mapped(caption: String, map: Option<Result<Heatmap>>) -> Self {
        match map.map(|map| map.and_then(|map| Ok((map_url(&map)?, map.scale)))).transpose() {
            Ok(map) => Self { caption, map, ..Self::default() },
            Err(error) => Self { caption, problem: Some(format!("{error:#}")), ..Self::default() },
        }
    }
}

/// Until there are `predictions`, the panels are empty. `window` is the heatmap's seconds.
pub fn panels(
    selection: &Selection,
    predictions: &[Predicted],
    window: Range<f64>,
    areas: Vec<Area>,
) -> Vec<Panel> {
    let name = |index: usize| selection.name(index);
    let scanpath = |index: usize, with_draws: bool| {
        let draws = |predicted: &Predicted| {
            [std::slice::from_ref(&predicted.numbered), if with_draws { &predicted.draws } else { &[] }]
                .concat()
        };
        Panel {
            caption: name(index),
            draws: predictions.get(index).map(draws).unwrap_or_default(),
            areas: selection.target.iter().filter_map(|target| target.area_on(&selection.photo)).collect(),
            ..Panel::default()
        }
    };
    match selection.mode {
        Mode::Scanpath | Mode::Draws => vec![scanpath(0, true)],
        Mode::Areas | Mode::Designs => vec![Panel { caption: name(0), areas, ..Panel::default() }],
        Mode::Heatmap => {
            let caption = format!("{}, {:.1} to {:.1} s", name(0), window.start, window.end);
            vec![Panel::mapped(
                caption,
                predictions
                    .first()
                    .map(|predicted| Heatmap::new(selection.viewport, &predicted.draws, window)),
            )]
        }
        Mode::Compare if selection.viewers.all.len() == 1 => vec![scanpath(0, false)],
        Mode::Compare => {
            let last = selection.viewers.all.len() - 1;
            let [orange, blue] = [0, last].map(|index| selection.viewers.all[index].name());
            let difference = predictions
                .first()
                .zip(predictions.last())
                .map(|(a, b)| Ok(Heatmap::difference(selection.viewport, &a.draws, &b.draws)));
            let difference = Panel::mapped(format!("Orange: {orange}. Blue: {blue}"), difference);
            (0..=last).map(|index| scanpath(index, false)).chain([difference]).collect()
        }
    }
}
