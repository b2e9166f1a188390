//! The pictures that a visitor looks at, all downloaded before the first is shown.

use crate::{Host, Photo, SAMPLES_FOLDER};
use anyhow::Result;

pub const CALIBRATION_FOLDER: &str = "calibration";
/// How many are shown at first, and then on each request for more.
pub const ROUND: usize = 10;

pub struct PictureSet {
    /// Those to calibrate on, and then those kept back to test the profile on.
    pub photos: Vec<Photo>,
    pub first_spare: usize,
    /// Why these are the sample pictures, if they are.
    pub notice: Option<String>,
}

impl PictureSet {
    pub async fn load(host: &Host, folder: &str) -> Result<Self> {
        match photos_in(host, folder).await {
            Ok(mut photos) => {
                let first_spare = photos.len();
                // The site opens on the first sample, so that is the one least likely to be new.
                let spare = photos_in(host, SAMPLES_FOLDER).await.unwrap_or_default();
                photos.extend(spare.into_iter().skip(1));
                Ok(Self { photos, first_spare, notice: None })
            }
            // A study must not run on other pictures than it named.
            Err(error) if folder != CALIBRATION_FOLDER => Err(error),
            Err(error) => {
                let photos = photos_in(host, SAMPLES_FOLDER).await?;
                let notice = format!(
                    "You will see the sample pictures, whose worth for a profile has not been measured. The usual ones are not available: {error:#}."
                );
                Ok(Self { first_spare: photos.len().min(ROUND), photos, notice: Some(notice) })
            }
        }
    }

    pub fn first_round(&self) -> usize {
        self.first_spare.min(ROUND)
    }
}

async fn photos_in(host: &Host, folder: &str) -> Result<Vec<Photo>> {
    let mut photos = Vec::new();
    for entry in host.manifest(folder).await? {
        photos.push(Photo::download(host, folder, entry).await?);
    }
    Ok(photos)
}
