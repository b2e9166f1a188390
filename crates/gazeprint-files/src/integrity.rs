//! Detecting damaged files.

use std::path::Path;

use anyhow::{Result, ensure};
use safetensors::SafeTensors;
use sha2::{Digest, Sha256};

use crate::read;

pub(crate) const MAX_FILE_BYTES: usize = 2 << 30;

/// In hexadecimal.
pub fn sha256(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

pub(crate) struct Contents {
    pub bytes: Vec<u8>,
    pub sha256: String,
}

impl Contents {
    /// Fails if a checksum is expected and the file has another.
    pub fn read(path: &Path, expected: Option<&str>) -> Result<Self> {
        let bytes = read(path, MAX_FILE_BYTES)?;
        let found = sha256(&bytes);
        if let Some(expected) = expected {
            ensure!(found == expected, "its SHA-256 checksum is {found}, not {expected}");
        }
        Ok(Self { bytes, sha256: found })
    }
}

/// For weights without a known checksum. An interrupted copy can leave zeros, and no trained matrix is all zeros.
pub(crate) fn check_matrices(weights: &SafeTensors) -> Result<()> {
    for (name, tensor) in weights.iter() {
        let is_matrix = tensor.shape().iter().filter(|&&length| length > 1).count() >= 2;
        ensure!(!is_matrix || tensor.data().iter().any(|&byte| byte != 0), "{name} holds only zeros");
    }
    Ok(())
}
