//! The built site: its downloads, and its speed in Chromium.

use std::fs;
use std::io::Write;

use anyhow::Result;
use flate2::Compression;
use flate2::write::GzEncoder;

use super::{compare, peers, report_megabytes, scratch, study};
use crate::checks::browser_tests;
use crate::package::list_files;
use crate::shell::{root, run};

const TEST_ARGUMENTS: [&str; 4] = ["--test-threads", "1", "--ignored", "--nocapture"];

pub fn size() -> Result<()> {
    let site = root().join("dist");
    let mut files = Vec::new();
    list_files(&site, ".".into(), &mut files)?;
    let mut sizes = Vec::new();
    for file in files.iter().map(|file| file.trim_start_matches("./")) {
        let mut gzipped = GzEncoder::new(Vec::new(), Compression::default());
        gzipped.write_all(&fs::read(site.join(file))?)?;
        sizes.push((file, gzipped.finish()?.len()));
    }
    let report = |what: &str, is_counted: &dyn Fn(&str) -> bool| {
        let counted = sizes.iter().filter(|(file, _)| is_counted(file));
        report_megabytes(&format!("Gzipped, {what}"), counted.map(|&(_, bytes)| bytes as f64 / 1e6).sum());
    };
    let is_top_level =
        |file: &str| !file.contains('/') && file != crate::notices::FILE && !file.contains("reader");
    report("before the page shows", &|file| is_top_level(file) && !file.contains("worker"));
    for folder in ["backbone/model", "backbone/webgpu", "features/", "gazeprint-reader", "gazeprint-worker"] {
        report(folder, &|file| file.starts_with(folder));
    }
    report("the whole site", &|_| true);

    let folder = scratch("size")?;
    run(browser_tests("release", &TEST_ARGUMENTS)?
        .arg("files_of_a_visit")
        .env("GAZEPRINT_BENCH", &folder)
        .stdout(std::io::stderr()))?;
    let visits: [Vec<String>; 3] = serde_json::from_slice(&fs::read(folder.join("visits.json"))?)?;
    let moments =
        ["the first prediction", "one on the visitor's own picture", "a first visit with its offline copy"];
    for (moment, files) in moments.iter().zip(visits) {
        report(moment, &|file| files.iter().any(|asked| asked == file));
    }
    Ok(())
}

pub fn browser() -> Result<()> {
    let folder = scratch("browser")?;
    peers::onnxruntime(&folder)?;
    fs::rename(study::pictures(&folder, 1)?.join("0.jpg"), folder.join("picture.jpg"))?;
    run(browser_tests("release", &TEST_ARGUMENTS)?
        .arg("prediction_")
        .env("GAZEPRINT_BENCH", &folder)
        .stdout(std::io::stderr()))?;
    // A picture, another viewer, the peak megabytes, the peer, two live updates, and the 8-bit peer.
    let rounds: Vec<[f64; 7]> = serde_json::from_slice(&fs::read(folder.join("rounds.json"))?)?;
    compare("A new picture, wasm", "onnxruntime-web's backbone", &rounds, [0, 3]);
    compare("A new picture, wasm", "the same in 8 bits", &rounds, [0, 6]);
    compare("Another viewer, wasm", "a new picture", &rounds, [1, 0]);
    compare("A live update from a fixation, wasm", "a new picture", &rounds, [4, 0]);
    compare("A live update from a webcam's sample, wasm", "a new picture", &rounds, [5, 0]);
    report_megabytes("Peak memory, the worker", rounds.iter().map(|round| round[2]).fold(0.0, f64::max));
    Ok(())
}

pub fn face() -> Result<()> {
    run(browser_tests("release", &TEST_ARGUMENTS)?.arg("face_"))
}
