//! The `gazeprint` command, timed as users run it.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use wait4::Wait4;

use super::peers::{Python, dinov2, export_onnx};
use super::{ROUNDS, compare, report_megabytes, scratch, study};
use crate::shell::{command, output, root, target_folder};

const PROFILES: &str = "public/profiles/gazeprint-2";

/// The command, run in a folder that also holds its cache.
struct Gazeprint {
    program: PathBuf,
    backbone: PathBuf,
    folder: PathBuf,
}

struct Measurement {
    ms: f64,
    megabytes: f64,
    output: String,
    progress: String,
}

impl Gazeprint {
    fn new(name: &str) -> Result<Self> {
        Ok(Self {
            program: target_folder()?.join("release/gazeprint"),
            backbone: dinov2()?.canonicalize()?,
            folder: scratch(name)?,
        })
    }

    /// The arguments are `words`, split at spaces, and then `paths`.
    fn run(&self, words: &str, paths: &[&Path]) -> Result<Measurement> {
        let [output, progress] = ["output", "progress"].map(|name| self.folder.join(name));
        let mut program = command(&self.program);
        program.current_dir(&self.folder).args(words.split_whitespace()).args(paths);
        program.env("GAZEPRINT_CACHE", "cache").env("GAZEPRINT_BACKBONE", &self.backbone);
        program.stdout(File::create(&output)?).stderr(File::create(&progress)?);
        let started = Instant::now();
        let usage = program.spawn()?.wait4()?;
        let ms = 1e3 * started.elapsed().as_secs_f64();
        let progress = fs::read_to_string(progress)?;
        ensure!(usage.status.success(), "`gazeprint {words}` failed:\n{progress}");
        let megabytes = usage.rusage.maxrss as f64 / 1e6;
        Ok(Measurement { ms, megabytes, output: fs::read_to_string(output)?, progress })
    }

    fn remove(&self, folder: &str) -> Result<()> {
        Ok(fs::remove_dir_all(self.folder.join(folder))?)
    }

    /// Predicts for one viewer, then empties the cache so that the next run encodes every picture again.
    fn predict(&self, pictures: &Path) -> Result<Measurement> {
        let measurement =
            self.run("predict --viewer", &[&root().join(PROFILES).join("osie-12.json"), pictures])?;
        self.remove("cache").map(|()| measurement)
    }
}

pub fn predict() -> Result<()> {
    const PICTURES: u16 = 20;
    let gazeprint = Gazeprint::new("predict")?;
    let python = Python::install()?;
    export_onnx(&gazeprint.folder)?;
    let profiles = root().join(PROFILES);
    let one_picture = study::pictures(&gazeprint.folder, 1)?;
    let all_pictures = study::pictures(&gazeprint.folder, 1 + PICTURES)?;
    let mut rounds = Vec::new();
    let mut megabytes = 0.0_f64;
    for _ in 0..ROUNDS {
        let one = gazeprint.predict(&one_picture)?;
        let all = gazeprint.predict(&all_pictures)?;
        let peer = python.milliseconds("dinov2.py", [&gazeprint.backbone])?;
        let quantised = python.milliseconds("dinov2.py", [gazeprint.folder.join("dinov2-int8.onnx")])?;
        gazeprint.run("predict --decode sample", &[&all_pictures])?;
        let cached =
            |viewers: &Path| anyhow::Ok(gazeprint.run("predict --viewer", &[viewers, &all_pictures])?.ms);
        let four_viewers = cached(&profiles)? - cached(&profiles.join("osie-12.json"))?;
        gazeprint.remove("cache")?;
        let picture = (all.ms - one.ms) / f64::from(PICTURES);
        rounds.push([picture, peer, four_viewers / 4.0 / f64::from(1 + PICTURES), quantised]);
        megabytes = megabytes.max(all.megabytes);
    }
    compare("A new picture, native", "PyTorch's backbone", &rounds, [0, 1]);
    compare("A new picture, native", "onnxruntime's 8-bit backbone", &rounds, [0, 3]);
    compare("Another viewer, native", "a new picture", &rounds, [2, 0]);
    report_megabytes("Peak memory, native", megabytes);
    Ok(())
}

pub fn scale() -> Result<()> {
    let gazeprint = Gazeprint::new("scale")?;
    let few = gazeprint.predict(&study::pictures(&gazeprint.folder, 100)?)?;
    let many = gazeprint.predict(&study::pictures(&gazeprint.folder, 1000)?)?;
    compare("1,000 pictures", "100 pictures", &[[many.ms, few.ms]], [0, 1]);
    report_megabytes("Peak memory over 100 pictures", few.megabytes);
    report_megabytes("Peak memory over 1,000 pictures", many.megabytes);
    Ok(())
}

/// Compares each model with a Gazeformer-ISP on the same features. The peer is trained only briefly,
/// because the time that fine-tuning takes does not depend on the weights.
pub fn calibrate() -> Result<()> {
    let gazeprint = Gazeprint::new("calibrate")?;
    let data = study::part_of_osie(&gazeprint.folder)?;
    let adapt = |flags: &str| {
        let measurement = gazeprint
            .run(&format!("evaluate --shots 10 --likelihood-only --json {flags} --data"), &[&data])?;
        let report: Value = serde_json::from_str(&measurement.output)?;
        anyhow::Ok(1e3 * report["adaptation"][0]["seconds"].as_f64().context("no time is reported")?)
    };
    for (model, cells) in [("default", 768), ("isp-senet", 192)] {
        let train = format!(
            "train small -o {cells} --set backbone.cells={cells} --set isp_senet.method=gazeformer-isp \
             --set isp_senet.supervised.schedule.epochs=2 --set isp_senet.self_critical.schedule.epochs=1 --data"
        );
        gazeprint.run(&train, &[&data])?;
        let round =
            [adapt(&format!("--model {model}"))?, adapt(&format!("--model {cells} --adapt full --draws 2"))?];
        let work = format!("Calibrating five viewers, `{model}`");
        compare(&work, &format!("Gazeformer-ISP on {cells} cells"), &[round], [0, 1]);
    }
    Ok(())
}

pub fn train() -> Result<()> {
    let gazeprint = Gazeprint::new("train")?;
    let python = Python::install()?;
    let data = study::part_of_osie(&gazeprint.folder)?;
    let mut stages = [("triplet", Vec::new()), ("history", Vec::new())];
    for _ in 0..ROUNDS {
        // Two epochs of each stage.
        let words = "train gazeprint-1 -o model --set triplet.schedule.epochs=2 --pause-after 226 --data";
        let progress = gazeprint.run(words, &[&data])?.progress;
        gazeprint.remove("model")?;
        for (stage, rounds) in &mut stages {
            let line = progress.lines().rfind(|line| line.starts_with(*stage));
            let steps_per_second =
                line.and_then(|line| line.split(" steps/s").next()?.rsplit(' ').next()?.parse::<f64>().ok());
            rounds.push([
                1e3 / steps_per_second.context("no speed is reported")?,
                python.milliseconds("training_step.py", [*stage])?,
            ]);
        }
    }
    for (stage, rounds) in stages {
        compare(&format!("A training step, `{stage}`"), "PyTorch", &rounds, [0, 1]);
    }
    Ok(())
}

pub fn multimatch() -> Result<()> {
    const PAIRS: usize = 10_000;
    let gazeprint = Gazeprint::new("multimatch")?;
    let python = Python::install()?;
    let mut records = study::records()?;
    records.retain(|record| record["X"].as_array().is_some_and(|fixations| fixations.len() >= 3));
    let files = ["predicted.json", "true.json"].map(|name| gazeprint.folder.join(name));
    for (offset, file) in files.iter().enumerate() {
        let numbered = records.iter().cycle().skip(offset).take(PAIRS).enumerate().map(|(pair, record)| {
            serde_json::json!({"name": format!("{pair}.jpg"), "subject": 0, "X": record["X"], "Y": record["Y"], "T": record["T"]})
        });
        fs::write(file, Value::from_iter(numbered).to_string())?;
    }
    let example = target_folder()?.join("release/examples/multimatch");
    let mut rounds = Vec::new();
    for _ in 0..ROUNDS {
        let ours = output(command(&example).args(&files)).context("our MultiMatch failed")?.parse()?;
        let score_command = gazeprint.run("score --size 800x600 --json", &[&files[0], &files[1]])?.ms;
        rounds.push([ours, score_command, python.milliseconds("multimatch.py", &files)?]);
    }
    compare("MultiMatch over 10,000 pairs", "multimatch-gaze", &rounds, [0, 2]);
    compare("All of `score` on them", "multimatch-gaze", &rounds, [1, 2]);
    Ok(())
}
