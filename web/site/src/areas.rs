//! The areas of interest on each picture, and the attention that they get.

use std::collections::HashMap;

use gazeprint_core::{Area, AreaResult};
use gazeprint_import::MAX_AREAS_PER_PICTURE;
use leptos::prelude::*;

use crate::forecast::Forecast;
use crate::gallery::Gallery;

#[derive(Clone, Copy)]
pub struct Areas {
    gallery: Gallery,
    /// By the picture's URL.
    all: RwSignal<HashMap<String, Vec<Area>>>,
}

impl Areas {
    pub fn new(gallery: Gallery) -> Self {
        Self { gallery, all: RwSignal::default() }
    }

    /// On the chosen picture.
    pub fn get(self) -> Vec<Area> {
        self.gallery.photo().and_then(|photo| self.all.read().get(&photo.url.0).cloned()).unwrap_or_default()
    }

    /// Those on the screenful that is shown, with their places among the picture's.
    pub fn shown(self) -> Vec<(usize, Area)> {
        let viewport = self.gallery.viewport();
        self.get()
            .into_iter()
            .enumerate()
            .filter(|(_, area)| viewport.is_some_and(|viewport| area.overlaps(viewport)))
            .collect()
    }

    pub fn edit(self, edit: impl FnOnce(&mut Vec<Area>)) {
        if let Some(photo) = untrack(|| self.gallery.photo()) {
            edit(self.all.write().entry(photo.url.0.clone()).or_default());
        }
    }

    /// Between two corners, in the picture's pixels.
    pub fn add(self, [x, y]: [f64; 2], [other_x, other_y]: [f64; 2]) {
        self.edit(|areas| {
            let name = (1..)
                .map(|number| format!("Area {number}"))
                .find(|name| areas.iter().all(|area| area.name != *name));
            let [width, height] = [x - other_x, y - other_y].map(|length| length.abs().round().max(1.0));
            let [x, y] = [x.min(other_x), y.min(other_y)].map(f64::round);
            areas.push(Area { name: name.unwrap_or_default(), x, y, width, height });
            areas.truncate(MAX_AREAS_PER_PICTURE);
        });
    }

    /// In the command line's order.
    pub fn results(self, Forecast { ask, gazes, .. }: &Forecast) -> Vec<AreaResult> {
        let areas = self.shown();
        let each = ask.viewers.iter().zip(gazes).flat_map(|((viewer, _), gaze)| {
            areas.iter().map(|(_, area)| AreaResult {
                image: ask.photo.name.clone(),
                area: area.clone(),
                subject: viewer.subject(),
                seconds: ask.seconds,
                attention: area.attention(&gaze.draws),
            })
        });
        each.collect()
    }
}
