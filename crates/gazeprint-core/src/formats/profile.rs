//! A viewer's profile: what a model inferred about them, and the scanpaths it inferred it from.

use crate::gaze::Quality;
use crate::{Scanpath, Subject};
use anyhow::{Context, Result, ensure};
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

use crate::formats::Report;
use crate::formats::scanpaths::{Record, from_record, from_records};

const FORMAT: &str = "gazeprint-profile";
/// Version 2 added `tilt`, `report`, `webcam` and `pointer`.
const VERSION: u32 = 2;

/// Which model a profile belongs to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ModelIdentity {
    pub name: String,
    /// The SHA-256 of the model's weights. This alone decides whether a profile fits.
    pub weights_sha256: String,
    /// Where a model that is not built in was found.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub folder: Option<String>,
}

impl std::fmt::Display for ModelIdentity {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {:.8}", self.name, self.weights_sha256)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct SupportScanpath {
    pub scanpath: Scanpath,
    pub picture_sha256: String,
}

#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Profile {
    pub subject: Subject,
    pub model: ModelIdentity,
    /// SE-Net's mean embedding of the support scanpaths.
    pub embedding: Vec<f32>,
    /// The viewer's weights on a history-aware model's tilt features. ISP-SENet has none.
    pub tilt: Vec<f32>,
    /// The recording's quality if it came from a webcam, and `None` if from an eye tracker.
    pub webcam: Option<Quality>,
    /// A pointer stood in for the eye, and was read as a webcam of that quality.
    pub pointer: bool,
    pub report: Option<Report>,
    pub support: Vec<SupportScanpath>,
}

/// The file's layout. `S` is a support record, as read or as written.
#[derive(Serialize, Deserialize)]
struct Stored<S> {
    format: String,
    version: u32,
    subject: Subject,
    model: ModelIdentity,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    webcam: Option<Quality>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pointer: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    report: Option<Report>,
    embedding: Vec<f32>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    tilt: Vec<f32>,
    support: Vec<S>,
}

#[derive(Serialize)]
struct SupportRecord<'a> {
    #[serde(flatten)]
    scanpath: Record<'a>,
    sha256: &'a str,
}

impl Profile {
    pub fn new(
        subject: Subject,
        model: ModelIdentity,
        embedding: Vec<f32>,
        support: Vec<SupportScanpath>,
    ) -> Self {
        Self {
            subject,
            model,
            embedding,
            tilt: Vec::new(),
            webcam: None,
            pointer: false,
            report: None,
            support,
        }
    }

    pub fn rename(&mut self, subject: Subject) {
        self.support.iter_mut().for_each(|support| support.scanpath.subject = subject.clone());
        self.subject = subject;
    }

    /// A larger file among files of gaze is no profile, and need not be read twice to see.
    pub const LARGEST_BYTES: usize = 64 << 20;

    /// Whether `text` says that it is a profile, of any version, even if it is damaged.
    pub fn is_profile(text: &str) -> bool {
        #[derive(Deserialize)]
        struct Header {
            format: String,
        }
        match serde_json::from_str::<Header>(text) {
            Ok(header) => header.format == FORMAT,
            Err(_) => text.trim_start().starts_with('{') && text.contains(&format!("\"{FORMAT}\"")),
        }
    }

    pub fn read(bytes: &[u8]) -> Result<Self> {
        Self::parse(&crate::formats::text(bytes))
    }

    pub fn parse(text: &str) -> Result<Self> {
        Self::from_stored(crate::formats::read_versioned(text, FORMAT, VERSION)?)
    }

    pub fn write(&self) -> Result<String> {
        Ok(serde_json::to_string(self)? + "\n")
    }

    /// Whether it was made from searches for pictured targets.
    pub fn is_of_search(&self) -> bool {
        self.support.iter().any(|support| support.scanpath.search.target_image.is_some())
    }

    fn from_stored(stored: Stored<Value>) -> Result<Self> {
        ensure!(
            stored.embedding.iter().chain(&stored.tilt).all(|value| value.abs() < 1e6),
            "its embedding or tilt is damaged; calibrate again"
        );
        let scanpaths = from_records(&stored.support).context("its support")?;
        let support = scanpaths
            .into_iter()
            .zip(&stored.support)
            .map(|(scanpath, record)| {
                let hash = record["sha256"]
                    .as_str()
                    .with_context(|| format!("its support has no sha256 for {}", scanpath.name))?;
                Ok(SupportScanpath { scanpath, picture_sha256: hash.to_owned() })
            })
            .collect::<Result<_>>()?;
        let Stored { subject, model, embedding, tilt, webcam, pointer, report, .. } = stored;
        Ok(Self { subject, model, embedding, tilt, webcam, pointer, report, support })
    }
}

impl Serialize for Profile {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let support = self.support.iter().map(|support| SupportRecord {
            scanpath: (&support.scanpath).into(),
            sha256: &support.picture_sha256,
        });
        let stored = Stored {
            format: FORMAT.into(),
            version: VERSION,
            subject: self.subject.clone(),
            model: self.model.clone(),
            webcam: self.webcam,
            pointer: self.pointer,
            report: self.report.clone(),
            embedding: self.embedding.clone(),
            tilt: self.tilt.clone(),
            support: support.collect(),
        };
        stored.serialize(serializer)
    }
}

/// For messages within one version of Gazeprint. `Profile::parse` also checks a file's version.
impl<'de> Deserialize<'de> for Profile {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::from_stored(Stored::deserialize(deserializer)?)
            .map_err(|error| D::Error::custom(format!("{error:#}")))
    }
}

impl Serialize for Scanpath {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Record::from(self).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Scanpath {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        from_record(&Value::deserialize(deserializer)?)
            .map_err(|error| D::Error::custom(format!("{error:#}")))
    }
}
