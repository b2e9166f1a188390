//! Data sets, cached features, training and evaluation.

mod cache;
mod choice;
pub mod coco;
mod config;
mod data;
mod encoder;
pub mod evaluation;
mod models;
pub mod osie;
mod recordings;
pub mod reproduce;
mod targets;
mod training;

pub use choice::choose_pictures;
pub use config::TrainConfig;
pub use data::DataFolder;
pub use encoder::{Encoder, Sources};
pub use models::{earlier_meaning, load_model};
pub use recordings::{DEEPEST, Reading, files_in, picture_path, picture_size, read_picture_file};
pub use targets::{TextEncoder, targets_beside};
pub use training::{Outcome, Run, train};
