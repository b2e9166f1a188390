//! Tests and lints.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};

use crate::shell::{command, root, run, step, target_folder};
use crate::tools::{WASM, WebTools, node_tool};
use crate::{package, trunk};

const WASM_CRATES: [&str; 5] =
    ["gazeprint-page", "gazeprint-npm", "gazeprint-protocol", "gazeprint-site", "gazeprint-worker"];
/// These have dependencies of their own that, built with the rest, would change Burn's features
/// and so build it a second time.
const TOOL_CRATES: [&str; 2] = ["gazeprint-browser-tests", "xtask"];
pub const FUZZ_CRATE: &str = "gazeprint-fuzz";
/// Linting uses the tests' profiles, so that macros and build scripts are built once.
const WEB_PROFILE: &str = "web-test";

fn each<'a>(flag: &'a str, crates: &'a [&str]) -> impl Iterator<Item = &'a str> {
    crates.iter().flat_map(move |name| [flag, name])
}

pub fn native_crates() -> impl Iterator<Item = &'static str> {
    ["--workspace"].into_iter().chain(each("--exclude", &WASM_CRATES)).chain(each("--exclude", &TOOL_CRATES))
}

fn browser() -> Result<PathBuf> {
    let found = ["chromium", "chromium-browser", "google-chrome", "chrome"]
        .into_iter()
        .find_map(|name| which::which(name).ok());
    let browser = std::env::var_os("CHROME").map(Into::into).or(found);
    browser.context("the browser tests need Chromium; put it on PATH, or its path in CHROME")
}

pub fn test(also_lints: bool) -> Result<()> {
    browser()?;
    crate::backbone::prepare()?;
    crate::face::prepare()?;

    step("Running the native tests");
    run(command("cargo")
        .args(["test", "--locked", "--release", "--exclude", FUZZ_CRATE])
        .args(native_crates()))?;

    trunk(&["build", "--cargo-profile", WEB_PROFILE])?;
    package::pack(WEB_PROFILE)?;
    step("Running the browser tests");
    // Those that follow the dots run in real time, and software WebGPU needs both cores.
    let in_browser = |arguments: &[&str]| run(&mut browser_tests(arguments)?);
    let all_in_browser = || {
        in_browser(&["--test-threads", "1", "webcam", "jspsych", "on_webgpu"])?;
        in_browser(&["--test-threads", "2", "--skip", "webcam", "--skip", "jspsych", "--skip", "on_webgpu"])
    };
    if !also_lints {
        return all_in_browser();
    }
    // The lints take what those leave idle.
    run(command("cargo").args(["test", "--locked", "--no-run", "--package", TOOL_CRATES[0]]))?;
    let mut lints = Command::new("nice");
    lints.args(["-n", "19"]).arg(std::env::current_exe()?).arg("lint");
    std::thread::scope(|scope| {
        let linting = scope.spawn(|| run(&mut lints));
        all_in_browser().and(linting.join().expect("running a program does not panic"))
    })
}

/// They run on whatever `dist/` holds.
pub fn browser_tests(arguments: &[&str]) -> Result<Command> {
    let mut tests = command("cargo");
    tests
        .args(["test", "--locked", "--package", TOOL_CRATES[0], "--"])
        .args(arguments)
        .env("CHROME", browser()?)
        .env("GAZEPRINT_SITE", root().join("dist"))
        .env("GAZEPRINT_PROGRAMS", target_folder()?.join("release"));
    Ok(tests)
}

pub fn lint() -> Result<()> {
    const DENY: [&str; 3] = ["--", "--deny", "warnings"];
    step("Checking the formatting");
    run(command("cargo").args(["fmt", "--all", "--check"]))?;

    step("Linting the native code, with wgpu and CUDA");
    // DOCS_RS keeps CUDA's build scripts from downloading LLVM, which checking does not need.
    run(command("cargo")
        .args([
            "clippy",
            "--locked",
            "--release",
            "--all-targets",
            "--features",
            "gazeprint-cli/wgpu,gazeprint-cli/cuda",
        ])
        .args(native_crates())
        .args(DENY)
        .env("DOCS_RS", "1"))?;
    for name in TOOL_CRATES {
        run(command("cargo").args(["clippy", "--locked", "--all-targets", "--package", name]).args(DENY))?;
    }

    step("Linting the wasm code");
    let tools = WebTools::with_compiler()?;
    // In the groups that they are built in, which keeps the worker's features out of the page.
    for crates in [&WASM_CRATES[..4], &WASM_CRATES[4..]] {
        run(tools
            .command("cargo")?
            .args(["clippy", "--locked", "--all-targets", "--target", WASM, "--profile", WEB_PROFILE])
            .args(each("--package", crates))
            .args(DENY))?;
    }

    step("Checking the scripts' types, and the workflow");
    for project in [".", "web/site", package::FOLDER] {
        run(node_tool("tsc")?.args(["--noEmit", "--project", project]))?;
    }
    run(tools.actionlint()?.arg(".github/workflows/pages.yml"))
}
