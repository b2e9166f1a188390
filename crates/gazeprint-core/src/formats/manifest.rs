//! The manifest of a picture set: its folder's pictures, in the order in which they are shown.

use std::collections::HashSet;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

pub const MAX_MANIFEST_BYTES: usize = 1 << 20;
/// The site holds a whole set in memory.
pub const MAX_SET_PICTURES: usize = 100;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ManifestEntry {
    pub file: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub credit: Option<String>,
    /// With `sha256`, where the site's build finds a picture that the folder lacks.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sha256: Option<String>,
}

pub fn read_manifest(text: &str) -> Result<Vec<ManifestEntry>> {
    ensure!(text.len() <= MAX_MANIFEST_BYTES, "it is over the limit of {} MB", MAX_MANIFEST_BYTES >> 20);
    let entries: Vec<ManifestEntry> = serde_json::from_str(text)
        .context(r#"expected a list of pictures, such as [{"file": "beach.jpg"}]"#)?;
    let count = entries.len();
    ensure!(
        (1..=MAX_SET_PICTURES).contains(&count),
        "it lists {count} pictures, not 1 to {MAX_SET_PICTURES}"
    );
    let mut files = HashSet::new();
    for ManifestEntry { file, .. } in &entries {
        ensure!(
            !file.split(['/', '\\']).any(|part| matches!(part, "" | "..")),
            "{file:?} is not a file in its folder"
        );
        ensure!(files.insert(file), "it lists {file} twice");
    }
    Ok(entries)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_enough_and_faults_are_named() {
        let entries = read_manifest(r#"[{"file": "a/b.jpg", "note": 1}]"#).unwrap();
        assert_eq!(entries, [ManifestEntry { file: "a/b.jpg".into(), ..Default::default() }]);
        for (manifest, cause) in [
            ("[]", "0 pictures"),
            (r#"[{"name": "a.jpg"}]"#, "missing field `file`"),
            (r#"[{"file": "../a.jpg"}]"#, "not a file in its folder"),
            (r#"[{"file": "https://example.org/a.jpg"}]"#, "not a file in its folder"),
            (r#"[{"file": "a.jpg"}, {"file": "a.jpg"}]"#, "twice"),
        ] {
            let message = format!("{:#}", read_manifest(manifest).unwrap_err());
            assert!(message.contains(cause), "{message}");
        }
    }
}
