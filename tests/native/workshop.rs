//! A scratch folder with a small made-up study, in which the command runs.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::LazyLock;

use image::{Rgb, RgbImage};
use serde_json::{Value, json};
use tempfile::TempDir;

pub const TINY: &str = include_str!("../fixtures/tiny.toml");

pub static BACKBONE: LazyLock<PathBuf> = LazyLock::new(|| {
    pretrained(&std::env::var("GAZEPRINT_BACKBONE").unwrap_or_else(|_| "facebook/dinov2-small".into()))
});

/// Downloaded once, into the user's own cache.
pub fn pretrained(source: &str) -> PathBuf {
    gazeprint_files::pretrained(source).unwrap().folder.canonicalize().unwrap()
}

pub const ROBERTA: &str = "FacebookAI/roberta-base";

/// Its folder, with the tokenizer.
pub fn roberta() -> PathBuf {
    gazeprint_files::pretrained_with_tokenizer(ROBERTA).unwrap().0.folder
}

pub fn in_checkout(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

/// `study/` is a data folder of 16 small pictures, `0.png` to `15.png`, each with one bright spot.
/// Viewers 0 to 3 look at the spot, the odd ones for three times as long.
pub struct Workshop(TempDir);

impl Workshop {
    pub fn new() -> Self {
        let workshop = Self(tempfile::tempdir().unwrap());
        fs::create_dir_all(workshop.path("study/images")).unwrap();
        let mut records = Vec::new();
        for picture in 0..16_u32 {
            let (x, y) = (8 + picture * 13 % 28, 7 + picture * 5 % 15);
            let pixel = |u: u32, v: u32| {
                if u.abs_diff(x) < 5 && v.abs_diff(y) < 5 { Rgb([255, 40, 0]) } else { Rgb([20, 30, 40]) }
            };
            RgbImage::from_fn(42, 28, pixel)
                .save(workshop.path(&format!("study/images/{picture}.png")))
                .unwrap();
            let split = ["train", "train", "train", "train", "train", "train", "validation", "test"]
                [picture as usize / 2];
            records.extend((0..4).map(|viewer| {
                let durations = [100, 110, 120 + picture].map(|ms| ms * (1 + viewer % 2 * 2));
                json!({"name": format!("{picture}.png"), "subject": viewer, "X": [x, x + 1, x], "Y": [y, y, y + 1], "T": durations, "split": split})
            }));
        }
        workshop.write("study/fixations.json", Value::from(records).to_string());
        workshop
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.0.path().join(path)
    }

    pub fn write(&self, path: &str, contents: impl AsRef<[u8]>) {
        gazeprint_files::write_atomically(&self.path(path), contents.as_ref()).unwrap();
    }

    pub fn read(&self, path: &str) -> Vec<u8> {
        fs::read(self.path(path)).unwrap()
    }

    pub fn json(&self, path: &str) -> Value {
        serde_json::from_slice(&self.read(path)).unwrap()
    }

    /// Each row of a CSV file, by its titles.
    pub fn table(&self, path: &str) -> Vec<HashMap<String, String>> {
        csv::Reader::from_reader(&self.read(path)[..]).deserialize().map(Result::unwrap).collect()
    }

    pub fn edit_json(&self, path: &str, edit: impl FnOnce(&mut Value)) {
        let mut value = self.json(path);
        edit(&mut value);
        self.write(path, value.to_string());
    }

    /// `line` is split at spaces.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_gazeprint"));
        command.args(line.split_whitespace()).current_dir(&self.0);
        command.env("GAZEPRINT_CACHE", self.path("cache")).env("GAZEPRINT_BACKBONE", &*BACKBONE);
        command
            .env("NO_PROXY", "127.0.0.1")
            .env_remove("HF_HOME")
            .env_remove("HF_HUB_CACHE")
            .env_remove("HF_HUB_OFFLINE");
        command
    }

    pub fn run(&self, line: &str) -> String {
        succeeds(&mut self.command(line))
    }

    pub fn run_json(&self, line: &str) -> Value {
        serde_json::from_str(&self.run(line)).unwrap()
    }

    pub fn refuses(&self, line: &str, cause: &str) {
        fails_with(&mut self.command(line), cause);
    }
}

/// Returns standard output.
pub fn succeeds(command: &mut Command) -> String {
    let Output { status, stdout, stderr } = command.output().unwrap();
    assert!(status.success(), "{command:?}: {}", String::from_utf8_lossy(&stderr));
    String::from_utf8(stdout).unwrap()
}

/// One error that names `cause`, no result and no panic.
pub fn fails_with(command: &mut Command, cause: &str) {
    let Output { status, stdout, stderr } = command.output().unwrap();
    let stderr = String::from_utf8_lossy(&stderr);
    assert!(matches!(status.code(), Some(1 | 2)) && stdout.is_empty(), "{command:?} gave {status}: {stderr}");
    let errors: Vec<_> = stderr.lines().filter(|line| line.starts_with("error: ")).collect();
    assert!(
        errors.len() == 1 && errors[0].contains(cause) && !stderr.contains("panicked"),
        "{command:?}: {stderr}"
    );
}

pub fn scanpaths_in(file: &Path) -> anyhow::Result<Vec<gazeprint_core::Scanpath>> {
    gazeprint_import::read_scanpaths(&fs::read(file)?)
}

pub fn numbers(list: &Value) -> Vec<f64> {
    list.as_array().unwrap().iter().map(|number| number.as_f64().unwrap()).collect()
}

/// A NumPy file's header, and its values.
pub fn npy(bytes: &[u8]) -> (String, Vec<f64>) {
    let (header, values) = bytes[10..].split_at(u16::from_le_bytes([bytes[8], bytes[9]]).into());
    assert!(
        bytes.starts_with(b"\x93NUMPY\x01\x00") && header.ends_with(b"\n") && (10 + header.len()) % 64 == 0
    );
    (
        String::from_utf8_lossy(header).into(),
        values.as_chunks().0.iter().map(|&value| f32::from_le_bytes(value).into()).collect(),
    )
}

pub fn largest_difference(a: &[f64], b: &[f64]) -> f64 {
    assert_eq!(a.len(), b.len());
    a.iter().zip(b).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max)
}

/// One for each step.
pub fn losses(workshop: &Workshop, model: &str, stage: &str) -> Vec<f64> {
    let bytes = workshop.read(&format!("{model}/checkpoints/{stage}.csv"));
    csv::Reader::from_reader(&bytes[..])
        .deserialize()
        .map(|row| row.map(|(_, loss): (usize, f64)| loss).unwrap())
        .collect()
}

pub fn assert_loss_falls(workshop: &Workshop, model: &str, stage: &str) {
    let losses = losses(workshop, model, stage);
    let third = losses.len() / 3;
    let [early, late] =
        [&losses[..third], &losses[losses.len() - third..]].map(|part| part.iter().sum::<f64>());
    assert!(late < early, "{model}, {stage}: {losses:?}");
}

/// The folder that `variable` names, for a test that is ignored without it.
pub fn data(variable: &str) -> PathBuf {
    std::env::var_os(variable).unwrap_or_else(|| panic!("this test needs {variable}")).into()
}
