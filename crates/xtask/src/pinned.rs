//! Downloads that are known by their checksum, and so are made once.

use anyhow::{Result, ensure};
use gazeprint_files::{Downloader, cache_folder, read, write_atomically};
use sha2::{Digest, Sha256};

pub const MAX_BYTES: usize = 256 << 20;

pub fn sha256(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

pub fn download(url: &str, expected: &str) -> Result<Vec<u8>> {
    let kept = cache_folder()?.join("downloads").join(sha256(url.as_bytes()));
    if let Some(bytes) = read(&kept, MAX_BYTES).ok().filter(|bytes| sha256(bytes) == expected) {
        return Ok(bytes);
    }
    let bytes = Downloader::default().get(url)?;
    let found = sha256(&bytes);
    ensure!(found == expected, "the SHA-256 checksum of {url} is {found}, not {expected}");
    write_atomically(&kept, &bytes)?;
    Ok(bytes)
}
