//! `cargo xtask`: each command installs what it lacks, and says what it is doing.

mod backbone;
mod bench;
mod checks;
mod face;
mod fuzz;
mod osie;
mod package;
mod pinned;
mod python;
mod shell;
mod tflite;
mod tools;

use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;

use shell::{run, step};
use tools::WebTools;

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
    /// Run every test: native, in Python and in Chromium
    Test {
        /// Also lint, beside the browser tests. It needs `nice`
        #[arg(long)]
        lint: bool,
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
        Task::Serve { port } => trunk(&["serve", "--port", &port.to_string()]),
        Task::Build => trunk(&["build", "--release"]),
        Task::Pack => trunk(&["build", "--release"]).and_then(|()| package::pack("page")),
        Task::Test { lint } => checks::test(lint),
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

fn trunk(arguments: &[&str]) -> Result<()> {
    let mut tools = WebTools::with_compiler()?;
    tools.add_bundlers()?;
    backbone::prepare()?;
    face::prepare()?;
    osie::prepare()?;
    step("Building the site (about 15 minutes on two cores, the first time)");
    // Trunk refuses the common NO_COLOR=1.
    run(tools.command("trunk")?.args(arguments).env_remove("NO_COLOR"))
}
