//! Fuzzing on stable Rust. Only this workspace's crates are instrumented, so Burn is not built again.

use std::process::ExitCode;

use anyhow::{Context, Result, ensure};

use crate::checks::NATIVE_PROFILE;
use crate::shell::{command, run, step, target_folder};

/// Set while Cargo calls this program in place of rustc.
pub const WRAPPING: &str = "XTASK_WRAPS_RUSTC";
const TARGETS: [&str; 11] = [
    "table", "workbook", "asc", "bids", "jspsych", "json", "folder", "areas", "manifest", "profile", "model",
];
const COVERAGE: [&str; 6] = [
    "-Cpasses=sancov-module",
    "-Cllvm-args=-sanitizer-coverage-level=4",
    "-Cllvm-args=-sanitizer-coverage-inline-8bit-counters",
    "-Cllvm-args=-sanitizer-coverage-pc-table",
    "-Cllvm-args=-sanitizer-coverage-trace-compares",
    "-Coverflow-checks",
];

pub fn wrap_rustc() -> ExitCode {
    let mut arguments = std::env::args_os().skip(1);
    let status = arguments
        .next()
        .map(|rustc| std::process::Command::new(rustc).args(arguments).args(COVERAGE).status());
    if status.is_some_and(|status| status.is_ok_and(|status| status.success())) {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    }
}

pub fn fuzz(chosen: &[String], seconds: u32) -> Result<()> {
    ensure!(chosen.iter().all(|name| TARGETS.contains(&&name[..])), "the targets are {}", TARGETS.join(", "));
    step("Building the fuzzer, which needs a C++ compiler");
    run(command("cargo")
        .args(["build", "--locked", "--profile", NATIVE_PROFILE, "--example", "fuzz"])
        .args([
            "--package",
            "gazeprint-fuzz",
            "--package",
            "gazeprint-cli",
            "--features",
            "gazeprint-fuzz/link",
        ])
        .env("RUSTC_WORKSPACE_WRAPPER", std::env::current_exe()?)
        .env(WRAPPING, "1"))?;
    let folder = target_folder()?;
    for target in
        TARGETS.into_iter().filter(|target| chosen.is_empty() || chosen.iter().any(|name| name == target))
    {
        step(&format!("Fuzzing {target} for {seconds} s"));
        let corpus = folder.join("fuzz").join(target);
        std::fs::create_dir_all(&corpus)?;
        run(command(folder.join(NATIVE_PROFILE).join("examples/fuzz"))
            .arg(&corpus)
            .args([format!("-max_total_time={seconds}"), format!("-artifact_prefix={}-", corpus.display())])
            .args([
                "-timeout=10",
                "-rss_limit_mb=1024",
                "-verbosity=0",
                "-print_funcs=0",
                "-print_final_stats=1",
            ])
            .env("FUZZ_TARGET", target)
            .env("FUZZ_CORPUS", &corpus))
        .with_context(|| format!("the failing input is kept beside {}", corpus.display()))?;
    }
    Ok(())
}
