//! Building and serving the site.

use std::fs;

use anyhow::Result;
use gazeprint_files::{sha256, write_atomically};

use crate::package::list_files;
use crate::shell::{root, run, step};
use crate::tools::WebTools;
use crate::{backbone, face, features, notices, osie};

/// As in Trunk.toml.
const USUAL_PROFILE: &str = "web";

pub fn serve(port: u16) -> Result<()> {
    trunk(USUAL_PROFILE, &["serve", "--port", &port.to_string()])
}

/// Into `dist/`, with a `version.txt` that changes with any file. The service worker keeps versions apart by it.
/// Without a Cargo `profile`, it is built for publishing.
pub fn build(profile: Option<&str>) -> Result<()> {
    match profile {
        Some(profile) => trunk(profile, &["build", "--cargo-profile", profile]),
        None => trunk(USUAL_PROFILE, &["build", "--release"]),
    }?;
    let site = root().join("dist");
    let mut files = Vec::new();
    list_files(&site, ".".into(), &mut files)?;
    files.sort();
    let lines = files.iter().map(|file| Ok(format!("{file} {}\n", sha256(&fs::read(site.join(file))?))));
    write_atomically(
        &site.join("version.txt"),
        sha256(lines.collect::<Result<String>>()?.as_bytes()).as_bytes(),
    )
}

fn trunk(backbone_profile: &str, arguments: &[&str]) -> Result<()> {
    let mut tools = WebTools::with_compiler()?;
    tools.add_bundlers()?;
    backbone::prepare()?;
    face::prepare()?;
    osie::prepare()?;
    features::prepare()?;
    notices::for_the_web()?;
    backbone::build_modules(&tools, backbone_profile)?;
    step("Building the site (about 10 minutes on two cores, the first time)");
    // Trunk refuses the common NO_COLOR=1.
    run(tools.command("trunk")?.args(arguments).env_remove("NO_COLOR"))
}
