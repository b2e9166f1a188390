//! The programs that Gazeprint is compared with, installed into the cache folder.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::backbone;
use crate::python::Environment;
use crate::shell::{command, output, root, run};

const FOLDER: &str = "tests/peers";
const ONNXRUNTIME: &str = "onnxruntime-web@1.31.1";

pub struct Python(PathBuf);

impl Python {
    /// `GAZEPRINT_PYTHON` names a Python that has the packages already.
    pub fn install() -> Result<Self> {
        if let Some(python) = std::env::var_os("GAZEPRINT_PYTHON") {
            return Ok(Self(python.into()));
        }
        Ok(Self(Environment::for_folder(FOLDER)?.python))
    }

    fn script(&self, name: &str) -> Command {
        let mut python = command(&self.0);
        python.arg(root().join(FOLDER).join(name));
        python
    }

    /// Runs one of the scripts, which prints its time in milliseconds.
    pub fn milliseconds(&self, name: &str, arguments: impl IntoIterator<Item: AsRef<OsStr>>) -> Result<f64> {
        let printed = output(self.script(name).args(arguments)).and_then(|printed| printed.parse().ok());
        printed
            .with_context(|| format!("{FOLDER}/{name} failed; run it with {} to see why", self.0.display()))
    }
}

pub fn dinov2() -> Result<PathBuf> {
    Ok(backbone::load(&backbone::source()?)?.folder)
}

/// Fills `folder` with onnxruntime-web, and DINOv2 for it.
pub fn onnxruntime(folder: &Path) -> Result<()> {
    let npm = which::which("npm").context("this needs Node.js 20 or later, with npm")?;
    run(command(npm).args(["install", "--silent", "--no-audit", ONNXRUNTIME, "--prefix"]).arg(folder))?;
    fs::write(folder.join("index.html"), "<!doctype html><title>Peer</title>")?;
    export_onnx(folder)
}

/// Into `dinov2.onnx` and `dinov2-int8.onnx`.
pub fn export_onnx(folder: &Path) -> Result<()> {
    run(Python::install()?.script("dinov2.py").arg(dinov2()?).arg(folder))
}
