//! Which of the visitor's pictures a profile is made from, and which are missing.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use gazeprint_core::{Problem, Scanpath};
use gazeprint_import::Catalogue;

use crate::remedies::FILES;

const MOST_NAMED: usize = 20;

/// Those of `files` that the scanpaths were recorded on or searched for.
pub fn used_files(scanpaths: &[Scanpath], files: &Catalogue) -> Result<BTreeSet<String>> {
    let mut used = BTreeSet::new();
    for Scanpath { name, search, .. } in scanpaths {
        let target = search.target_image.as_ref().map(|target| files.find(target)).transpose()?.flatten();
        ensure!(
            target != Some(name),
            "{name} and its target have one file name, which a browser cannot tell apart; rename one"
        );
        used.insert(name.clone());
        used.extend(target.map(Into::into));
    }
    Ok(used)
}

/// One message for all of them.
pub fn missing_pictures(names: &BTreeSet<String>) -> Problem {
    let listed = Vec::from_iter(names.iter().take(MOST_NAMED).map(String::as_str)).join(", ");
    Problem::from(match names.len() {
        1 => format!("the picture {listed} is missing; add it with “{FILES}”"),
        count @ ..=MOST_NAMED => format!("{count} pictures are missing: {listed}; add them with “{FILES}”"),
        count => format!("{count} pictures are missing, from {listed} on; add them with “{FILES}”"),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn targets_are_used_unless_they_pass_for_their_picture() {
        let files = Catalogue::new(["key.png", "other.png", "room.png"].map(Into::into));
        let used = |target: Option<&str>| {
            let mut scanpath = Scanpath::new("room.png", "a".into(), Vec::new());
            scanpath.search.target_image = target.map(Into::into);
            used_files(&[scanpath], &files).map(Vec::from_iter)
        };
        assert_eq!(used(None).unwrap(), ["room.png"]);
        assert_eq!(used(Some("targets/KEY.jpg")).unwrap(), ["key.png", "room.png"]);
        assert!(used(Some("targets/room.png")).unwrap_err().to_string().contains("one file name"));
    }
}
