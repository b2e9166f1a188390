//! What building for the browser needs: a compiler with the wasm target, Trunk and wasm-bindgen.
//! Whatever is missing goes into the cache folder, apart from a target that rustup can add.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::shell::{command, output, root, run, step};

pub const WASM: &str = "wasm32-unknown-unknown";
const CONDA_RUST: &str = "1.96.0";
const TRUNK: &str = "0.21.14";
/// Must equal the version of the wasm-bindgen crate in Cargo.toml.
const WASM_BINDGEN: &str = "0.2.130";

pub struct WebTools {
    folder: PathBuf,
    /// Searched before PATH.
    paths: Vec<PathBuf>,
}

impl WebTools {
    fn installed() -> Result<Self> {
        let folder = gazeprint_files::cache_folder()?.join("tools");
        Ok(Self { paths: vec![folder.join("cargo/bin"), folder.join("trunk/bin")], folder })
    }

    pub fn with_compiler() -> Result<Self> {
        let mut tools = Self::installed()?;
        if tools.has_wasm_target() {
            return Ok(tools);
        }
        let conda = tools.folder.join("conda");
        if !conda.join("lib/rustlib").join(WASM).is_dir() {
            step("Adding the wasm target with rustup");
            if run(command("rustup").args(["target", "add", WASM])).is_ok() && tools.has_wasm_target() {
                return Ok(tools);
            }
            step("rustup could not add it; installing conda-forge's Rust toolchain instead");
            conda_create(&conda, &[format!("rust={CONDA_RUST}"), format!("rust-std-{WASM}={CONDA_RUST}")])
                .context("the wasm target needs rustup, or else micromamba, mamba or conda")?;
        }
        tools.paths.push(conda.join("bin"));
        Ok(tools)
    }

    pub fn add_bundlers(&mut self) -> Result<()> {
        if !self.has("trunk", "0.21.") {
            step("Installing Trunk");
            conda_create(&self.folder.join("trunk"), &[format!("trunk={TRUNK}")])
                .or_else(|_| self.cargo_install(&["trunk", "--version", TRUNK, "--locked"]))?;
        }
        if !self.has("wasm-bindgen", WASM_BINDGEN) {
            step("Installing wasm-bindgen (a few minutes, once)");
            self.cargo_install(&["wasm-bindgen-cli", "--version", WASM_BINDGEN, "--bin", "wasm-bindgen"])?;
        }
        Ok(())
    }

    /// From PATH, conda-forge or crates.io.
    pub fn geckodriver() -> Result<PathBuf> {
        const NAME: &str = "geckodriver";
        let tools = Self::installed()?;
        let built = || which::which(tools.folder.join("cargo/bin").join(NAME));
        built()
            .or_else(|_| conda_tool(NAME))
            .or_else(|_| tools.cargo_install(&[NAME, "--locked"]).and_then(|()| Ok(built()?)))
    }

    /// `program`, found among these tools first, as are the programs that it starts.
    pub fn command(&self, program: &str) -> Result<Command> {
        let inherited = std::env::var_os("PATH").unwrap_or_default();
        let path: OsString =
            std::env::join_paths(self.paths.iter().cloned().chain(std::env::split_paths(&inherited)))?;
        let mut command = command(
            which::which_in(program, Some(&path), root())
                .with_context(|| format!("cannot find {program}"))?,
        );
        // CARGO names the cargo that started this program, which may be of another toolchain.
        command.env("PATH", path).env_remove("CARGO");
        Ok(command)
    }

    fn ask(&self, program: &str, arguments: &[&str]) -> Option<String> {
        output(self.command(program).ok()?.args(arguments))
    }

    fn has(&self, program: &str, version: &str) -> bool {
        self.ask(program, &["--version"])
            .is_some_and(|line| line.starts_with(&format!("{program} {version}")))
    }

    fn has_wasm_target(&self) -> bool {
        self.ask("rustc", &["--print", "target-libdir", "--target", WASM])
            .is_some_and(|folder| Path::new(&folder).is_dir())
    }

    fn cargo_install(&self, arguments: &[&str]) -> Result<()> {
        // Optimising more than the crates that read and write wasm would triple the wait and save seconds.
        let mut cargo = command("cargo");
        cargo
            .envs([("CARGO_PROFILE_RELEASE_OPT_LEVEL", "0"), ("CARGO_PROFILE_RELEASE_LTO", "off")])
            .env_remove("CARGO_TARGET_DIR");
        for name in ["walrus", "wasm-encoder"] {
            cargo.args(["--config", &format!("profile.release.package.{name}.opt-level=1")]);
        }
        run(cargo.arg("install").args(arguments).arg("--root").arg(self.folder.join("cargo")))
    }
}

/// One of the programs in the checkout's `package.json`.
pub fn node_tool(name: &str) -> Result<Command> {
    let npm = which::which("npm").context("this needs Node.js 20 or later, with npm")?;
    if output(command(&npm).arg("ls")).is_none() {
        step("Installing the JavaScript tools");
        run(command(npm).args(["ci", "--no-audit", "--no-fund"]))?;
    }
    Ok(command(which::which(root().join("node_modules/.bin").join(name))?))
}

/// The program on PATH, or else conda-forge's package of that name.
pub fn conda_tool(name: &str) -> Result<PathBuf> {
    let folder = gazeprint_files::cache_folder()?.join("tools").join(name);
    let find = || which::which(name).or_else(|_| which::which(folder.join("bin").join(name)));
    if find().is_err() {
        conda_create(&folder, &[name.into()])
            .with_context(|| format!("install {name}, or micromamba, mamba or conda"))?;
    }
    Ok(find()?)
}

fn conda_create(prefix: &Path, packages: &[String]) -> Result<()> {
    let conda = ["micromamba", "mamba", "conda"]
        .into_iter()
        .find_map(|name| which::which(name).ok())
        .context("none is on PATH")?;
    run(command(conda)
        .args(["create", "--yes", "--quiet", "--override-channels", "--channel", "conda-forge", "--prefix"])
        .arg(prefix)
        .args(packages))
}
