//! What Python gives: files or their bytes, and settings as words.

use std::collections::HashMap;
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::Arc;

use anyhow::{Context, Result};
use gazeprint::engine::{ModelChoice, PictureFile, Pictures, Reading};
use gazeprint::native::{Folder, read_picture_file};
use gazeprint_core::{Picture, Profile, Setup};
use gazeprint_import::{Catalogue, Choice, Options, Placement, Role};
use pollster::block_on;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

#[derive(FromPyObject)]
pub enum Content {
    Bytes(PyBackedBytes),
    Path(PathBuf),
}

/// A picture, with its name.
#[derive(FromPyObject)]
pub struct Named(pub String, pub Content);

impl Named {
    pub fn decode(&self) -> Result<Picture> {
        Picture::decode(&block_on(self.read())?).with_context(|| self.label())
    }
}

impl PictureFile for Named {
    fn label(&self) -> String {
        if let Content::Path(path) = &self.1 { path.display().to_string() } else { self.0.clone() }
    }

    async fn read(&self) -> Result<Vec<u8>> {
        match &self.1 {
            Content::Bytes(bytes) => Ok(bytes.to_vec()),
            Content::Path(path) => read_picture_file(path),
        }
    }
}

#[derive(FromPyObject)]
pub enum GivenImages {
    Folder(PathBuf),
    Each(Vec<Named>),
}

pub enum Images {
    Folder(Folder),
    Each(Catalogue, HashMap<String, Arc<Named>>),
}

impl From<GivenImages> for Images {
    fn from(given: GivenImages) -> Self {
        match given {
            GivenImages::Folder(path) => Self::Folder(Folder::new(path)),
            GivenImages::Each(all) => Self::Each(
                Catalogue::new(all.iter().map(|each| each.0.clone())),
                all.into_iter().map(|each| (each.0.clone(), each.into())).collect(),
            ),
        }
    }
}

impl Images {
    /// The pictures, and those of search targets. Those are beside a folder, or among the others.
    pub fn with_targets(images: GivenImages, targets: Option<GivenImages>) -> [Self; 2] {
        let images = Self::from(images);
        let targets = targets.map(Self::from).unwrap_or_else(|| match &images {
            Self::Folder(folder) => Self::Folder(folder.targets()),
            Self::Each(_, all) => Self::Each(Catalogue::new(all.keys().cloned()), all.clone()),
        });
        [images, targets]
    }
}

pub struct Shared(Arc<Named>);

impl PictureFile for Shared {
    fn label(&self) -> String {
        self.0.label()
    }

    async fn read(&self) -> Result<Vec<u8>> {
        self.0.read().await
    }
}

impl Pictures for Images {
    type File = Shared;

    fn find(&self, name: &str) -> Result<(String, Shared)> {
        let picture = match self {
            Self::Folder(folder) => {
                folder.find(name).map(|(name, path)| Named(name, Content::Path(path)))?.into()
            }
            Self::Each(catalogue, all) => all[catalogue
                .find(name)?
                .with_context(|| format!("the picture {name:?} is not among those given"))?]
            .clone(),
        };
        Ok((picture.0.clone(), Shared(picture)))
    }
}

/// How to read recordings, and what their files do not say. Each is in the words that the command takes.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Settings {
    columns: Vec<(String, String)>,
    words: HashMap<String, String>,
}

impl Settings {
    fn get<T>(&self, name: &'static str, parse: impl Fn(&str) -> Result<T>) -> Result<Option<T>> {
        self.words.get(name).map(|word| parse(word).context(name)).transpose()
    }

    fn is_set(&self, name: &'static str) -> Result<Option<bool>> {
        self.get(name, |word| word.to_lowercase().parse().ok().context("expected True or False"))
    }

    pub fn reading(&self) -> Result<Reading> {
        let columns = self
            .columns
            .iter()
            .map(|(role, title)| Ok((Role::parse(role).context("columns")?, title.clone())));
        let words = |name| {
            self.words.get(name).map(|words| words.trim().to_owned()).filter(|words| !words.is_empty())
        };
        Ok(Reading {
            options: Options {
                columns: columns.collect::<Result<_>>()?,
                stimulus: words("stimulus"),
                onset_message: words("onset_message"),
                offset_message: words("offset_message"),
                units: self.get("units", Choice::parse)?,
                origin: self.get("origin", Choice::parse)?,
                time_unit: self.get("time_unit", Choice::parse)?,
                duration_unit: self.get("duration_unit", Choice::parse)?,
                eye: self.get("eye", Choice::parse)?,
                jitter: self.get("jitter", Options::parse_jitter)?,
            },
            placement: Placement {
                screen: self.get("screen", FromStr::from_str)?,
                fit: self.get("fit", FromStr::from_str)?,
            },
            skips_missing: self.is_set("skip_missing")? == Some(true),
        })
    }

    pub fn setup(&self) -> Result<Setup> {
        Ok(Setup {
            seconds: self.get("seconds", Setup::parse_seconds)?,
            starting_fixation: self.is_set("starting_fixation")?,
            webcam: self.get("webcam", FromStr::from_str)?,
            trusts_tracker: self.is_set("trust_tracker")? == Some(true),
            pointer: false,
        })
    }

    pub fn model(&self) -> ModelChoice {
        ModelChoice::named(self.words.get("model").cloned())
    }
}

pub fn profiles(json: &[String]) -> Result<Vec<Profile>> {
    json.iter().map(|json| Profile::parse(json)).collect()
}
