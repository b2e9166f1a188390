//! The `gazeprint` command, as a library so that the Python package carries it too.

#![warn(clippy::print_stderr, clippy::print_stdout)]

mod batch;
mod commands;
#[cfg(any(feature = "cuda", test))]
mod cuda;
mod every_viewer;
mod messages;
mod models;
mod npy;
mod numbers;
mod pictures;
mod plot;
mod printing;
mod reading;
mod recording;
mod runtime;
mod tables;
mod targets;
mod training;

use std::ffi::OsString;

use clap::{Parser, Subcommand};

use commands::{
    areas, calibrate, choose_pictures, convert, data, evaluate, likelihood, next, predict, reproduce, score,
    study, train,
};

/// Tensors come and go by the megabyte, and the system's allocator hands each back to the kernel.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Learns how one person looks at pictures from about ten examples, and predicts their scanpath on new ones.
#[derive(Parser)]
#[command(name = "gazeprint", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Make a viewer's profile from their scanpaths
    Calibrate(calibrate::Arguments),
    /// Make every profile of a study, a table of its viewers and a report
    Study(study::Arguments),
    /// Predict scanpaths on pictures
    Predict(predict::Arguments),
    /// Forecast the next fixation from the ones so far
    Next(next::Arguments),
    /// Predict the attention that areas of interest get, and compare designs
    Areas(areas::Arguments),
    /// Measure how well a profile explains real scanpaths, in bits per fixation
    Likelihood(likelihood::Arguments),
    /// Compare predicted scanpaths with true ones
    Score(score::Arguments),
    /// Turn a tracker's export or a table into scanpaths, and show what was understood
    Convert(convert::Arguments),
    /// Run the paper's few-shot protocol on a data folder
    Evaluate(evaluate::Arguments),
    /// Print a manifest of the training pictures that best tell viewers apart through a webcam
    ChoosePictures(choose_pictures::Arguments),
    /// Train a model, or resume training one
    Train(train::Arguments),
    /// Train and evaluate all that a table of the paper needs, and write it beside the published figures
    Reproduce(reproduce::Arguments),
    /// Make a data folder from a public data set
    #[command(subcommand)]
    Data(data::Command),
}

/// Takes the program's name and its arguments, and returns its exit status. It runs once in a process.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    gazeprint::native::listen(messages::tell);
    gazeprint_files::track_inputs();
    let result = match Arguments::parse_from(arguments).command {
        Command::Calibrate(arguments) => calibrate::run(&arguments),
        Command::Study(arguments) => study::run(&arguments),
        Command::Predict(arguments) => predict::run(&arguments),
        Command::Next(arguments) => next::run(&arguments),
        Command::Areas(arguments) => areas::run(&arguments),
        Command::Likelihood(arguments) => likelihood::run(&arguments),
        Command::Score(arguments) => score::run(&arguments),
        Command::Convert(arguments) => convert::run(&arguments),
        Command::Evaluate(arguments) => evaluate::run(&arguments),
        Command::ChoosePictures(arguments) => choose_pictures::run(&arguments),
        Command::Train(arguments) => train::run(&arguments),
        Command::Reproduce(arguments) => reproduce::run(&arguments),
        Command::Data(command) => data::run(&command),
    };
    match result {
        Ok(()) => 0,
        Err(error) => {
            messages::say!("error: {}", messages::worded(&error));
            1
        }
    }
}
