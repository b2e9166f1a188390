//! What the default model reads of the site's own pictures, so that they need no backbone.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use gazeprint_core::{Grid, Picture, patches, read_manifest, sha256};
use gazeprint_dinov2::{Architecture, Dinov2, Fixed, Patches, Projection, as_halves};
use gazeprint_files::write_atomically;
use serde_json::{Value, json};

use crate::backbone::{self, FOLDER, MODEL};
use crate::shell::{root, step};

/// `web/worker/src/vision.rs` reads it.
pub const INDEX: &str = "backbone/index.json";
const PICTURE_SETS: [&str; 3] = ["pictures", "calibration", "recordings"];
/// Of a file's SHA-256, in its name.
const NAME_DIGITS: usize = 16;

/// After the backbone and the pictures have been prepared.
pub fn prepare() -> Result<()> {
    step("Computing the features of the site's pictures");
    let (public, model) = (root().join("public"), backbone::model()?);
    let layers: Vec<usize> = serde_json::from_value(model["backbone"]["layers"].clone())?;
    let cells = serde_json::from_value(model["backbone"]["cells"].clone())?;
    let sizes = Architecture::read(&fs::read(root().join(FOLDER).join("config.json"))?)?;
    let weights = fs::read(root().join(FOLDER).join("model.safetensors"))?;
    let network = Dinov2::load(sizes, &weights, sizes.blocks, true, Fixed)?;
    let weights = fs::read(root().join(MODEL).join("weights.safetensors"))?;
    let projection = Projection::new(&weights, sha256(&weights), layers.len() * sizes.width)?;
    let compute = |set: &str, file: &[u8]| {
        let picture = Picture::decode(file)?;
        let grid = Grid::fitting(picture.size(), cells, sizes.patch_size);
        let patches =
            Patches { pixels: patches(picture.pixels(), grid, sizes.patch_size), grid: grid.into() };
        let bytes = projection
            .apply(&pollster::block_on(network.finish(network.start(patches, layers.clone())))?)
            .bytes;
        let path = format!("features/{set}/{}.bin", &sha256(&bytes)[..NAME_DIGITS]);
        write_atomically(&public.join(&path), &bytes).map(|()| path)
    };

    let mut earlier = listed_in(&public.join(INDEX)).unwrap_or_default();
    let mut features = BTreeMap::new();
    for set in PICTURE_SETS {
        for entry in read_manifest(&fs::read_to_string(public.join(set).join("manifest.json"))?)? {
            // The site works without OSIE's pictures.
            let Ok(file) = fs::read(public.join(set).join(&entry.file)) else { continue };
            let picture = sha256(&file);
            // The first is always computed. If it has changed, so have the code or the weights.
            let known =
                earlier.get(&picture).filter(|path| !features.is_empty() && public.join(path).exists());
            let path = known.cloned().map_or_else(|| compute(set, &file).context(entry.file), Ok)?;
            if features.is_empty() && earlier.get(&picture) != Some(&path) {
                earlier.clear();
            }
            features.entry(picture).or_insert(path);
        }
    }
    for entry in walkdir::WalkDir::new(public.join("features")) {
        let path = entry?.into_path();
        if path.is_file() && !features.values().any(|kept| path.ends_with(kept)) {
            fs::remove_file(path)?;
        }
    }
    let index = json!({
        "fingerprint": sha256(&as_halves(&network.samples)),
        "width": sizes.width,
        "blocks": sizes.blocks,
        "patch_size": sizes.patch_size,
        "model": projection.model,
        "features": features,
    });
    write_atomically(&public.join(INDEX), &serde_json::to_vec(&index)?)
}

fn listed_in(index: &Path) -> Result<BTreeMap<String, String>> {
    Ok(serde_json::from_value(serde_json::from_slice::<Value>(&fs::read(index)?)?["features"].take())?)
}

/// Takes the files that `site` lacks off its index.
pub fn trim_index(site: &Path) -> Result<()> {
    let mut index: Value = serde_json::from_slice(&fs::read(site.join(INDEX))?)?;
    let features = index["features"].as_object_mut().context("the index lists no features")?;
    features.retain(|_, path| path.as_str().is_some_and(|path| site.join(path).exists()));
    write_atomically(&site.join(INDEX), &serde_json::to_vec(&index)?)
}
