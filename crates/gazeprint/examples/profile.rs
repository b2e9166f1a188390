//! Calibrates on an export, and prints the profile with one scanpath drawn for it.
//!
//! `cargo run --release --example profile -- EXPORT IMAGES PICTURE`

use anyhow::{Context, Result};
use gazeprint::{Gazeprint, Scanpath, write_scanpaths};

fn main() -> Result<()> {
    let arguments = Vec::from_iter(std::env::args().skip(1));
    let [export, images, picture] =
        arguments.as_array().context("give an export, its pictures' folder and a picture")?;
    let mut gazeprint = Gazeprint::new()?;
    let profile = gazeprint.calibrate_file(export, None, images)?.profile;
    let fixations = gazeprint.sample(picture, Some(&profile), 3.0, 1, 0)?.concat();
    let scanpaths = write_scanpaths(&[Scanpath::new(picture, "predicted".into(), fixations)])?;
    println!(r#"{{"profile": {}, "scanpaths": {scanpaths}}}"#, profile.to_json()?);
    Ok(())
}
