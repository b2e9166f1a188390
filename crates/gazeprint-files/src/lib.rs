//! Files, downloads and progress for the native programs.

mod disk;
mod download;
mod hub;
mod progress;

pub use disk::{cache_folder, read, stream_atomically, write_atomically};
pub use download::Downloader;
pub use hub::{Pretrained, pretrained, pretrained_with_tokenizer};
pub use progress::{byte_bar, progress_bar};
