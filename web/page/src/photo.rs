//! A picture that the page holds.

use std::sync::Arc;

use anyhow::{Context, Result};
use gazeprint_core::{ManifestEntry, Picture, Size, Viewport, sha256, upright_svg};
use gazeprint_protocol::{PictureUrl, PictureUrls};
use gazeprint_webcam::Stimulus;

use crate::{File, Host, ObjectUrl, fetch};

pub const SAMPLES_FOLDER: &str = "pictures";

#[derive(Clone, Debug, PartialEq)]
pub struct Photo {
    pub name: String,
    /// After its EXIF orientation.
    pub size: Size,
    /// Of its file, as it was given.
    pub url: Arc<ObjectUrl>,
    /// Where the file itself would be shown on its side.
    upright: Option<Arc<ObjectUrl>>,
    /// From its name and its contents. It is the same in every visit.
    pub key: String,
    pub title: Option<String>,
    pub credit: Option<String>,
}

impl Photo {
    pub fn new(File { name, bytes }: File) -> Result<Self> {
        let size = Picture::size_of(&bytes).with_context(|| name.clone())?;
        let upright =
            upright_svg(&bytes).map(|svg| ObjectUrl::typed(svg.as_bytes(), "image/svg+xml")).transpose()?;
        let key = format!("{:.16} {name}", sha256(&bytes));
        Ok(Self { name, size, url: ObjectUrl::new(&bytes)?, upright, key, title: None, credit: None })
    }

    /// The address for an `<img>`.
    pub fn source(&self) -> String {
        self.upright.as_ref().unwrap_or(&self.url).0.clone()
    }

    pub async fn download(host: &Host, folder: &str, entry: ManifestEntry) -> Result<Self> {
        let ManifestEntry { file: name, title, credit, .. } = entry;
        let bytes = fetch(&host.url(folder, &name)).await?;
        Ok(Self { title, credit, ..Self::new(File { name, bytes })? })
    }

    /// For a worker, which can read it for as long as this photo is held.
    pub fn link(&self, viewport: Option<Viewport>) -> PictureUrl {
        PictureUrl { name: self.name.clone(), url: self.url.0.clone(), viewport }
    }

    pub(crate) fn stimulus(&self) -> Stimulus {
        Stimulus { name: self.name.clone(), size: self.size }
    }

    pub fn links(photos: &[Self]) -> PictureUrls {
        PictureUrls::Files(photos.iter().map(|photo| photo.link(None)).collect())
    }
}
