//! The `gazeprint` command, timed as users run it.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use wait4::Wait4;

use super::peers::{Python, dinov2};
use super::{ROUNDS, compare, report, scratch, study};
use crate::shell::{command, output, root, target_folder};

const PROFILES: &str = "public/profiles/gazeprint-1";

/// It runs in a folder, which also holds its cache.
struct Gazeprint {
    program: PathBuf,
    backbone: PathBuf,
    folder: PathBuf,
}

struct Finished {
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

    /// `words`, then `paths`.
    fn run(&self, words: &str, paths: &[&Path]) -> Result<Finished> {
        let [output, progress] = ["output", "progress"].map(|name| self.folder.join(name));
        let mut program = command(&self.program);
        program.current_dir(&self.folder).args(words.split_whitespace()).args(paths);
        program.env("GAZEPRINT_CACHE", "cache").env("GAZEPRINT_BACKBONE", &self.backbone);
        program.stdout(File::create(&output)?).stderr(File::create(&progress)?);
        let started = Instant::now();
        let usage = program.spawn()?.wait4()?;
        let (ms, progress) = (1e3 * started.elapsed().as_secs_f64(), fs::read_to_string(progress)?);
        ensure!(usage.status.success(), "`gazeprint {words}` failed:\n{progress}");
        Ok(Finished {
            ms,
            megabytes: usage.rusage.maxrss as f64 / 1e6,
            output: fs::read_to_string(output)?,
            progress,
        })
    }

    fn remove(&self, folder: &str) -> Result<()> {
        Ok(fs::remove_dir_all(self.folder.join(folder))?)
    }

    /// Encodes every picture anew, for one viewer.
    fn predict(&self, pictures: &Path) -> Result<Finished> {
        let finished =
            self.run("predict --viewer", &[&root().join(PROFILES).join("osie-12.json"), pictures])?;
        self.remove("cache").map(|()| finished)
    }
}

pub fn predict() -> Result<()> {
    const PICTURES: u16 = 20;
    let (gazeprint, python, profiles) =
        (Gazeprint::new("predict")?, Python::install()?, root().join(PROFILES));
    let (one, more) =
        (study::pictures(&gazeprint.folder, 1)?, study::pictures(&gazeprint.folder, 1 + PICTURES)?);
    let (mut rounds, mut megabytes) = (Vec::new(), 0.0_f64);
    for _ in 0..ROUNDS {
        let (alone, all) = (gazeprint.predict(&one)?, gazeprint.predict(&more)?);
        let peer = python.milliseconds("dinov2.py", [&gazeprint.backbone])?;
        gazeprint.run("predict --decode sample", &[&more])?;
        let cached = |viewers: &Path| anyhow::Ok(gazeprint.run("predict --viewer", &[viewers, &more])?.ms);
        let four_viewers = cached(&profiles)? - cached(&profiles.join("osie-12.json"))?;
        gazeprint.remove("cache")?;
        let picture = (all.ms - alone.ms) / f64::from(PICTURES);
        rounds.push([picture, peer, four_viewers / 4.0 / f64::from(1 + PICTURES)]);
        megabytes = megabytes.max(all.megabytes);
    }
    compare(
        "A new picture, native",
        "PyTorch's backbone",
        rounds.iter().map(|&[ours, peer, _]| [ours, peer]),
    );
    compare(
        "Another viewer, native",
        "a new picture",
        rounds.iter().map(|&[picture, _, viewer]| [viewer, picture]),
    );
    report("Peak memory, native", megabytes);
    Ok(())
}

pub fn scale() -> Result<()> {
    let gazeprint = Gazeprint::new("scale")?;
    let [few, many] = [100, 1000].map(|count| gazeprint.predict(&study::pictures(&gazeprint.folder, count)?));
    let (few, many) = (few?, many?);
    compare("1,000 pictures", "100 pictures", [[many.ms, few.ms]]);
    report("Peak memory over 100 pictures", few.megabytes);
    report("Peak memory over 1,000 pictures", many.megabytes);
    Ok(())
}

/// Each model beside a Gazeformer-ISP on its own features. One that is hardly trained is fine-tuned as slowly as any.
pub fn calibrate() -> Result<()> {
    let gazeprint = Gazeprint::new("calibrate")?;
    let data = study::part_of_osie(&gazeprint.folder)?;
    let adapt = |flags: &str| {
        let finished = gazeprint
            .run(&format!("evaluate --shots 10 --likelihood-only --json {flags} --data"), &[&data])?;
        let report: Value = serde_json::from_str(&finished.output)?;
        Ok::<_, anyhow::Error>(
            1e3 * report["adaptation"][0]["seconds"].as_f64().context("no time is reported")?,
        )
    };
    for (model, cells) in [("default", 768), ("isp-senet", 192)] {
        let train = format!(
            "train small -o {cells} --set backbone.cells={cells} --set isp_senet.method=gazeformer-isp \
             --set isp_senet.supervised.schedule.epochs=2 --set isp_senet.self_critical.schedule.epochs=1 --data"
        );
        gazeprint.run(&train, &[&data])?;
        let round =
            [adapt(&format!("--model {model}"))?, adapt(&format!("--model {cells} --adapt full --draws 2"))?];
        compare(
            &format!("Calibrating five viewers, `{model}`"),
            &format!("Gazeformer-ISP on {cells} cells"),
            [round],
        );
    }
    Ok(())
}

pub fn train() -> Result<()> {
    let (gazeprint, python) = (Gazeprint::new("train")?, Python::install()?);
    let data = study::part_of_osie(&gazeprint.folder)?;
    let mut stages = [("triplet", Vec::new()), ("history", Vec::new())];
    for _ in 0..ROUNDS {
        // Two epochs of each stage.
        let words = "train default -o model --set triplet.schedule.epochs=2 --pause-after 226 --data";
        let progress = gazeprint.run(words, &[&data])?.progress;
        gazeprint.remove("model")?;
        for (stage, rounds) in &mut stages {
            let line = progress.lines().rfind(|line| line.starts_with(*stage));
            let pace =
                line.and_then(|line| line.split(" steps/s").next()?.rsplit(' ').next()?.parse::<f64>().ok());
            rounds.push([
                1e3 / pace.context("no pace is reported")?,
                python.milliseconds("training_step.py", [*stage])?,
            ]);
        }
    }
    stages
        .into_iter()
        .for_each(|(stage, rounds)| compare(&format!("A training step, `{stage}`"), "PyTorch", rounds));
    Ok(())
}

pub fn multimatch() -> Result<()> {
    const PAIRS: usize = 10_000;
    let (gazeprint, python, mut records) =
        (Gazeprint::new("multimatch")?, Python::install()?, study::records()?);
    records.retain(|record| record["X"].as_array().is_some_and(|places| places.len() >= 3));
    let files = ["predicted.json", "true.json"].map(|name| gazeprint.folder.join(name));
    for (offset, file) in files.iter().enumerate() {
        let numbered = records.iter().cycle().skip(offset).take(PAIRS).enumerate().map(|(pair, record)| {
            serde_json::json!({"name": format!("{pair}.jpg"), "subject": 0, "X": record["X"], "Y": record["Y"], "T": record["T"]})
        });
        fs::write(file, Value::from_iter(numbered).to_string())?;
    }
    let (example, mut rounds) = (target_folder()?.join("release/examples/multimatch"), Vec::new());
    for _ in 0..ROUNDS {
        let ours = output(command(&example).args(&files)).context("our MultiMatch failed")?.parse()?;
        let whole = gazeprint.run("score --size 800x600 --json", &[&files[0], &files[1]])?.ms;
        rounds.push([ours, whole, python.milliseconds("multimatch.py", &files)?]);
    }
    for (side, work) in ["MultiMatch over 10,000 pairs", "All of `score` on them"].into_iter().enumerate() {
        compare(work, "multimatch-gaze", rounds.iter().map(|round| [round[side], round[2]]));
    }
    Ok(())
}
