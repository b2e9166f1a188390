//! What is drawn over the picture, for the page and for saving alike.

use std::ops::Range;

use anyhow::Result;
use gazeprint_core::draw::{Drawing, Layer};
use gazeprint_core::{Area, Fixation, Heatmap, Viewport};
use gazeprint_logic::view::{Mode, Predicted};
use gazeprint_page::paint::map_url;

use crate::forecast::Selection;

#[derive(Clone, Default, PartialEq)]
pub struct Panel {
    pub caption: String,
    /// The first is numbered.
    draws: Vec<Vec<Fixation>>,
    pub map: Option<String>,
    areas: Vec<Area>,
    /// Why the map is missing.
    pub problem: Option<String>,
}

impl Panel {
    /// It escapes all text, and so is safe as markup.
    pub fn svg(
        &self,
        viewport: Viewport,
        picture: Option<&str>,
        moment: Option<f64>,
        mark_scale: f64,
    ) -> String {
        let layers = [Layer { label: "", draws: self.draws.iter().map(Vec::as_slice).collect() }];
        Drawing {
            viewport,
            picture,
            map: self.map.as_deref(),
            layers: &layers,
            areas: &self.areas,
            moment,
            mark_scale,
        }
        .svg()
    }

    fn mapped(caption: String, map: Option<Result<Heatmap>>) -> Self {
        match map.map(|map| map_url(&map?)).transpose() {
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
    let name = |index: usize| selection.viewers.all[index].name();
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
        Mode::Areas => vec![Panel { caption: name(0), areas, ..Panel::default() }],
        Mode::Heatmap => {
            let caption = format!("{}, {:.1} to {:.1} s", name(0), window.start, window.end);
            vec![Panel::mapped(
                caption,
                predictions
                    .first()
                    .map(|predicted| Heatmap::new(selection.viewport, &predicted.draws, window)),
            )]
        }
        Mode::Compare => {
            let last = selection.viewers.all.len() - 1;
            let difference = predictions
                .first()
                .zip(predictions.last())
                .map(|(a, b)| Ok(Heatmap::difference(selection.viewport, &a.draws, &b.draws)));
            let difference = Panel::mapped(format!("Orange: {}. Blue: {}", name(0), name(last)), difference);
            (0..=last).map(|index| scanpath(index, false)).chain([difference]).collect()
        }
    }
}
