//! The pictures that visitors calibrate on. The manifest is committed, and the pictures are not.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use gazeprint_files::{read, sha256, write_atomically};
use serde_json::Value;

use crate::pinned;
use crate::shell::{root, step};

const FOLDER: &str = "public/calibration";
const MAX_PICTURE_BYTES: usize = 256 << 20;

/// Adds each picture that the folder lacks. The site works without them, so a failure is only a warning.
pub fn prepare() -> Result<()> {
    step("Preparing the calibration pictures");
    let folder = root().join(FOLDER);
    let manifest: Vec<Value> = serde_json::from_slice(&read(&folder.join("manifest.json"), 1 << 20)?)
        .with_context(|| format!("{FOLDER}/manifest.json is not a list of pictures"))?;
    if let Err(error) = manifest.iter().try_for_each(|entry| add_picture(&folder, entry)) {
        eprintln!(
            "warning: {error:#}\nVisitors will calibrate on the sample pictures instead, whose gain is not measured. GAZEPRINT_OSIE can name a local copy of OSIE."
        );
    }
    Ok(())
}

/// The folder of a local copy of OSIE, which may not exist.
pub fn osie() -> PathBuf {
    root().join(std::env::var_os("GAZEPRINT_OSIE").unwrap_or("data/osie".into()))
}

fn add_picture(folder: &Path, entry: &Value) -> Result<()> {
    let file = entry["file"].as_str().context("an entry of the manifest has no file")?;
    if folder.join(file).exists() {
        return Ok(());
    }
    let (url, checksum) = entry["url"]
        .as_str()
        .zip(entry["sha256"].as_str())
        .with_context(|| format!("{FOLDER} lacks {file}, and its entry has no url and sha256"))?;
    let local = read(&osie().join("images").join(file), MAX_PICTURE_BYTES)
        .ok()
        .filter(|bytes| sha256(bytes) == checksum);
    write_atomically(&folder.join(file), &local.map_or_else(|| pinned::download(url, checksum), Ok)?)
}
