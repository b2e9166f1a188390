//! The engine on a machine with a disk: files, the feature cache and downloads.

mod cache;
mod host;
mod notices;
mod output;
mod pictures;
mod profile_folder;
mod recordings;
mod text;

pub use host::{Native, Sources, encode_ahead};
pub use notices::{Notice, listen, notify, warn};
pub use output::{Format, Output, check_all};
pub use pictures::{
    DEEPEST, Folder, expanded, files_in, picture_path, picture_size, read_picture, read_picture_file,
};
pub use profile_folder::{StudyFolder, profile_outputs, read_profiles};
pub use recordings::{open_study, place, read_profile, read_recordings, support_in, supports_in};
pub use text::TextEncoder;
