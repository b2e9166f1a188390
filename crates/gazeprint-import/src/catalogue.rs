//! Finding the picture that a file means, among the available ones.

use std::collections::HashMap;

use anyhow::{Result, bail};

use crate::strings::composed;

const READABLE: [&str; 14] =
    ["jpg", "jpeg", "jpe", "jfif", "png", "webp", "bmp", "gif", "tif", "tiff", "pbm", "pgm", "ppm", "pnm"];
/// A converted copy with the same stem stands in for one of these. Without one, reading it says why it fails.
const OTHERS: [&str; 8] = ["heic", "heif", "avif", "jxl", "jp2", "psd", "tga", "exr"];

fn stem_if_one_of<'a>(name: &'a str, endings: &[&str]) -> Option<&'a str> {
    let (stem, ending) = name.rsplit_once('.')?;
    endings.iter().any(|known| known.eq_ignore_ascii_case(ending)).then_some(stem)
}

/// Whether its ending is that of a format that can be read.
pub fn is_picture(name: &str) -> bool {
    stem_if_one_of(name, &READABLE).is_some()
}

/// The same for any format.
pub fn names_a_picture(text: &str) -> bool {
    is_picture(text) || stem_if_one_of(text, &OTHERS).is_some()
}

/// The part after the last `../`.
pub(crate) fn without_parent_steps(path: &str) -> &str {
    path.rsplit_once("../").or_else(|| path.rsplit_once("..\\")).map_or(path, |(_, rest)| rest)
}

fn comparable(name: &str) -> String {
    composed(name).to_lowercase().replace('\\', "/")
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

    /// The pictures that fit `name` best. Letter case, accents' encoding, folders and the ending may differ.
    pub fn matches(&self, name: &str) -> Vec<&str> {
        let path = comparable(name);
        let keys =
            || suffixes(&path).flat_map(|tail| [tail, stem(tail)]).filter_map(|key| self.files.get(key));
        let best = |is_wanted: fn(&str) -> bool| {
            let mut each = keys()
                .map(|files| Vec::from_iter(files.iter().map(String::as_str).filter(|file| is_wanted(file))));
            each.find(|files| !files.is_empty())
        };
        let files = best(|file| stem_if_one_of(file, &OTHERS).is_none())
            .or_else(|| best(|_| true))
            .unwrap_or_default();
        files.iter().find(|file| **file == name).map_or(files.clone(), |&file| vec![file])
    }

    /// It is an error if several fit.
    pub fn find(&self, name: &str) -> Result<Option<&str>> {
        match self.matches(name)[..] {
            [first, second, ..] => {
                bail!("the picture {name:?} could be {first} or {second}; remove or rename one")
            }
            ref files => Ok(files.first().copied()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_converted_copy_stands_in_for_a_picture_that_cannot_be_read() {
        let catalogue = Catalogue::new(["a.HEIC", "a.jpg", "b.heic", "c.bmp", "c.png"].map(Into::into));
        for (name, file) in [("a.HEIC", "a.jpg"), ("a", "a.jpg"), ("b.png", "b.heic"), ("C.BMP", "c.bmp")] {
            assert_eq!(catalogue.find(name).unwrap(), Some(file));
        }
        assert!(catalogue.find("c").is_err());
    }
}
