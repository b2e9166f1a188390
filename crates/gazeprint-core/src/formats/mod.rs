//! Gazeprint's own files. Nothing here touches a file system.

mod areas;
mod manifest;
mod profile;
mod report;
mod scanpaths;
mod spreadsheet;
mod table;
mod text;
mod versioned;

pub use areas::{AreaChange, AreaResult, write_areas_json};
pub use manifest::{MAX_MANIFEST_BYTES, MAX_SET_PICTURES, ManifestEntry, read_manifest};
pub use profile::{ModelIdentity, Profile, SupportScanpath};
pub use report::{Report, Strength, TellingFixation, Traits};
pub use scanpaths::{
    MAX_COORDINATE, MAX_SCANPATH_BYTES, MAX_SECONDS, check_length, field, fixation_table, from_record,
    json_records, longest_seconds, record_label, stream_scanpaths, write_scanpaths,
};
pub use spreadsheet::{as_text, unguarded};
pub use table::{Table, rounded};
pub use text::{counted, text, text_reader};
pub use versioned::read_versioned;

use sha2::{Digest, Sha256};

/// The SHA-256 of `bytes`, in hexadecimal.
pub fn sha256(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}
