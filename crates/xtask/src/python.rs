//! The Python package: its wheel, its tests and its lints.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::notices;
use crate::shell::{command, run, step, target_folder};

const TESTS: &str = "tests/python";

/// A virtual environment in the cache folder.
pub struct Environment {
    pub python: PathBuf,
}

impl Environment {
    /// With the `requirements.txt` of a `folder` in the checkout.
    pub fn for_folder(folder: &str) -> Result<Self> {
        let home = gazeprint_files::cache_folder()?
            .join("tools")
            .join(Path::new(folder).file_name().unwrap_or_default());
        let this =
            Self { python: home.join(if cfg!(windows) { "Scripts/python.exe" } else { "bin/python" }) };
        if !this.python.exists() {
            run(command("python3").args(["-m", "venv"]).arg(&home))
                .context("this needs Python 3.11 or later, with venv")?;
        }
        this.install(["--requirement".as_ref(), Path::new(folder).join("requirements.txt").as_os_str()])?;
        Ok(this)
    }

    fn module(&self, name: &str) -> Command {
        let mut python = command(&self.python);
        python.args(["-m", name]);
        python
    }

    fn install<'a>(&self, arguments: impl IntoIterator<Item = &'a OsStr>) -> Result<()> {
        run(self
            .module("pip")
            .args(["install", "--quiet", "--no-compile", "--disable-pip-version-check"])
            .args(arguments))
    }
}

/// On a wheel that is built with a Cargo `profile`, and installed.
pub fn test(profile: &str, arguments: &[String]) -> Result<()> {
    step("Building and testing the Python package");
    let environment = Environment::for_folder(TESTS)?;
    notices::for_native()?;
    let folder = target_folder()?.join("test-wheel");
    if folder.exists() {
        fs::remove_dir_all(&folder)?;
    }
    run(environment.module("maturin").args(["build", "--profile", profile, "--out"]).arg(&folder))?;
    let wheel = folder.read_dir()?.next().context("maturin made no wheel")??.path();
    environment.install(["--force-reinstall".as_ref(), "--no-deps".as_ref(), wheel.as_os_str()])?;
    run(environment.module("pytest").args([TESTS, "-p", "no:cacheprovider"]).args(arguments))
}

pub fn lint() -> Result<()> {
    step("Linting the Python, and checking its types");
    let environment = Environment::for_folder(TESTS)?;
    run(environment.module("ruff").args(["format", "--check", "--no-cache"]))?;
    run(environment.module("ruff").args(["check", "--no-cache"]))?;
    run(environment.module("mypy").arg("--cache-dir").arg(target_folder()?.join("mypy")))
}
