//! Data sets, cached features, training and evaluation.

mod cache;
mod choice;
mod config;
mod data;
mod encoder;
pub mod evaluation;
mod models;
pub mod osie;
mod recordings;
mod training;

pub use choice::choose_pictures;
pub use config::TrainConfig;
pub use data::DataFolder;
pub use encoder::PictureEncoder;
pub use models::load_model;
pub use recordings::{Reading, files_in, picture_path, picture_size, read_picture_file};
pub use training::{Outcome, Run, train};
