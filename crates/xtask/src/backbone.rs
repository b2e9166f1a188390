//! The site's copy of the backbone: its rounded weights, and the wasm modules that run them.

use anyhow::{Context, Result, anyhow};
use gazeprint_dinov2::rounded_copy;
use gazeprint_files::{Pretrained, Unavailable, pretrained, read, write_atomically};
use serde_json::Value;

use crate::shell::{root, run, step, target_folder};
use crate::tools::{WASM, WebTools};

pub const MODEL: &str = "public/models/gazeprint-2";
pub const FOLDER: &str = "public/backbone";
/// Each module's name, and its features.
const MODULES: [(&str, &str); 3] = [("plain", ""), ("relaxed", "relaxed-simd"), ("webgpu", "webgpu")];

/// The `model.json` of the site's default model.
pub fn model() -> Result<Value> {
    Ok(serde_json::from_slice(&read(&root().join(MODEL).join("model.json"), 1 << 20)?)?)
}

/// The backbone that the site's model names, or the one in `GAZEPRINT_BACKBONE`.
pub fn source() -> Result<String> {
    let model = model()?;
    let name = model["backbone"]["name"].as_str().with_context(|| format!("{MODEL} names no backbone"))?;
    Ok(std::env::var("GAZEPRINT_BACKBONE").unwrap_or_else(|_| name.to_owned()))
}

pub fn load(source: &str) -> Result<Pretrained> {
    const REMEDY: &str =
        "Connect to the network, or name a folder with its config.json and model.safetensors";
    pretrained(source).map_err(|error| match error.is::<Unavailable>() {
        true => anyhow!("{error:#}\n{REMEDY} in GAZEPRINT_BACKBONE."),
        false => error,
    })
}

pub fn prepare() -> Result<()> {
    let source = source()?;
    step(&format!("Preparing the backbone, {source}"));
    let files = load(&source)?;
    let weights = rounded_copy(&files.config, &files.weights)
        .with_context(|| format!("the weights in {} are damaged", files.folder.display()))?;
    let folder = root().join(FOLDER);
    write_atomically(&folder.join("config.json"), &files.config)?;
    write_atomically(&folder.join("model.safetensors"), &weights)
}

/// Trunk builds a crate only once, so it cannot do this.
pub fn build_modules(tools: &WebTools, profile: &str) -> Result<()> {
    step("Building the backbone's modules (about 10 minutes on two cores, the first time)");
    let built = target_folder()?.join(WASM).join(profile).join("gazeprint_backbone.wasm");
    for (name, features) in MODULES {
        let build = ["build", "--locked", "--package", "gazeprint-backbone", "--target", WASM];
        run(tools.command("cargo")?.args(build).args(["--profile", profile, "--features", features]))?;
        run(tools
            .command("wasm-bindgen")?
            .arg(&built)
            .args(["--target", "web", "--no-typescript", "--omit-default-module-path", "--out-name", name])
            .args(["--out-dir", FOLDER]))?;
    }
    Ok(())
}
