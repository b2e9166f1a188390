//! The areas of interest on each picture, and the attention that they get.

use std::collections::HashMap;

use gazeprint_core::{Area, AreaResult, Attention};
use gazeprint_import::MAX_AREAS_PER_PICTURE;
use gazeprint_logic::view::area_between;
use gazeprint_page::Photo;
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
        self.gallery.photo().map(|photo| self.on(&photo)).unwrap_or_default()
    }

    pub fn on(self, photo: &Photo) -> Vec<Area> {
        self.all.read().get(&photo.url.0).cloned().unwrap_or_default()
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
            self.edit_on(&photo, edit);
        }
    }

    pub fn edit_on(self, photo: &Photo, edit: impl FnOnce(&mut Vec<Area>)) {
        edit(self.all.write().entry(photo.url.0.clone()).or_default());
    }

    /// Between two corners, in the picture's pixels.
    pub fn add(self, from: [f64; 2], to: [f64; 2]) {
        self.edit(|areas| {
            areas.push(area_between(from, to, areas));
            areas.truncate(MAX_AREAS_PER_PICTURE);
        });
    }

    /// In the command line's order.
    pub fn results(self, Forecast { selection, predictions, .. }: &Forecast) -> Vec<AreaResult> {
        let shown = self.shown();
        let areas = Vec::from_iter(shown.iter().map(|(_, area)| area));
        let each = selection.viewers.all.iter().zip(predictions).flat_map(|(viewer, predicted)| {
            let attention = Attention::of(&areas, &predicted.draws, selection.seconds);
            areas.iter().zip(attention).map(|(&area, attention)| AreaResult {
                image: selection.photo.name.clone(),
                area: area.clone(),
                subject: viewer.subject(),
                seconds: selection.seconds,
                attention,
            })
        });
        each.collect()
    }
}
