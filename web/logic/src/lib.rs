//! The logic of the site and the guided calibration that needs no browser, and so is tested natively.

pub mod export;
pub mod flow;
pub mod live;
pub mod remedies;
pub mod support;
pub mod target;
pub mod view;
pub mod viewer;
pub mod words;
