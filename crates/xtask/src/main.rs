//! `cargo xtask`: each command installs what it lacks, and says what it is doing.

mod backbone;
mod bench;
mod checks;
mod face;
mod features;
mod fuzz;
mod halve;
mod notices;
mod osie;
mod other_browsers;
mod package;
mod pinned;
mod python;
mod shell;
mod site;
mod tflite;
mod tools;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;

#[derive(Parser)]
#[command(name = "cargo xtask")]
enum Task {
    /// Build the site and serve it, rebuilding on changes
    Serve {
        #[arg(long, default_value_t = 8080)]
        port: u16,
    },
    /// Build the site into dist/
    Build {
        /// Build the site and the package as the tests do, which is quicker, and too large to publish
        #[arg(long)]
        for_tests: bool,
    },
    /// Build the site, and pack the npm package into gazeprint-VERSION.tgz
    Pack,
    /// Write LICENSE-THIRD-PARTY, which a wheel or a binary that is handed on must carry
    Notices,
    /// Copy a model with its networks in half precision, which halves its download. Profiles of the original do not fit it
    Halve { model: PathBuf, output: PathBuf },
    /// Run every test: native, in Python and in Chromium, and a short journey in Firefox and WebKit
    Test {
        /// Also lint, beside the browser tests. It needs `nice`
        #[arg(long)]
        lint: bool,
    },
    /// After `test`, run the main journeys in Firefox and WebKit
    OtherBrowsers {
        /// Parts of tests' names [default: the main journeys]
        tests: Vec<String>,
    },
    /// Build the Python package's wheel, install it and run only its tests
    Pytest {
        /// For pytest
        #[arg(allow_hyphen_values = true)]
        arguments: Vec<String>,
    },
    /// Measure speed, memory and downloads beside the peers
    Bench {
        /// [default: all]
        parts: Vec<bench::Part>,
    },
    /// Fuzz the readers of users' files
    Fuzz {
        /// [default: all]
        targets: Vec<String>,
        /// For each
        #[arg(long, default_value_t = 300)]
        seconds: u32,
    },
    /// Run rustfmt, clippy (native, wgpu, CUDA and wasm), ruff, mypy, tsc and actionlint
    Lint,
}

fn main() -> ExitCode {
    if std::env::var_os(fuzz::WRAPPING).is_some() {
        return fuzz::wrap_rustc();
    }
    let result = match Task::parse() {
        Task::Serve { port } => site::serve(port),
        Task::Build { for_tests: true } => checks::build_for_tests(),
        Task::Build { .. } => site::build(None),
        Task::Pack => site::build(None).and_then(|()| package::pack("page")),
        Task::Notices => notices::for_native(),
        Task::Halve { model, output } => halve::halve(&model, &output),
        Task::Test { lint } => checks::test(lint),
        Task::OtherBrowsers { tests } if tests.is_empty() => other_browsers::test(&other_browsers::JOURNEYS),
        Task::OtherBrowsers { tests } => other_browsers::test(&tests),
        Task::Pytest { arguments } => python::test(checks::NATIVE_PROFILE, &arguments),
        Task::Bench { parts } => bench::bench(&parts),
        Task::Fuzz { targets, seconds } => fuzz::fuzz(&targets, seconds),
        Task::Lint => checks::lint(),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
