//! Eye trackers' exports and people's tables, as scanpaths on pictures. [`read`] keeps the places as the
//! files have them, and [`Study::place`] moves them onto the pictures. Nothing here touches a file system.

mod areas;
mod asc;
mod bids;
mod catalogue;
mod checks;
mod drafts;
mod json;
mod jspsych;
mod options;
mod placement;
mod source;
mod study;
mod table;
mod text;

pub use areas::{AreaFile, MAX_AREA_BYTES, MAX_AREAS_PER_PICTURE};
pub use catalogue::{Catalogue, is_picture};
pub use options::{Choice, Eye, Options, Origin, Role, TimeUnit, Units};
pub use placement::{Fit, Pictures, Placed, Placement};
pub use source::{ENDINGS, Source, read, titles};
pub use study::Study;

use anyhow::{Result, ensure};
use gazeprint_core::Scanpath;

/// Reads scanpaths that name their pictures and are in their pixels: JSON, or a table of fixations or samples.
pub fn read_scanpaths(bytes: &[u8]) -> Result<Vec<Scanpath>> {
    let study = read(&[Source::from_bytes("", bytes)], &Options::default())?;
    ensure!(!study.is_empty(), "there are no scanpaths in it");
    ensure!(
        study.is_on_pictures(Placement::default()),
        "it does not name its pictures, or is not in their pixels; convert it first"
    );
    study.place(Placement::default(), None)?.for_a_model()
}
