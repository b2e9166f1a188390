//! Tests and lints.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::shell::{command, root, run, step, target_folder};
use crate::tools::{WASM, WebTools, conda_tool, node_tool};
use crate::{other_browsers, package, python, site};

/// The worker is linted with the native crates, whose check of Burn's GPU code it then shares.
const PAGE_CRATES: [&str; 4] = ["gazeprint-page", "gazeprint-npm", "gazeprint-protocol", "gazeprint-site"];
const BROWSER_TESTS: &str = "gazeprint-browser-tests";
/// A test that needs the folder in `GAZEPRINT_OSIE` is ignored and has `with_osie` in its name, and so on.
const DATA_SETS: [&str; 6] = ["coco", "exports", "fiwi", "interiors", "osie", "webcam"];
/// Linting uses the tests' profiles, so that macros and build scripts are built once.
pub const NATIVE_PROFILE: &str = "native-test";
const WEB_PROFILE: &str = "web-test";

fn each<'a>(flag: &'a str, values: &'a [impl AsRef<str>]) -> impl Iterator<Item = &'a str> {
    values.iter().flat_map(move |value| [flag, value.as_ref()])
}

fn browser() -> Result<PathBuf> {
    let found = ["chromium", "chromium-browser", "google-chrome", "chrome"]
        .into_iter()
        .find_map(|name| which::which(name).ok());
    let browser = std::env::var_os("CHROME").map(Into::into).or(found);
    browser.context("the browser tests need Chromium; put it on PATH, or its path in CHROME")
}

pub fn build_for_tests() -> Result<()> {
    site::build(Some(WEB_PROFILE))?;
    package::pack(WEB_PROFILE)
}

pub fn test(also_lints: bool) -> Result<()> {
    browser()?;
    crate::backbone::prepare()?;
    crate::face::prepare()?;

    // Tests whose data is absent stay in the first run, which shows them as ignored.
    let with_data = Vec::from_iter(DATA_SETS.into_iter().filter(has_data).map(|name| format!("with_{name}")));
    let without_data = Vec::from_iter(each("--skip", &with_data));
    let only_data = Vec::from_iter(["--ignored"].into_iter().chain(with_data.iter().map(String::as_str)));

    let native_tests = || {
        step("Running the native tests");
        let tests = |targets: &[&str], arguments| {
            run(command("cargo")
                .args(["test", "--locked", "--profile", NATIVE_PROFILE])
                .args(targets)
                .arg("--")
                .args(arguments))
        };
        tests(&[], &without_data)?;
        if !with_data.is_empty() {
            tests(&["--tests"], &only_data)?;
        }
        python::test(NATIVE_PROFILE, &[])
    };
    let browser_builds = || {
        build_for_tests()?;
        run(command("cargo").args(["test", "--locked", "--no-run", "--package", BROWSER_TESTS]))
    };
    // Each leaves a core idle at times.
    together(native_tests, browser_builds)?;

    step("Running the browser tests");
    let all_in_browser = || {
        // Those that follow the dots run in real time, and software WebGPU needs both cores.
        let alone = ["webcam", "jspsych", "on_webgpu"];
        let with_threads = |count| browser_tests(NATIVE_PROFILE, &["--test-threads", count]);
        run(with_threads("1")?.args(alone).args(&without_data))?;
        if !with_data.is_empty() {
            run(with_threads("1")?.args(&only_data))?;
        }
        run(with_threads("2")?.args(each("--skip", &alone)))?;
        other_browsers::test(&[other_browsers::SHORT_JOURNEY])
    };
    if !also_lints {
        return all_in_browser();
    }
    // The lints take what those leave idle.
    let mut lints = Command::new("nice");
    lints.args(["-n", "19"]).arg(std::env::current_exe()?).arg("lint");
    together(all_in_browser, || run(&mut lints))
}

fn together(first: impl FnOnce() -> Result<()>, second: impl FnOnce() -> Result<()> + Send) -> Result<()> {
    std::thread::scope(|scope| {
        let second = scope.spawn(second);
        first().and(second.join().expect("running a program does not panic"))
    })
}

fn has_data(name: &&str) -> bool {
    std::env::var_os(format!("GAZEPRINT_{}", name.to_uppercase()))
        .is_some_and(|folder| Path::new(&folder).is_dir())
}

/// They run on whatever `dist/` holds, beside the native programs of a Cargo `profile`.
pub fn browser_tests(profile: &str, arguments: &[&str]) -> Result<Command> {
    let mut tests = command("cargo");
    tests
        .args(["test", "--locked", "--package", BROWSER_TESTS, "--"])
        .args(arguments)
        .env("CHROME", browser()?)
        .env("GAZEPRINT_SITE", root().join("dist"))
        .env("GAZEPRINT_PROGRAMS", target_folder()?.join(profile));
    Ok(tests)
}

pub fn lint() -> Result<()> {
    const DENY: [&str; 3] = ["--", "--deny", "warnings"];
    step("Checking the formatting");
    run(command("cargo").args(["fmt", "--all", "--check"]))?;

    step("Linting the native code with wgpu and CUDA, and the worker");
    // DOCS_RS keeps CUDA's build scripts from downloading LLVM, which checking does not need.
    run(command("cargo")
        .args(["clippy", "--locked", "--profile", NATIVE_PROFILE, "--all-targets", "--workspace"])
        .args(["--features", "gazeprint-cli/wgpu,gazeprint-cli/cuda,gazeprint-backbone/webgpu"])
        .args(each("--exclude", &PAGE_CRATES))
        .args(DENY)
        .env("DOCS_RS", "1"))?;

    step("Linting the page's code");
    let tools = WebTools::with_compiler()?;
    run(tools
        .command("cargo")?
        .args(["clippy", "--locked", "--all-targets", "--target", WASM, "--profile", WEB_PROFILE])
        .args(each("--package", &PAGE_CRATES))
        .args(["--package", "gazeprint-backbone", "--features", "gazeprint-backbone/relaxed-simd"])
        .args(DENY))?;

    python::lint()?;

    step("Checking the scripts' types, and the workflows");
    for project in [".", "web/site", package::FOLDER] {
        run(node_tool("tsc")?.args(["--noEmit", "--project", project]))?;
    }
    run(command(conda_tool("actionlint")?)
        .args([".github/workflows/pages.yml", ".github/workflows/release.yml"]))
}
