//! The history-aware predictor: each fixation depends on the ones before it.
//!
//! A step is four choices among finitely many outcomes, so every probability is exact: whether to
//! stop, the cell, the subcell within it, and the duration's bin. The network gives the average
//! viewer's logits and has no input for the viewer. A viewer is a tilt: weights on features of each
//! outcome, added to those logits.

mod cell;
mod choice;
mod config;
mod duration;
mod fixation_density;
mod fixation_history;
mod geometry;
mod group;
mod identifier;
mod network;
mod next;
mod objective;
mod observed_steps;
mod picture_predictor;
mod prior;
mod recall;
#[cfg(test)]
mod released_tests;
mod replay;
mod saliency;
mod sampling;
mod spatial_basis;
mod stored_names;
mod stored_prior;
#[cfg(test)]
pub(crate) mod tests;
pub(crate) mod tilt;
mod tokens;

pub use choice::Derivatives;
pub use config::HistoryConfig;
pub(crate) use fixation_history::FixationHistory;
pub(crate) use geometry::{SUBCELLS, SUBCELLS_ACROSS};
pub use group::GroupEvidence;
pub use identifier::Identifier;
pub use network::Network;
pub use observed_steps::ObservedSteps;
pub use picture_predictor::PicturePredictor;
pub use prior::{Estimator, Prior};
pub use replay::{Expectation, Replay};
pub use saliency::SaliencyMap;
pub use stored_prior::StoredPrior;
pub use tilt::{CONTENT_WEIGHTS, TEMPO_WEIGHTS, TILT_WEIGHTS};
