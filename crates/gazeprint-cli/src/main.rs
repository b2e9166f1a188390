//! The `gazeprint` command.

fn main() -> std::process::ExitCode {
    gazeprint_cli::run(std::env::args_os()).into()
}
