//! The built site: its downloads, and its speed in Chromium.

use std::fs;
use std::io::Write;

use anyhow::Result;
use flate2::Compression;
use flate2::write::GzEncoder;

use super::{compare, peers, report, scratch, study};
use crate::checks::browser_tests;
use crate::package::list;
use crate::shell::{root, run};

const MEASUREMENTS: [&str; 4] = ["--test-threads", "1", "--ignored", "--nocapture"];

pub fn size() -> Result<()> {
    let (site, mut files) = (root().join("dist"), Vec::new());
    list(&site, ".".into(), &mut files)?;
    let mut sizes = Vec::new();
    for file in files.iter().map(|file| file.trim_start_matches("./")) {
        let mut packed = GzEncoder::new(Vec::new(), Compression::default());
        packed.write_all(&fs::read(site.join(file))?)?;
        sizes.push((file, packed.finish()?.len()));
    }
    let total = |is_counted: &dyn Fn(&str) -> bool| {
        sizes.iter().filter(|(file, _)| is_counted(file)).map(|&(_, bytes)| bytes as f64 / 1e6).sum()
    };
    let is_at_the_top = |file: &str| !file.contains('/');
    let opening = ["backbone/", "models/gazeprint-1/", "pictures/", "profiles/gazeprint-1/"];
    report("Gzipped, before the page shows", total(&|file| is_at_the_top(file) && !file.contains("worker")));
    report(
        "Gzipped, before the first prediction",
        total(&|file| is_at_the_top(file) || opening.iter().any(|folder| file.starts_with(folder))),
    );
    report("Gzipped, the site without pictures", total(&|file| !file.ends_with(".jpg")));
    Ok(())
}

pub fn browser() -> Result<()> {
    let folder = scratch("browser")?;
    peers::onnxruntime(&folder)?;
    fs::rename(study::pictures(&folder, 1)?.join("0.jpg"), folder.join("picture.jpg"))?;
    run(browser_tests(&MEASUREMENTS)?
        .arg("prediction_")
        .env("GAZEPRINT_BENCH", &folder)
        .stdout(std::io::stderr()))?;
    let rounds: Vec<[f64; 4]> = serde_json::from_slice(&fs::read(folder.join("rounds.json"))?)?;
    compare(
        "A new picture, wasm",
        "onnxruntime-web's backbone",
        rounds.iter().map(|&[ours, _, _, peer]| [ours, peer]),
    );
    compare(
        "Another viewer, wasm",
        "a new picture",
        rounds.iter().map(|&[picture, viewer, ..]| [viewer, picture]),
    );
    report(
        "Peak memory, the worker",
        rounds.iter().map(|&[_, _, megabytes, _]| megabytes).fold(0.0, f64::max),
    );
    Ok(())
}

pub fn face() -> Result<()> {
    run(browser_tests(&MEASUREMENTS)?.arg("face_"))
}
