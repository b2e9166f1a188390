//! The built site in a real Chromium. `cargo xtask test` builds it and says where things are.

mod agreement;
mod failures;
mod journey;
mod site;
