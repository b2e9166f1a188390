//! The notices that others' licences require of the site, the packages and the command.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use gazeprint_files::write_atomically;
use serde_json::Value;

use crate::shell::{command, output, root, step};
use crate::tools::WASM;

pub const FILE: &str = "NOTICES.txt";
const MIT: &str = include_str!("../../../LICENSE-MIT");
const APACHE: &str = include_str!("../../../LICENSE-APACHE");
/// How the names of crates' notices begin.
const BEGINNINGS: [&str; 5] = ["licen", "unlicen", "copying", "copyright", "notice"];

const MODELS: &str = "\
Gazeprint's models were trained on recordings by other people.

OSIE: Xu, Jiang, Wang, Kankanhalli and Zhao, 2014. MIT, with the notice below.
MIT1003: Judd, Ehinger, Durand and Torralba, 2009, as extracted in FixaTons by Zanca and others. No terms are stated.
FiWI: Shen and Zhao, 2014. No terms are stated.
Interiors: Sclar, Bujia, Vita, Solovey and Kamienkowski, 2020. No terms are stated.";
const DINOV2: &str = "\
DINOv2-small is by Meta Platforms, Inc. and affiliates, under the Apache License 2.0, which is given above.
It has been modified: the weights in backbone/ are rotated and rounded to about 5 bits.";
const MEDIAPIPE: &str = "\
MediaPipe's face detector and face mesh are by Google, under the Apache License 2.0, which is given above.
They have been modified: the weights in face/ are converted from TFLite.";
const OSIE_COPYRIGHT: &str = "Copyright (c) 2014 NUS VIP - Visual Information Processing Lab";

pub fn for_the_web() -> Result<()> {
    step("Gathering the licences");
    let samples: Vec<Value> =
        serde_json::from_slice(&fs::read(root().join("public/pictures/manifest.json"))?)?;
    let credits = samples
        .iter()
        .map(|entry| format!("pictures/{}: {}\n", text(&entry["file"]), text(&entry["credit"])));
    let pictures = String::from_iter(credits)
        + "\nSome are scaled down. CC BY 2.0 is at https://creativecommons.org/licenses/by/2.0/\n\n\
           The files in calibration/, recordings/ and profiles/ are OSIE's pictures and gaze, under its notice above. Those in features/ are computed from the pictures.";
    let files = [("DINOv2", DINOV2), ("MediaPipe", MEDIAPIPE), ("Pictures", &pictures)];
    let packages = ["gazeprint-site", "gazeprint-worker", "gazeprint-backbone", "gazeprint-npm"];
    write(&root().join("public").join(FILE), &files, &packages, WASM)
}

/// Of the Python package, which holds all that the command does.
pub fn for_native() -> Result<()> {
    write(&root().join("LICENSE-THIRD-PARTY"), &[], &["gazeprint-python"], "host-tuple")
}

fn write(file: &Path, more: &[(&str, &str)], packages: &[&str], target: &str) -> Result<()> {
    let (_, permission) = MIT.split_once("Permission").context("LICENSE-MIT has no permission notice")?;
    let own = format!("Gazeprint's own code is under either of these two licences.\n\n{MIT}\n{APACHE}");
    let osie = format!("{OSIE_COPYRIGHT}\n\nPermission{permission}");
    let first = [("Gazeprint", &own[..]), ("Training data", MODELS), ("OSIE", &osie)];
    let mut parts = Vec::from_iter(first.iter().chain(more).map(|(title, text)| part(title, text)));
    parts.extend(of_crates(packages, target)?);
    write_atomically(file, parts.concat().as_bytes())
}

/// A list of all that `packages` link, and then each distinct notice once.
fn of_crates(packages: &[&str], target: &str) -> Result<Vec<String>> {
    let cargo = |arguments: &[&str]| {
        output(command("cargo").args(arguments).arg("--locked")).context("cargo cannot list the crates")
    };
    let mut tree = vec!["tree", "--edges", "normal,no-proc-macro", "--prefix", "none", "--target", target];
    tree.extend(packages.contains(&"gazeprint-backbone").then_some("--features=gazeprint-backbone/webgpu"));
    tree.extend(packages.iter().flat_map(|package| ["--package", package]));
    let tree = cargo(&tree)?;
    let linked =
        BTreeSet::from_iter(tree.lines().map(|line| Vec::from_iter(line.split(' ').take(2)).join(" ")));
    let metadata: Value = serde_json::from_str(&cargo(&[
        "metadata",
        "--format-version",
        "1",
        "--all-features",
        "--filter-platform",
        target,
    ])?)?;

    let mut list = String::from(
        "Each crate is unmodified, and its source is at https://crates.io/crates/NAME/VERSION\n\n",
    );
    let mut notices: BTreeMap<String, (String, Vec<String>)> = BTreeMap::new();
    for package in
        metadata["packages"].as_array().into_iter().flatten().filter(|each| !each["source"].is_null())
    {
        let name = format!("{} v{}", text(&package["name"]), text(&package["version"]));
        if !linked.contains(&name) {
            continue;
        }
        let authors = Vec::from_iter(package["authors"].as_array().into_iter().flatten().map(text));
        let by = if authors.is_empty() { String::new() } else { format!(", by {}", authors.join(", ")) };
        list += &format!("{name}: {}{by}\n", text(&package["license"]));
        for notice in notices_in(Path::new(text(&package["manifest_path"])).parent().unwrap_or(&root()))? {
            let words = Vec::from_iter(notice.split_whitespace()).join(" ");
            notices.entry(words).or_insert((notice, Vec::new())).1.push(name.clone());
        }
    }
    let notices = notices.into_values().map(|(notice, names)| part(&names.join(", "), &notice));
    Ok([part("Rust crates", &list)].into_iter().chain(notices).collect())
}

/// Those of bundled code and fonts are in a crate's own folders.
fn notices_in(folder: &Path) -> Result<Vec<String>> {
    let mut notices = Vec::new();
    for entry in walkdir::WalkDir::new(folder).max_depth(4).sort_by_file_name() {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().to_lowercase();
        if entry.file_type().is_file()
            && !name.ends_with(".rs")
            && BEGINNINGS.iter().any(|start| name.starts_with(start))
        {
            notices.push(String::from_utf8_lossy(&fs::read(entry.path())?).into_owned());
        }
    }
    Ok(notices)
}

fn part(title: &str, text: &str) -> String {
    format!("{0}\n{title}\n{0}\n\n{1}\n\n", "=".repeat(80), text.trim_matches(['\n', '\r']))
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
