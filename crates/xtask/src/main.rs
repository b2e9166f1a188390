//! `cargo xtask`: each command installs what it lacks, and says what it is doing.

mod backbone;
mod bench;
mod checks;
mod face;
mod fuzz;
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
    Build,
    /// Build the site, and pack the npm package into gazeprint-VERSION.tgz
    Pack,
    /// Write LICENSE-THIRD-PARTY, which a wheel or a binary that is handed on must carry
    Notices,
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
        Task::Build => site::build(&["--release"]),
        Task::Pack => site::build(&["--release"]).and_then(|()| package::pack("page")),
        Task::Notices => notices::for_native(),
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
