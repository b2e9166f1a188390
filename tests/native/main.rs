//! The `gazeprint` command, run as a user runs it, on the real backbone.

mod areas;
mod backbone;
mod bad_input;
mod cases;
mod coco;
mod devices;
mod exports;
mod fine_tuning;
mod interruptions;
mod journey;
mod live;
mod lost_work;
mod numbers;
mod osie;
mod personal;
mod released;
mod reports;
mod reproduce;
mod saliency;
mod search;
mod setup;
mod study;
mod training;
mod webcam;
mod workshop;
