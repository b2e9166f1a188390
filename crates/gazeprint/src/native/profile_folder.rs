//! Folders of profiles.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use gazeprint_core::{MAX_SCANPATH_BYTES, Profile};
use gazeprint_report::study::Findings;

use super::output::{Format, Output, is_same_viewer};
use super::pictures::expanded;
use super::recordings::read_profile;
use crate::engine::Support;

/// A folder stands for the profiles in it, in the order of their viewers.
pub fn read_profiles(paths: &[PathBuf]) -> Result<Vec<Profile>> {
    let mut all = Vec::new();
    for path in paths.chunks(1) {
        let first = all.len();
        for file in expanded(path, "profile", |name| name.to_lowercase().ends_with(".json"))? {
            let profile = Profile::read(&gazeprint_files::read(&file, MAX_SCANPATH_BYTES)?);
            all.push(profile.with_context(|| {
                format!("{} is no profile that `gazeprint calibrate` made", file.display())
            })?);
        }
        all[first..].sort_by_cached_key(|profile| profile.subject.order());
    }
    Ok(all)
}

/// One for each viewer, under a name that is no other viewer's in any letter case.
pub fn profile_outputs(folder: &Path, viewers: &[Support]) -> Result<Vec<Output>> {
    let mut taken = HashSet::new();
    let output_of = |Support { subject, scanpaths, .. }: &Support| {
        let mut names = subject.file_names("json");
        let name = loop {
            let name = names.next().unwrap_or_default();
            let is_free = read_profile(&folder.join(&name))?
                .is_none_or(|old| is_same_viewer(&old, subject, scanpaths.iter()));
            if is_free && taken.insert(name.to_lowercase()) {
                break name;
            }
        };
        let output = Output::new(Some(&folder.join(name)), &[Format::Json])?;
        output.check_for_profile(subject, scanpaths.iter()).map(|_| output)
    };
    viewers.iter().map(output_of).collect()
}

/// The files of `gazeprint study`, checked before the work starts.
pub struct StudyFolder {
    /// One for each viewer.
    pub profiles: Vec<Output>,
    files: Vec<Output>,
}

impl StudyFolder {
    pub fn new(folder: &Path, viewers: &[Support]) -> Result<Self> {
        let file = |name| Output::new(Some(&folder.join(name)), &[Format::Csv, Format::Html]);
        let files = Findings::FILES.map(file).into_iter().collect::<Result<Vec<_>>>()?;
        files.iter().try_for_each(Output::check)?;
        Ok(Self { profiles: profile_outputs(&folder.join(Findings::PROFILES), viewers)?, files })
    }

    pub fn write(&self, findings: &Findings) -> Result<()> {
        self.files
            .iter()
            .zip(findings.files()?)
            .try_for_each(|(file, text)| file.write_bytes(text.as_bytes()))
    }
}
