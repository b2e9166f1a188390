//! The built site in a real Chromium. `cargo xtask test` builds it and says where things are.

mod actor;
mod agreement;
mod benchmark;
mod failures;
mod journey;
mod site;
mod webcam;
