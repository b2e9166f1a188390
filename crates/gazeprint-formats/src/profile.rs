//! A viewer's profile: what a model inferred about them, and the scanpaths it inferred it from.

use anyhow::{Context, Result, ensure};
use gazeprint_core::{Scanpath, Subject};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::scanpaths::{Record, from_records};

const FORMAT: &str = "gazeprint-profile";
const VERSION: u32 = 1;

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
    pub support: Vec<SupportScanpath>,
}

/// The file's layout. `S` is a support record, as read or as written.
#[derive(Serialize, Deserialize)]
struct Stored<S> {
    format: String,
    version: u32,
    subject: Subject,
    model: ModelIdentity,
    embedding: Vec<f32>,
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
        Self { subject, model, embedding, support }
    }

    /// Whether `bytes` say that they are a profile, of any version.
    pub fn is_profile(bytes: &[u8]) -> bool {
        #[derive(Deserialize)]
        struct Header {
            format: String,
        }
        serde_json::from_str::<Header>(&crate::text(bytes)).is_ok_and(|header| header.format == FORMAT)
    }

    pub fn read(bytes: &[u8]) -> Result<Self> {
        let stored: Stored<Value> = crate::read_versioned(bytes, FORMAT, VERSION)?;
        ensure!(
            stored.embedding.iter().all(|value| value.is_finite()),
            "its embedding is damaged; calibrate again"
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
        Ok(Self::new(stored.subject, stored.model, stored.embedding, support))
    }

    pub fn write(&self) -> Result<String> {
        let support = self.support.iter().map(|support| SupportRecord {
            scanpath: (&support.scanpath).into(),
            sha256: &support.picture_sha256,
        });
        let stored = Stored {
            format: FORMAT.into(),
            version: VERSION,
            subject: self.subject.clone(),
            model: self.model.clone(),
            embedding: self.embedding.clone(),
            support: support.collect(),
        };
        Ok(serde_json::to_string(&stored)? + "\n")
    }
}
