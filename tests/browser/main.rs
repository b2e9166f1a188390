//! The built site and the packed package in a real Chromium. `cargo xtask test` builds them and says where
//! things are.

mod accessibility;
mod actor;
mod agreement;
mod areas;
mod benchmark;
mod driving;
mod exports;
mod failures;
mod hosting;
mod journey;
mod package;
mod pictures;
mod profiles;
mod search;
mod site;
mod views;
mod webcam;
