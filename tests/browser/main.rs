//! The built site and the packed package in a real browser. `cargo xtask test` builds them and says where
//! things are.

mod accessibility;
mod actor;
mod agreement;
mod areas;
mod chromium;
mod downloads;
mod driving;
mod exports;
mod face_benchmark;
mod failures;
mod fronts;
mod hosting;
mod intake;
mod journey;
mod live;
mod live_camera;
mod live_package;
mod package;
mod pictures;
mod profiles;
mod recordings;
mod reports;
mod search;
mod site;
mod speed;
mod storage;
mod updates;
mod views;
mod webcam;
mod webdriver;
mod window;
