//! The npm package: its own wasm and scripts, with the site's worker, models and pictures.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use gazeprint_files::write_atomically;
use serde_json::json;

use crate::shell::{command, root, run, step, target_folder};
use crate::tools::{WASM, WebTools, node_tool};
use crate::{features, notices};

pub const FOLDER: &str = "web/npm/package";
const WORKER: [&str; 3] = ["worker.js", "gazeprint-worker.js", "gazeprint-worker_bg.wasm"];
const READER: [&str; 2] = ["gazeprint-reader.js", "gazeprint-reader_bg.wasm"];
const ASSETS: [&str; 7] =
    ["backbone", "calibration", "face", "features/calibration", "features/pictures", "models", "pictures"];

/// After the site has been built, with its page under the same Cargo `profile`.
pub fn pack(profile: &str) -> Result<()> {
    step("Packing the npm package");
    let site = root().join("dist");
    let dist = root().join(FOLDER).join("dist");
    let tools = WebTools::with_compiler()?;
    if dist.exists() {
        fs::remove_dir_all(&dist)?;
    }
    // Naming the site's crate too keeps the dependencies' features the same, so they are not built again.
    let packages = ["--package", "gazeprint-npm", "--package", "gazeprint-site"];
    let build = ["build", "--locked", "--target", WASM, "--profile", profile];
    run(tools.command("cargo")?.args(build).args(packages))?;
    run(tools
        .command("wasm-bindgen")?
        .arg(target_folder()?.join(WASM).join(profile).join("gazeprint_npm.wasm"))
        .args(["--target", "web", "--no-typescript", "--out-name", "gazeprint-npm", "--out-dir"])
        .arg(&dist))?;
    run(node_tool("tsc")?.args(["--project", FOLDER]))?;

    let mut assets = Vec::from(READER.map(String::from));
    // A site without OSIE's pictures has no features of them.
    ASSETS
        .into_iter()
        .filter(|folder| *folder != "features/calibration" || site.join(folder).is_dir())
        .try_for_each(|folder| list_files(&site, folder.into(), &mut assets))?;
    assets.sort();
    for file in assets.iter().map(String::as_str).chain(WORKER).chain([notices::FILE]) {
        copy(&site.join(file), &dist.join(file))?;
    }
    features::trim_index(&dist)?;
    for file in ["LICENSE-APACHE", "LICENSE-MIT"] {
        copy(&root().join(file), &dist.join(file))?;
    }
    let urls = assets.iter().filter(|file| !file.ends_with(".md") && !file.ends_with(".txt")).map(|file| {
        // Vite would turn a small file into a `data:` address, which a strict page may not fetch.
        let address = json!(format!("./{file}?no-inline"));
        format!("  {}: new URL({address}, import.meta.url).href,\n", json!(file))
    });
    let script = format!("export const files = {{\n{}}};\n", String::from_iter(urls));
    write_atomically(&dist.join("files.js"), script.as_bytes())?;
    // Vite's dev server moves a dependency's scripts away from its files, unless they are reached through a `.jsx`.
    for entry in ["index", "element"] {
        write_atomically(
            &dist.join(format!("{entry}.jsx")),
            format!("export * from \"./{entry}.js\";\n").as_bytes(),
        )?;
    }
    run(command(which::which("npm")?).args(["pack", "--loglevel", "warn"]).arg(root().join(FOLDER)))
}

/// Adds the paths of the files under `folder`, relative to `site`.
pub fn list_files(site: &Path, folder: String, files: &mut Vec<String>) -> Result<()> {
    for entry in site.join(&folder).read_dir().with_context(|| format!("the site has no {folder}"))? {
        let path = format!("{folder}/{}", entry?.file_name().to_string_lossy());
        if site.join(&path).is_dir() { list_files(site, path, files)? } else { files.push(path) }
    }
    Ok(())
}

fn copy(from: &Path, to: &Path) -> Result<()> {
    write_atomically(to, &fs::read(from).with_context(|| format!("cannot read {}", from.display()))?)
}
