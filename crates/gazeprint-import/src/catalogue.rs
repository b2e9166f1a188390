//! Finding the picture that a file means, among the available ones.

use std::collections::HashMap;

use anyhow::{Result, bail};

const READABLE: [&str; 4] = ["jpg", "jpeg", "png", "webp"];
/// Formats that an export may name. A converted copy with the same stem is used.
const OTHERS: [&str; 4] = ["bmp", "gif", "tif", "tiff"];

fn stem_if_one_of<'a>(name: &'a str, endings: &[&str]) -> Option<&'a str> {
    let (stem, ending) = name.rsplit_once('.')?;
    endings.iter().any(|known| known.eq_ignore_ascii_case(ending)).then_some(stem)
}

/// By its ending: JPEG, PNG or WebP.
pub fn is_picture(name: &str) -> bool {
    stem_if_one_of(name, &READABLE).is_some()
}

pub(crate) fn names_a_picture(text: &str) -> bool {
    is_picture(text) || stem_if_one_of(text, &OTHERS).is_some()
}

/// The part after the last `../`.
pub(crate) fn without_parent_steps(path: &str) -> &str {
    path.rsplit_once("../").or_else(|| path.rsplit_once("..\\")).map_or(path, |(_, rest)| rest)
}

/// In lower case and Unicode's NFD, since macOS stores accents decomposed and other systems do not.
fn comparable(name: &str) -> String {
    let name = name.to_lowercase().replace('\\', "/");
    // Using the browser's normalisation keeps Unicode's tables out of the page.
    #[cfg(target_family = "wasm")]
    return js_sys::JsString::from(name).normalize("NFD").into();
    #[cfg(not(target_family = "wasm"))]
    unicode_normalization::UnicodeNormalization::nfd(name.chars()).collect()
}

fn stem(name: &str) -> &str {
    stem_if_one_of(name, &READABLE).or_else(|| stem_if_one_of(name, &OTHERS)).unwrap_or(name)
}

/// The whole path, and then with one folder fewer at a time.
fn suffixes(path: &str) -> impl Iterator<Item = &str> {
    std::iter::once(path).chain(path.match_indices('/').map(|(index, _)| &path[index + 1..]))
}

#[derive(Default)]
pub struct Catalogue {
    /// By each suffix of their path, with and without its ending.
    files: HashMap<String, Vec<String>>,
}

impl Catalogue {
    pub fn new(files: impl IntoIterator<Item = String>) -> Self {
        let mut catalogue = Self::default();
        for file in files {
            for tail in suffixes(&comparable(&file)) {
                let keys = [Some(tail), Some(stem(tail)).filter(|stem| *stem != tail)];
                keys.into_iter()
                    .flatten()
                    .for_each(|key| catalogue.files.entry(key.into()).or_default().push(file.clone()));
            }
        }
        catalogue
    }

    /// Letter case, folders and the ending may differ, as long as only one picture fits.
    pub fn find(&self, name: &str) -> Result<Option<&str>> {
        let path = comparable(name);
        let found =
            suffixes(&path).find_map(|tail| self.files.get(tail).or_else(|| self.files.get(stem(tail))));
        let Some(files) = found else { return Ok(None) };
        match (&files[..], files.iter().find(|file| *file == name)) {
            (_, Some(file)) | ([file], _) => Ok(Some(file)),
            _ => bail!("the picture {name:?} could be {} or {}; remove or rename one", files[0], files[1]),
        }
    }
}
