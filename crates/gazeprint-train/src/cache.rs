//! Backbone features on disk, up to a size cap. The least recently used go first.

use std::collections::VecDeque;
use std::fs::{self, File};
use std::path::PathBuf;
use std::time::SystemTime;

use anyhow::{Context, Result};
use gazeprint_core::Size;
use gazeprint_model::Features;
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};

const EXTENSION: &str = "safetensors";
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
        let tensors = SafeTensors::deserialize(&bytes).ok()?;
        let (features, size) = (tensors.tensor("features").ok()?, tensors.tensor("picture").ok()?);
        let (&[rows, columns, _], &[width, height]) = (features.shape(), size.data().as_chunks().0) else {
            return None;
        };
        // The time only orders evictions, and a read-only cache is still of use.
        let _ = File::open(&path).and_then(|file| file.set_modified(SystemTime::now()));
        Some(Features::new(
            Size::new(u32::from_le_bytes(width), u32::from_le_bytes(height)),
            [columns, rows].into(),
            features.data().as_chunks().0.iter().copied().map(f32::from_le_bytes).collect(),
        ))
    }

    pub fn put(&mut self, key: &str, features: &Features) -> Result<()> {
        let Features { picture, grid, values, .. } = features;
        let values: Vec<u8> = values.iter().flat_map(|value| value.to_le_bytes()).collect();
        let size = [picture.width, picture.height].map(u32::to_le_bytes);
        let tensors = [
            (
                "features",
                TensorView::new(Dtype::F32, vec![grid.rows, grid.columns, features.channels()], &values)?,
            ),
            ("picture", TensorView::new(Dtype::U32, vec![2], size.as_flattened())?),
        ];
        let bytes = safetensors::serialize(tensors, None)?;
        let (path, length) = (self.path(key), bytes.len() as u64);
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
            path.extension().is_some_and(|extension| extension == EXTENSION)
                && path.file_stem().is_some_and(|stem| stem.len() == 64)
        };
        let paths =
            fs::read_dir(&self.folder).into_iter().flatten().flatten().map(|entry| entry.path()).filter(ours);
        let mut entries: Vec<_> = paths.filter_map(|path| Some((path.metadata().ok()?, path))).collect();
        entries.sort_by_key(|(metadata, _)| metadata.modified().ok());
        self.used = entries.iter().map(|(metadata, _)| metadata.len()).sum();
        entries.into_iter().map(|(metadata, path)| (path, metadata.len())).collect()
    }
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
        fs::write(cache.path("a"), &bytes[..bytes.len() - 1]).unwrap();
        assert_eq!(cache.get("a"), None);
    }

    #[test]
    fn the_cap_evicts_the_least_recently_used_and_nothing_foreign() {
        let folder = tempfile::tempdir().unwrap();
        let [a, b, c] = ["a", "b", "c"].map(|letter| letter.repeat(64));
        let foreign = folder.path().join("mine.safetensors");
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
