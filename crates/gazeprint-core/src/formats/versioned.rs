//! JSON files that state their format and version.

use anyhow::{Context, Result, anyhow, ensure};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::error::Category;

/// Reads JSON whose `format` and `version` fields say that it is `format`, no newer than `newest`.
pub fn read_versioned<T: DeserializeOwned>(text: &str, format: &str, newest: u32) -> Result<T> {
    #[derive(Deserialize)]
    struct Header {
        format: String,
        version: u32,
    }

    let header: Header = serde_json::from_str(text).map_err(|error| match error.classify() {
        Category::Eof => anyhow!("not a whole {format} file: it is empty or cut short"),
        Category::Data => anyhow!("not a {format} file: it does not state its format and version"),
        _ => anyhow!("not a whole {format} file: it is not JSON from line {} on", error.line()),
    })?;
    ensure!(header.format == format, "expected a {format} file, found {:?}", header.format);
    ensure!(
        (1..=newest).contains(&header.version),
        "this is version {} of the {format} format and this Gazeprint reads up to {newest}; update Gazeprint",
        header.version
    );
    serde_json::from_str(text).with_context(|| format!("a damaged {format} file"))
}
