//! Gazeprint learns how one person looks at pictures from about ten examples, and predicts their
//! scanpath on new ones. This crate runs it on the CPU. Build with `--release`.
//!
//! ```
//! use gazeprint::{Gazeprint, Profile, read_scanpaths};
//!
//! # let folder = tempfile::tempdir()?;
//! # std::env::set_current_dir(&folder)?;
//! # std::fs::create_dir("pictures")?;
//! # for file in ["pictures/beach.png", "new.png"] {
//! #     image::RgbImage::from_fn(80, 60, |x, y| image::Rgb([3 * x as u8, 4 * y as u8, 0])).save(file)?;
//! # }
//! let recorded = br#"[{"name": "beach.png", "subject": "ada", "X": [40, 12, 66], "Y": [30, 20, 41], "T": [640, 810, 720]}]"#;
//!
//! let mut gazeprint = Gazeprint::new()?;
//! let ada = gazeprint.calibrate(&read_scanpaths(recorded)?, "pictures")?.profile;
//! std::fs::write("ada.json", ada.to_json()?)?;
//!
//! let ada = Profile::from_json(&std::fs::read("ada.json")?)?;
//! let scanpath = gazeprint.typical("new.png", Some(&ada), 3.0)?;
//! for fixation in &scanpath {
//!     println!("{} ms at ({}, {})", fixation.ms, fixation.x, fixation.y);
//! }
//! assert_ne!(scanpath, gazeprint.typical("new.png", None, 3.0)?);
//! assert_eq!(gazeprint.sample("new.png", Some(&ada), 3.0, 20, 0)?.len(), 20);
//! # anyhow::Ok(())
//! ```
//!
//! [`Gazeprint::watch`] forecasts the next fixation from the gaze so far, and [`Gazeprint::learn`] learns as it goes.
//!
//! Only what is documented here is a stable interface. The `gazeprint-*` crates are this one's parts.

#![warn(clippy::print_stderr, clippy::print_stdout)]

#[cfg(feature = "native")]
mod api;
#[doc(hidden)]
pub mod engine;
#[cfg(feature = "native")]
mod live;
#[cfg(feature = "native")]
#[doc(hidden)]
pub mod native;

#[cfg(feature = "native")]
pub use api::{Calibrated, Gazeprint, Likelihood, Profile};
pub use gazeprint_core::gaze::{Quality, Sample};
pub use gazeprint_core::live::{Density, Forecast, Peak, Score, Standing, Tally, Verdict};
pub use gazeprint_core::{
    Area, Attention, Change, Fixation, Interval, Scanpath, Search, SeenBy, Size, Split, Subject, Viewport,
    write_scanpaths,
};
pub use gazeprint_import::read_scanpaths;
pub use gazeprint_model::Bits;
#[cfg(feature = "native")]
pub use live::{Learner, LiveViewing};
