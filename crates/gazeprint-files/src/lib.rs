//! Files, downloads and progress for the native programs.

mod disk;
mod download;
mod hub;
mod integrity;
#[cfg(feature = "osie")]
pub mod osie;
mod pretrained;
mod progress;

pub use disk::{
    cache_folder, check_writable, destination, is_input, note_input, read, stream_atomically, track_inputs,
    write_atomically,
};
pub use download::{Downloader, download_pinned};
pub use indicatif::ProgressBar;
pub use integrity::sha256;
pub use pretrained::{Pretrained, Unavailable, pretrained, pretrained_with_tokenizer};
pub use progress::{byte_bar, progress_bar};
