//! Checks that writing a file loses nothing. They come before the work that would fill it.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use gazeprint_core::{MAX_SCANPATH_BYTES, Problem, Remedy, sha256};
use gazeprint_files::{destination, is_input};

pub fn refusal(path: &Path, reason: &str) -> Problem {
    Problem::new(format!("{} {reason}", path.display()), [Remedy::Output])
}

/// A file may be replaced only if it is no input, and starts as an earlier run would have started it.
pub fn check_replaceable(path: &Path, own_start: &str) -> Result<()> {
    ensure!(!is_input(path), refusal(path, "is also an input"));
    let file = destination(path)?;
    if file.exists() {
        let mut start = Vec::new();
        File::open(file)
            .and_then(|file| file.take(own_start.len() as u64).read_to_end(&mut start))
            .with_context(|| refusal(path, "exists and cannot be read"))?;
        ensure!(start == own_start.as_bytes(), refusal(path, "exists and holds something else"));
    }
    Ok(())
}

/// Whether an importer has already written this file. It is an error if the file has other contents.
pub fn is_in_place(path: &Path, expected_sha256: &str) -> Result<bool> {
    let file = destination(path)?;
    if !file.exists() {
        return Ok(false);
    }
    let is_same = sha256(&gazeprint_files::read(&file, MAX_SCANPATH_BYTES)?) == expected_sha256;
    ensure!(is_same, refusal(path, "exists and holds something else"));
    Ok(true)
}
