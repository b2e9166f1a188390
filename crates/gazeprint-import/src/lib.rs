//! Eye trackers' exports and people's tables, as scanpaths on pictures. [`read`] keeps the places as the
//! files have them, and [`Study::place`] moves them onto the pictures. Nothing here touches a file system.

mod areas;
mod asc;
mod bids;
mod builder;
mod catalogue;
mod checks;
mod detector;
mod duplicates;
mod eyes;
mod json;
mod jspsych;
mod log;
mod options;
mod placement;
mod read;
mod recording;
mod source;
mod space;
mod strings;
mod study;
mod table;
mod text;
mod timeline;
mod unrecognised;
mod validity;

pub use areas::{AreaFile, MAX_AREA_BYTES, MAX_AREAS_PER_PICTURE};
pub use catalogue::{Catalogue, is_picture, names_a_picture};
pub use options::{Choice, Eye, Options, Origin, Role, TimeUnit, Units};
pub use placement::{Fit, Pictures, Placed, Placement};
pub use read::{ENDINGS, read, read_readable, read_scanpaths, titles};
pub use source::Source;
pub use study::Study;
