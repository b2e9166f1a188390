//! What the visitor has said about each picture: its areas, and how a page is seen. The browser keeps it.

use std::collections::HashMap;

use gazeprint_page::Photo;
use leptos::prelude::*;
use leptos::task::spawn_local;

use crate::store::{self, StoredNotes};

#[derive(Clone, Copy, Default)]
pub struct Notes {
    /// By `Photo::key`.
    all: RwSignal<HashMap<String, StoredNotes>>,
    /// Why the last change could not be saved.
    pub failure: RwSignal<Option<String>>,
}

impl Notes {
    pub fn new() -> Self {
        let notes = Self::default();
        store::follow::<StoredNotes, _>(move || async move {
            for stored in store::all::<StoredNotes>().await.into_iter().flatten().flatten() {
                notes.all.write().insert(stored.picture.clone(), stored);
            }
        });
        notes
    }

    pub fn on(self, photo: &Photo) -> StoredNotes {
        self.all
            .read()
            .get(&photo.key)
            .cloned()
            .unwrap_or(StoredNotes { picture: photo.key.clone(), ..Default::default() })
    }

    pub fn edit(self, photo: &Photo, edit: impl FnOnce(&mut StoredNotes)) {
        let mut notes = untrack(|| self.on(photo));
        edit(&mut notes);
        self.all.write().insert(photo.key.clone(), notes.clone());
        spawn_local(async move {
            let failure = store::put(&notes.picture, &notes).await.err();
            self.failure.set(
                failure.map(|error| format!("your areas will be gone when you close the page: {error:#}")),
            );
        });
    }

    pub fn forget(self, photo: &Photo) -> impl Future<Output = anyhow::Result<()>> + use<> {
        self.all.write().remove(&photo.key);
        let key = photo.key.clone();
        async move { store::delete::<StoredNotes>(&key).await }
    }
}
