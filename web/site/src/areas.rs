//! The areas of interest on each picture, and the attention that they get.

use anyhow::{Context, Result, ensure};
use gazeprint_core::{Area, AreaResult, Attention};
use gazeprint_import::{AreaFile, Catalogue, MAX_AREAS_PER_PICTURE};
use gazeprint_logic::view::area_between;
use gazeprint_logic::viewer::Viewer;
use gazeprint_page::Photo;
use leptos::prelude::*;

use crate::forecast::{Forecast, Selection};
use crate::gallery::Gallery;

#[derive(Clone, Copy)]
pub struct Areas {
    gallery: Gallery,
}

impl Areas {
    pub fn new(gallery: Gallery) -> Self {
        Self { gallery }
    }

    /// On the chosen picture.
    pub fn get(self) -> Vec<Area> {
        self.gallery.photo().map(|photo| self.on(&photo)).unwrap_or_default()
    }

    pub fn on(self, photo: &Photo) -> Vec<Area> {
        self.gallery.notes.on(photo).areas
    }

    pub fn edit(self, edit: impl FnOnce(&mut Vec<Area>)) {
        if let Some(photo) = untrack(|| self.gallery.photo()) {
            self.edit_on(&photo, edit);
        }
    }

    pub fn edit_on(self, photo: &Photo, edit: impl FnOnce(&mut Vec<Area>)) {
        self.gallery.notes.edit(photo, |notes| edit(&mut notes.areas));
    }

    /// Adds a file's areas to each picture that it names, or else to the chosen one.
    pub fn load(self, text: &str) -> Result<()> {
        let (chosen, photos) = untrack(|| (self.gallery.photo(), self.gallery.all()));
        let file = AreaFile::parse(text, &Catalogue::new(photos.iter().map(|photo| photo.name.clone())))?;
        let named = Vec::from_iter(photos.into_iter().filter(|photo| file.names(&photo.name)));
        let photos =
            if named.is_empty() { vec![chosen.clone().context("choose a picture first")?] } else { named };
        let mut all = Vec::new();
        for photo in &photos {
            let (mut areas, found) = (untrack(|| self.on(photo)), file.on(&photo.name)?);
            found.iter().try_for_each(|area| area.check_on(photo.size.into())).context(photo.name.clone())?;
            areas.extend(Vec::from_iter(found.into_iter().filter(|area| !areas.contains(area))));
            ensure!(areas.len() <= MAX_AREAS_PER_PICTURE, "a picture can have {MAX_AREAS_PER_PICTURE} areas");
            all.push(areas);
        }
        photos.iter().zip(all).for_each(|(photo, all)| self.edit_on(photo, |areas| *areas = all));
        if !chosen.is_some_and(|chosen| photos.contains(&chosen)) {
            self.gallery.choose(photos[0].clone());
        }
        Ok(())
    }

    /// Between two corners, in the picture's pixels.
    pub fn add(self, from: [f64; 2], to: [f64; 2]) {
        self.edit(|areas| {
            areas.push(area_between(from, to, areas));
            areas.truncate(MAX_AREAS_PER_PICTURE);
        });
    }

    /// The screenful that an area's figures come from, unless that is the one on show.
    pub fn other_screen(self, area: &Area) -> Option<usize> {
        let viewports = self.gallery.viewports();
        Some(area.screenful(&viewports)).filter(|&own| viewports.get(own).copied() != self.gallery.viewport())
    }

    /// Of those whose figures come from the screenful on show, from its draws.
    pub fn results(self, Forecast { selection, predictions, .. }: &Forecast) -> Vec<AreaResult> {
        let areas = Vec::from_iter(self.get().into_iter().filter(|area| self.other_screen(area).is_none()));
        let each = selection.viewers.all.iter().zip(predictions).flat_map(|(viewer, predicted)| {
            rows(
                selection,
                viewer,
                &areas,
                Attention::of(&Vec::from_iter(&areas), &predicted.draws, selection.seconds),
            )
        });
        each.collect()
    }
}

/// One viewer's part of the command's table.
pub fn rows(
    selection: &Selection,
    viewer: &Viewer,
    areas: &[Area],
    attention: Vec<Attention>,
) -> Vec<AreaResult> {
    let row = |(area, attention): (&Area, Attention)| AreaResult {
        image: selection.photo.name.clone(),
        area: area.clone(),
        subject: viewer.subject(),
        seconds: selection.seconds,
        target: selection.search().target_image,
        attention,
    };
    areas.iter().zip(attention).map(row).collect()
}
