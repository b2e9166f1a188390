//! The viewers on the page, and keeping the visitor's own in the browser.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Context, Result};
use gazeprint_core::Profile;
use gazeprint_logic::viewer::{Viewer, unused_name};
use gazeprint_page::{File, Photo, fetch, fetch_text};
use leptos::prelude::*;
use leptos::task::spawn_local;

use crate::store::{self, StoredFile, StoredPictures, StoredProfile, new_id};

/// Those of OSIE's viewers with a profile in `public/profiles`. The model never saw them.
const SAMPLE_VIEWERS: [u32; 5] = [10, 11, 12, 13, 14];

#[derive(Clone, Copy, Default)]
pub struct Library {
    /// The visitor's own come first.
    pub viewers: RwSignal<Vec<Viewer>>,
    /// An id, or `None` until the viewers have loaded.
    pub chosen: RwSignal<Option<String>>,
    /// Whom the chosen viewer is compared with, besides the average one.
    pub rival: RwSignal<Option<String>>,
    /// The ids of those who could not be saved, and why.
    pub unsaved: RwSignal<Vec<(String, String)>>,
    /// The ids of those who are being saved.
    saving: StoredValue<Vec<String>>,
    /// What could not be loaded.
    pub problems: RwSignal<Vec<String>>,
    /// Support pictures that the store does not have yet, by the viewer's id.
    unsaved_pictures: StoredValue<HashMap<String, Vec<Photo>>>,
}

impl Library {
    pub fn new() -> Self {
        let library = Self { viewers: RwSignal::new(vec![Viewer::average()]), ..Self::default() };
        spawn_local(async move {
            library.load_samples().await;
            store::follow::<StoredProfile, _>(move || library.load_own());
        });
        library
    }

    async fn load_samples(self) {
        let sample = async |number| {
            let profile =
                Profile::parse(&fetch_text(&format!("profiles/gazeprint-2/osie-{number}.json")).await?)?;
            anyhow::Ok(Viewer {
                id: format!("sample-{number}"),
                profile: Some(profile.into()),
                is_own: false,
            })
        };
        futures::future::join_all(SAMPLE_VIEWERS.map(sample))
            .await
            .into_iter()
            .for_each(|viewer| self.insert_or_report(viewer));
    }

    /// The store decides who is here, apart from those whom this tab has yet to save.
    async fn load_own(self) {
        // Storage that is switched off is reported when there is something to save.
        let records = store::all::<StoredProfile>().await.unwrap_or_default();
        let is_unsaved = |id: &String| {
            self.saving.read_value().contains(id)
                || self.unsaved.read_untracked().iter().any(|(other, _)| other == id)
        };
        let is_stored = |id: &String| records.iter().flatten().any(|record| record.id == *id);
        self.viewers
            .write()
            .retain(|viewer| !viewer.is_own || is_stored(&viewer.id) || is_unsaved(&viewer.id));
        for record in
            records.into_iter().filter(|record| !record.as_ref().is_ok_and(|record| is_unsaved(&record.id)))
        {
            let viewer = record.and_then(|StoredProfile { id, json }| {
                Ok(Viewer { id, profile: Some(Profile::parse(&json)?.into()), is_own: true })
            });
            self.insert_or_report(viewer.context("a profile in this browser cannot be opened"));
        }
        if untrack(|| self.viewer()).is_none() {
            let viewers = self.viewers.get_untracked();
            self.chosen.set(Some(
                viewers.iter().find(|viewer| viewer.profile.is_some()).unwrap_or(&viewers[0]).id.clone(),
            ));
        }
    }

    fn insert_or_report(self, viewer: Result<Viewer>) {
        match viewer.map_err(|error| format!("{error:#}")) {
            Ok(viewer) => self.insert(viewer),
            Err(problem) if self.problems.read_untracked().contains(&problem) => {}
            Err(problem) => self.problems.write().push(problem),
        }
    }

    /// `wanted`, or that with a number.
    pub fn unused_name(self, wanted: &str) -> String {
        unused_name(wanted, &self.viewers.read_untracked())
    }

    pub fn find(self, id: &str) -> Option<Viewer> {
        self.viewers.read().iter().find(|viewer| viewer.id == id).cloned()
    }

    pub fn viewer(self) -> Option<Viewer> {
        self.find(&self.chosen.get()?)
    }

    /// Chooses and saves the profile, in place of any with that id. With no `pictures`, the stored ones stay.
    pub fn put(self, id: String, profile: Profile, pictures: Vec<Photo>) {
        if !pictures.is_empty() {
            self.unsaved_pictures.write_value().insert(id.clone(), pictures);
        }
        self.insert(Viewer { id: id.clone(), profile: Some(Arc::new(profile)), is_own: true });
        self.chosen.set(Some(id.clone()));
        self.save(id);
    }

    /// One that is already here is chosen, and not added again.
    pub fn import(self, profile: Profile) {
        let is_it = |viewer: &Viewer| viewer.is_own && viewer.profile.as_deref() == Some(&profile);
        match self.viewers.get_untracked().into_iter().find(is_it) {
            Some(viewer) => self.chosen.set(Some(viewer.id)),
            None => self.put(new_id(), profile, Vec::new()),
        }
    }

    fn insert(self, viewer: Viewer) {
        let mut viewers = self.viewers.write();
        match viewers.iter().position(|other| other.id == viewer.id) {
            Some(place) => viewers[place] = viewer,
            None if viewer.is_own => viewers.insert(0, viewer),
            None => viewers.push(viewer),
        }
    }

    pub fn save(self, id: String) {
        self.saving.write_value().push(id.clone());
        spawn_local(async move {
            let failure = self.write(&id).await.err();
            self.saving.update_value(|saving| {
                drop(saving.iter().position(|other| *other == id).map(|place| saving.remove(place)))
            });
            self.forget_failure(&id);
            self.unsaved.write().extend(failure.map(|error| (id, format!("{error:#}"))));
        });
    }

    /// Returns whether there was one.
    fn forget_failure(self, id: &str) -> bool {
        let mut unsaved = self.unsaved.write();
        unsaved.iter().position(|(other, _)| other == id).map(|index| unsaved.remove(index)).is_some()
    }

    /// The profile goes first and alone, since it is small and matters most.
    async fn write(self, id: &str) -> Result<()> {
        let Some(viewer) = untrack(|| self.find(id)) else { return Ok(()) };
        let Some(profile) = &viewer.profile else { return Ok(()) };
        let record = StoredProfile { id: id.into(), json: profile.write()? };
        store::put(id, &record).await.with_context(|| {
            format!("{} will be gone when you close the page, unless you export the profile", viewer.name())
        })?;

        let unsaved_pictures = move || self.unsaved_pictures.read_value().get(id).cloned();
        let Some(pictures) = unsaved_pictures() else { return Ok(()) };
        let mut files = Vec::new();
        for photo in &pictures {
            files.push(StoredFile { name: photo.name.clone(), bytes: fetch(&photo.url.0).await? });
        }
        // The viewer may have been deleted or given other pictures by now.
        if unsaved_pictures().as_ref() == Some(&pictures) {
            let saving = store::put(id, &StoredPictures(files)).await;
            saving.with_context(|| {
                format!(
                    "{} is saved, but not their pictures, which rebuilding the profile needs",
                    viewer.name()
                )
            })?;
            self.unsaved_pictures
                .write_value()
                .retain(|key, unsaved_pictures| key != id || *unsaved_pictures != pictures);
        }
        Ok(())
    }

    /// Those that the profile was made from, with any targets. An imported one has none.
    pub async fn pictures(self, id: &str) -> Result<Vec<Photo>> {
        if let Some(pictures) =
            self.unsaved_pictures.with_value(|unsaved_pictures| unsaved_pictures.get(id).cloned())
        {
            return Ok(pictures);
        }
        let files = store::get(id).await?.map_or(Vec::new(), |StoredPictures(files)| files);
        files.into_iter().map(|StoredFile { name, bytes }| Photo::new(File { name, bytes })).collect()
    }

    pub async fn delete(self, id: String) -> Result<()> {
        self.unsaved_pictures.write_value().remove(&id);
        let deleted =
            store::delete::<StoredPictures>(&id).await.and(store::delete::<StoredProfile>(&id).await);
        // A viewer that was never stored is removed even if the storage fails.
        if !self.forget_failure(&id) {
            deleted.context("cannot delete the profile")?;
        }
        self.viewers.write().retain(|viewer| viewer.id != id);
        self.chosen.set(Some(self.viewers.read_untracked()[0].id.clone()));
        Ok(())
    }
}
