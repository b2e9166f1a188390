//! Downloads with a known checksum, kept in the cache folder.

use anyhow::Result;
use gazeprint_files::{cache_folder, download_pinned, sha256};

pub fn download(url: &str, checksum: &str) -> Result<Vec<u8>> {
    download_pinned(url, checksum, &cache_folder()?.join("downloads").join(sha256(url.as_bytes())))
}
