//! The engine on a machine with a disk: files, the feature cache and downloads.

mod cache;
mod host;
mod notices;
mod pictures;
mod recordings;
mod text;

pub use host::{Native, Sources, encode_ahead};
pub use notices::{Notice, listen, notify, warn};
pub use pictures::{DEEPEST, Folder, files_in, picture_path, picture_size, read_picture, read_picture_file};
pub use recordings::{open_study, place, read_profile, read_recordings, support_in};
pub use text::TextEncoder;
