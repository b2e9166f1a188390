//! What is drawn over the picture, for the page and for saving alike.

use std::ops::Range;

use anyhow::Result;
use gazeprint_core::draw::{Drawing, Layer};
use gazeprint_core::{Area, Fixation, Heatmap, Viewport};
use gazeprint_page::paint::map_url;

use crate::forecast::{Ask, Gaze};
use crate::state::Mode;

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

/// Until there are `gazes`, the panels hold their places. `window` is the heatmap's seconds.
pub fn panels(ask: &Ask, gazes: &[Gaze], window: Range<f64>, areas: Vec<Area>) -> Vec<Panel> {
    let name = |index: usize| ask.viewers[index].0.name();
    let scanpath = |index: usize, with_draws: bool| {
        let draws = |gaze: &Gaze| {
            [std::slice::from_ref(&gaze.scanpath), if with_draws { &gaze.draws } else { &[] }].concat()
        };
        Panel {
            caption: name(index),
            draws: gazes.get(index).map(draws).unwrap_or_default(),
            areas: ask.target.iter().filter_map(|target| target.area_on(&ask.photo)).collect(),
            ..Panel::default()
        }
    };
    match ask.mode {
        Mode::Scanpath | Mode::Draws => vec![scanpath(0, true)],
        Mode::Areas => vec![Panel { caption: name(0), areas, ..Panel::default() }],
        Mode::Heatmap => {
            let caption = format!("{}, {:.1} to {:.1} s", name(0), window.start, window.end);
            vec![Panel::mapped(
                caption,
                gazes.first().map(|gaze| Heatmap::new(ask.viewport, &gaze.draws, window)),
            )]
        }
        Mode::Compare => {
            let last = ask.viewers.len() - 1;
            let difference = gazes
                .first()
                .zip(gazes.last())
                .map(|(a, b)| Ok(Heatmap::difference(ask.viewport, &a.draws, &b.draws)));
            let difference = Panel::mapped(format!("Orange: {}. Blue: {}", name(0), name(last)), difference);
            (0..=last).map(|index| scanpath(index, false)).chain([difference]).collect()
        }
    }
}
