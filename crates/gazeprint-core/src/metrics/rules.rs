//! The paper scores OSIE and the COCO data sets in slightly different ways.

use std::str::FromStr;

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use crate::{Fixation, Scanpath, Viewing};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Rules {
    #[default]
    Osie,
    /// COCO-Search18's and COCO-FreeView's.
    Coco,
}

impl Rules {
    /// The width and height that scanpaths are scaled to.
    pub(super) fn frame(self) -> [f64; 2] {
        match self {
            Self::Osie => [512.0, 384.0],
            Self::Coco => [512.0, 320.0],
        }
    }

    /// The fixations that are compared. COCO's include the starting one.
    pub fn scored(self, path: &Scanpath) -> Vec<Fixation> {
        let ms = path.start_ms.unwrap_or(1000.0 * Viewing::LATENCY_SECONDS);
        let start = path.start.filter(|_| self == Self::Coco).map(|[x, y]| Fixation { x, y, ms });
        start.into_iter().chain(path.fixations.iter().copied()).collect()
    }
}

impl FromStr for Rules {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.trim().to_lowercase().as_str() {
            "osie" => Ok(Self::Osie),
            "coco" | "coco-search18" | "coco-freeview" => Ok(Self::Coco),
            _ => bail!("expected osie, coco-search18 or coco-freeview"),
        }
    }
}
