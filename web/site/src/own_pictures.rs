//! The visitor's pictures, which the browser keeps until they are removed.

use anyhow::{Context, Result, ensure};
use gazeprint_core::MAX_PICTURE_BYTES;
use gazeprint_page::{File, Photo, read};
use leptos::prelude::*;

use crate::store::{self, StoredFile, new_id};

const MOST: usize = 500;

#[derive(Clone, PartialEq)]
struct Own {
    /// In the store.
    id: String,
    photo: Photo,
    is_stored: bool,
}

#[derive(Clone, Copy, Default)]
pub struct OwnPictures(RwSignal<Vec<Own>>);

impl OwnPictures {
    pub fn new() -> Self {
        let this = Self::default();
        store::follow::<StoredFile, _>(move || async move { drop(this.load().await) });
        this
    }

    /// One at a time, since all their files together may not fit in memory.
    async fn load(self) -> Result<()> {
        let ids = store::keys::<StoredFile>().await?;
        self.0.write().retain(|own| !own.is_stored || ids.contains(&own.id));
        let has = |id: &str| self.0.read_untracked().iter().any(|own| own.id == id);
        for id in ids.into_iter().filter(|id| !has(id)) {
            let Ok(Some(StoredFile { name, bytes })) = store::get(&id).await else { continue };
            if let Ok(photo) = Photo::new(File { name, bytes })
                && !has(&id)
            {
                self.0.write().push(Own { id, photo, is_stored: true });
            }
        }
        Ok(())
    }

    pub fn get(self) -> Vec<Photo> {
        self.0.read().iter().map(|own| own.photo.clone()).collect()
    }

    /// Also returns why it could not be stored. One that is here already is not added again.
    pub async fn add(self, file: &web_sys::File) -> Result<(Photo, Result<()>)> {
        let File { name, bytes } = read(file, MAX_PICTURE_BYTES).await?;
        let photo = Photo::new(File { name: name.clone(), bytes: bytes.clone() })?;
        let known = self.0.read_untracked().iter().find(|own| own.photo.key == photo.key).cloned();
        ensure!(
            known.is_some() || self.0.read_untracked().len() < MOST,
            "{name}: the page holds {MOST} pictures; remove some first"
        );
        let Own { id, photo, .. } = known.unwrap_or_else(|| {
            let own = Own { id: new_id(), photo, is_stored: false };
            self.0.write().push(own.clone());
            own
        });
        let stored = store::put(&id, &StoredFile { name, bytes }).await;
        self.0.write().iter_mut().filter(|own| own.id == id).for_each(|own| own.is_stored |= stored.is_ok());
        let stored = stored.with_context(|| format!("{} will be gone when you close the page", photo.name));
        Ok((photo, stored))
    }

    pub async fn remove(self, photo: &Photo) -> Result<()> {
        let own = self.0.read_untracked().iter().find(|own| own.photo == *photo).cloned();
        if let Some(Own { id, is_stored: true, .. }) = own {
            store::delete::<StoredFile>(&id)
                .await
                .with_context(|| format!("cannot remove {}", photo.name))?;
        }
        self.0.write().retain(|own| own.photo != *photo);
        Ok(())
    }
}
