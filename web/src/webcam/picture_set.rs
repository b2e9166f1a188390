//! The pictures that a visitor looks at, all downloaded before the first is shown.

use std::sync::Arc;

use anyhow::{Context, Result};
use gazeprint_formats::{ManifestEntry, Picture};
use gazeprint_messages::File;
use gazeprint_webcam::Stimulus;

use crate::browser::{ObjectUrl, fetch};
use crate::pictures::{SAMPLES_FOLDER, address, manifest};

const FOLDER: &str = "calibration";
/// How many are shown at first, and then on each request for more.
pub const ROUND: usize = 10;

pub struct Member {
    pub stimulus: Stimulus,
    pub file: File,
    pub url: Arc<ObjectUrl>,
    pub credit: Option<String>,
}

pub struct PictureSet {
    pub members: Vec<Member>,
    /// Why these are the sample pictures, if they are.
    pub notice: Option<String>,
}

impl PictureSet {
    pub async fn load() -> Result<Self> {
        Ok(match members(FOLDER).await {
            Ok(members) => Self { members, notice: None },
            Err(error) => Self {
                members: members(SAMPLES_FOLDER).await?,
                notice: Some(format!(
                    "You will see the sample pictures, whose worth for a profile has not been measured. The usual ones are not available: {error:#}."
                )),
            },
        })
    }
}

async fn members(folder: &str) -> Result<Vec<Member>> {
    let mut members = Vec::new();
    for ManifestEntry { file: name, credit, .. } in manifest(folder).await? {
        let bytes = fetch(&address(folder, &name)).await?;
        let size = Picture::size_of(&bytes).with_context(|| name.clone())?;
        let (stimulus, url) = (Stimulus { name: name.clone(), size }, ObjectUrl::new(&bytes)?);
        members.push(Member { stimulus, file: File { name, bytes }, url, credit });
    }
    Ok(members)
}
