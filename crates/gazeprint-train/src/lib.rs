//! Data sets, cached features, training and evaluation.

mod cache;
mod choice;
mod config;
mod data;
mod encoder;
pub mod evaluation;
mod models;
pub mod osie;
mod training;

pub use choice::choose_pictures;
pub use config::TrainConfig;
pub use data::{DataFolder, picture_path, read_picture_file, read_scanpath_file};
pub use encoder::PictureEncoder;
pub use models::load_model;
pub use training::{Outcome, Run, train};
