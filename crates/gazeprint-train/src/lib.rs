//! Data sets, training, evaluation and the paper's tables.

#![warn(clippy::print_stderr, clippy::print_stdout)]

/// Reports progress to whichever front listens.
macro_rules! status {
    ($($format:tt)*) => {
        gazeprint::native::notify(gazeprint::native::Notice::Status(&format!($($format)*)))
    };
}

mod choice;
pub mod coco;
mod config;
mod data;
mod data_offsets;
mod data_setup;
pub mod evaluation;
pub mod osie;
mod outputs;
pub mod reproduce;
mod stable_text;
mod training;

pub use choice::choose_pictures;
pub use config::TrainConfig;
pub use data::DataFolder;
pub use training::{Outcome, Run, Runtime, train};
