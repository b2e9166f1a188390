//! Calls `pretrained` in a child process, because its settings are environment variables.

use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use gazeprint_files::{Unavailable, pretrained};
use tempfile::TempDir;

use crate::mock::Hub;

const SOURCE: &str = "TEST_PRETRAINED_SOURCE";
const CHILD_TEST: &str = "client::only_folders_and_hub_names_are_sources";

/// A user with an empty cache.
pub struct Client {
    folder: TempDir,
    endpoint: String,
}

impl Client {
    pub fn new(hub: &Hub) -> Self {
        Self { folder: tempfile::tempdir().unwrap(), endpoint: format!("{}/", hub.url) }
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.folder.path().join(relative)
    }

    pub fn spawn(&self, source: &str, variables: &[(&str, &str)]) -> Child {
        let mut command = Command::new(std::env::current_exe().unwrap());
        command.args(["--exact", CHILD_TEST, "--nocapture"]).current_dir(&self.folder);
        command.env_clear().env(SOURCE, source).env("GAZEPRINT_CACHE", "cache");
        // Windows needs this to open a socket.
        command.envs(std::env::var_os("SystemRoot").map(|root| ("SystemRoot", root)));
        command.env("HF_ENDPOINT", &self.endpoint).envs(variables.iter().copied());
        command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap()
    }

    /// The network's folder.
    #[track_caller]
    pub fn loads(&self, source: &str, variables: &[(&str, &str)]) -> PathBuf {
        self.path(&outcome(self.spawn(source, variables)).unwrap())
    }

    /// Expects an `Unavailable` whose causes mention `cause`.
    #[track_caller]
    pub fn fails(&self, source: &str, variables: &[(&str, &str)], cause: &str) {
        let error = outcome(self.spawn(source, variables)).unwrap_err();
        assert!(error.starts_with("unavailable: ") && error.contains(cause), "{error}");
    }
}

pub fn outcome(child: Child) -> Result<String, String> {
    let output = child.wait_with_output().unwrap();
    let printed = String::from_utf8(output.stderr).unwrap();
    if output.status.success() { Ok(printed) } else { Err(printed) }
}

/// This test is also the entry point of the child processes.
#[test]
fn only_folders_and_hub_names_are_sources() {
    if let Ok(source) = std::env::var(SOURCE) {
        let result = pretrained(&source);
        match &result {
            Ok(network) => eprint!("{}", network.folder.display()),
            Err(error) if error.is::<Unavailable>() => eprint!("unavailable: {error:#}"),
            Err(error) => eprint!("{error:#}"),
        }
        std::process::exit(result.is_err().into());
    }
    let hub = Hub::start();
    for source in ["", "missing", "../missing", "a/..", "a/b/c", "a/b?c"] {
        let error = outcome(Client::new(&hub).spawn(source, &[])).unwrap_err();
        assert!(error.starts_with(&format!("{source} is neither a folder nor a name")), "{error}");
    }
    assert!(hub.state().requests.is_empty());
}
