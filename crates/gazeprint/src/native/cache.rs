//! Backbone features on disk, up to a size cap. The least recently used go first.
//!
//! An entry is little-endian 32-bit words: the picture's width and height, the grid's columns and rows, the
//! values, and a CRC-32 of its key and all of those.

use std::collections::VecDeque;
use std::fs::{self, File};
use std::path::PathBuf;
use std::time::SystemTime;

use anyhow::{Context, Result};
use gazeprint_core::Size;
use gazeprint_model::Features;

const EXTENSION: &str = "features";
const DEFAULT_MEGABYTES: u64 = 8192;

pub struct FeatureCache {
    folder: PathBuf,
    cap: u64,
    /// The entries and their sizes, oldest first. They are listed at the first write.
    entries: Option<VecDeque<(PathBuf, u64)>>,
    used: u64,
}

impl FeatureCache {
    pub fn from_environment() -> Result<Self> {
        let megabytes = match std::env::var("GAZEPRINT_CACHE_MB") {
            Ok(text) => text.parse().with_context(|| {
                format!("GAZEPRINT_CACHE_MB is {text:?}; give a whole number of megabytes")
            })?,
            Err(_) => DEFAULT_MEGABYTES,
        };
        Ok(Self::new(gazeprint_files::cache_folder()?.join("features"), megabytes.saturating_mul(1 << 20)))
    }

    fn new(folder: PathBuf, cap: u64) -> Self {
        Self { folder, cap, entries: None, used: 0 }
    }

    fn path(&self, key: &str) -> PathBuf {
        self.folder.join(key).with_extension(EXTENSION)
    }

    /// A damaged entry counts as absent.
    pub fn get(&self, key: &str) -> Option<Features> {
        let path = self.path(key);
        let bytes = fs::read(&path).ok()?;
        let (body, stored) = bytes.split_last_chunk()?;
        let (header, values) =
            body.as_chunks().0.split_first_chunk().filter(|_| *stored == checksum(key, body))?;
        let [width, height, columns, rows] = header.map(u32::from_le_bytes);
        // The time only orders evictions, and a read-only cache is still of use.
        let _ = File::open(&path).and_then(|file| file.set_modified(SystemTime::now()));
        let values = values.iter().copied().map(f32::from_le_bytes).collect();
        Some(Features::new(Size::new(width, height), [columns as usize, rows as usize].into(), values))
    }

    pub fn put(&mut self, key: &str, Features { picture, grid, values, .. }: &Features) -> Result<()> {
        let header = [picture.width, picture.height, grid.columns as u32, grid.rows as u32];
        let words = header.into_iter().chain(values.iter().map(|value| value.to_bits()));
        let mut bytes = Vec::from_iter(words.flat_map(u32::to_le_bytes));
        bytes.extend(checksum(key, &bytes));
        let path = self.path(key);
        let length = bytes.len() as u64;
        if length > self.cap {
            return Ok(());
        }
        let mut entries = self.entries.take().unwrap_or_else(|| self.list());
        while self.used + length > self.cap
            && let Some((oldest, size)) = entries.pop_front()
        {
            // Another process may have removed it already.
            let _ = fs::remove_file(oldest);
            self.used -= size;
        }
        gazeprint_files::write_atomically(&path, &bytes)?;
        entries.push_back((path, length));
        self.used += length;
        self.entries = Some(entries);
        Ok(())
    }

    fn list(&mut self) -> VecDeque<(PathBuf, u64)> {
        // Only what this cache could have written is ever removed.
        let ours = |path: &PathBuf| {
            path.file_stem().is_some_and(|stem| {
                stem.len() == 64 && stem.as_encoded_bytes().iter().all(u8::is_ascii_hexdigit)
            })
        };
        let paths =
            fs::read_dir(&self.folder).into_iter().flatten().flatten().map(|entry| entry.path()).filter(ours);
        let mut entries: Vec<_> = paths.filter_map(|path| Some((path.metadata().ok()?, path))).collect();
        entries.sort_by_key(|(metadata, _)| metadata.modified().ok());
        self.used = entries.iter().map(|(metadata, _)| metadata.len()).sum();
        entries.into_iter().map(|(metadata, path)| (path, metadata.len())).collect()
    }
}

fn checksum(key: &str, body: &[u8]) -> [u8; 4] {
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(key.as_bytes());
    hasher.update(body);
    hasher.finalize().to_le_bytes()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn features() -> Features {
        Features::new(Size::new(30, 20), [3, 2].into(), (0..600).map(|value| value as f32 / 7.0).collect())
    }

    #[test]
    fn entries_come_back_exactly_unless_damaged() {
        let folder = tempfile::tempdir().unwrap();
        let mut cache = FeatureCache::new(folder.path().into(), 1 << 20);
        cache.put("a", &features()).unwrap();
        assert_eq!(cache.get("a"), Some(features()));
        let bytes = fs::read(cache.path("a")).unwrap();
        fs::write(cache.path("b"), &bytes).unwrap();
        assert_eq!(cache.get("b"), None);
        for place in (0..16).chain((16..bytes.len()).rev().step_by(101)) {
            let mut flipped = bytes.clone();
            flipped[place] ^= 0x40;
            for damaged in [&flipped[..], &bytes[..place]] {
                fs::write(cache.path("a"), damaged).unwrap();
                assert_eq!(cache.get("a"), None, "at byte {place}");
            }
        }
    }

    #[test]
    fn the_cap_evicts_the_least_recently_used_and_nothing_foreign() {
        let folder = tempfile::tempdir().unwrap();
        let [a, b, c] = ["a", "b", "c"].map(|letter| letter.repeat(64));
        let foreign = folder.path().join("mine.features");
        fs::write(&foreign, [0; 9000]).unwrap();
        let mut cache = FeatureCache::new(folder.path().into(), 6000);
        for key in [&a, &b] {
            cache.put(key, &features()).unwrap();
            File::open(cache.path(key)).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
        }
        cache.get(&a).unwrap();
        FeatureCache::new(folder.path().into(), 6000).put(&c, &features()).unwrap();
        assert_eq!([&a, &b, &c].map(|key| cache.get(key).is_some()), [true, false, true]);
        assert!(foreign.exists());
    }
}
