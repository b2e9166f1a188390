//! The jobs that end in files for other people: a study, and a comparison of designs.

use gazeprint_core::{Area, AreaResult, Problem, Profile, Setup, Subject};
use gazeprint_import::{Placement, Study};
use serde::{Deserialize, Serialize};

use crate::{Backend, PictureUrl, PictureUrls, TargetUrl};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StudyRequest {
    pub study: Study,
    pub placement: Placement,
    pub setup: Setup,
    /// With those of any targets.
    pub pictures: PictureUrls,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Studied {
    pub profiles: Vec<Profile>,
    pub headlines: Vec<String>,
    /// Why each viewer who has no profile has none.
    pub failures: Vec<Problem>,
    pub report: String,
    /// `viewers.csv`
    pub viewers: String,
    /// All the files of `gazeprint study`.
    #[serde(with = "serde_bytes")]
    pub zip: Vec<u8>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DesignsRequest {
    pub designs: Vec<(PictureUrl, Vec<Area>)>,
    /// With none, and no population, there is only the average viewer.
    pub profiles: Vec<Profile>,
    /// An empty one is drawn from the prior.
    pub population: Option<Vec<Profile>>,
    pub target: Option<TargetUrl>,
    pub seconds: Option<f64>,
    pub has_report: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Compared {
    pub backend: Backend,
    pub results: Vec<AreaResult>,
    /// Each subject of the results, with what people call them.
    pub viewers: Vec<(Subject, String)>,
    pub report: Option<String>,
}
