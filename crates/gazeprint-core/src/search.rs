//! What a trial of visual search records, beyond its fixations.

use serde::{Deserialize, Serialize};

use crate::Fixation;

/// Everything is `None` in free viewing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Search {
    /// The file name of the target's picture, if it was shown and not named.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target_image: Option<String>,
    /// Where the target is: its left, top, width and height in pixels.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bbox: Option<[f64; 4]>,
    /// Whether the experiment counted the target as found.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target_found: Option<bool>,
    /// The trial was ended after this many saccades.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub saccades_allowed: Option<usize>,
}

impl Search {
    /// The `target_image` of a picture, or of its `part` as a media fragment.
    pub fn name_of(picture: &str, part: Option<[u32; 4]>) -> String {
        part.map_or(picture.into(), |[x, y, width, height]| {
            format!("{picture}#xywh={x},{y},{width},{height}")
        })
    }

    /// Whether a fixation lies in the target's box, widened by `margin` pixels. `None` without a box.
    pub fn is_reached_by(&self, fixations: &[Fixation], margin: f64) -> Option<bool> {
        let [left, top, width, height] = self.bbox?;
        let spans = |from: f64, length: f64, place| (from - margin..=from + length + margin).contains(&place);
        Some(fixations.iter().any(|at| spans(left, width, at.x) && spans(top, height, at.y)))
    }

    /// Whether the experiment ended the trial while the viewer was still searching.
    pub fn was_cut(&self) -> bool {
        self.saccades_allowed.is_some() && self.target_found == Some(false)
    }
}
