//! The pictures that visitors calibrate on. The manifest is committed, and the pictures are not.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use gazeprint_files::{read, write_atomically};
use serde_json::Value;

use crate::pinned::{self, MAX_BYTES};
use crate::shell::{root, step};

const FOLDER: &str = "public/calibration";

/// Fills in each picture that the folder lacks. The site works without them, so that is no error.
pub fn prepare() -> Result<()> {
    step("Preparing the calibration pictures");
    let folder = root().join(FOLDER);
    let manifest: Vec<Value> = serde_json::from_slice(&read(&folder.join("manifest.json"), 1 << 20)?)
        .with_context(|| format!("{FOLDER}/manifest.json is not a list of pictures"))?;
    if let Err(error) = manifest.iter().try_for_each(|entry| fill_in(&folder, entry)) {
        eprintln!(
            "warning: {error:#}\nVisitors will calibrate on the sample pictures instead, whose gain is not measured. GAZEPRINT_OSIE can name a local copy of OSIE."
        );
    }
    Ok(())
}

/// Where a local copy would be.
pub fn osie() -> PathBuf {
    root().join(std::env::var_os("GAZEPRINT_OSIE").unwrap_or("data/osie".into()))
}

fn fill_in(folder: &Path, entry: &Value) -> Result<()> {
    let file = entry["file"].as_str().context("an entry of the manifest has no file")?;
    if folder.join(file).exists() {
        return Ok(());
    }
    let (url, sha256) = entry["url"]
        .as_str()
        .zip(entry["sha256"].as_str())
        .with_context(|| format!("{FOLDER} lacks {file}, and its entry has no url and sha256"))?;
    let local = read(&osie().join("images").join(file), MAX_BYTES)
        .ok()
        .filter(|bytes| pinned::sha256(bytes) == sha256);
    write_atomically(&folder.join(file), &local.map_or_else(|| pinned::download(url, sha256), Ok)?)
}
