//! What a viewer searches for, and how that reaches the networks.

mod gain;
mod roberta;
mod template_matching;

pub(crate) use gain::TargetGain;
pub use roberta::Roberta;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::OnceLock;

use anyhow::{Context, Result, bail, ensure};
use gazeprint_core::{Grid, Problem, Remedy};
use serde::{Deserialize, Serialize};

use crate::embedding::mean_embedding;
use crate::features::Features;

/// What a viewer is asked to find.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Target {
    /// Free viewing.
    #[default]
    Nothing,
    Named(String),
    /// Any text, as `Roberta::embed` gave it.
    Embedded(Vec<f32>),
    /// Its picture's, on a small square grid.
    Pictured(Features),
}

impl From<Option<&str>> for Target {
    fn from(name: Option<&str>) -> Self {
        name.map_or(Self::Nothing, |name| Self::Named(name.into()))
    }
}

/// The targets that a model takes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Tasks {
    /// Only these, each with a learned vector. There are none in free viewing.
    Named(Vec<String>),
    Text(TextTasks),
    /// Pictures, of which the backbone gives `channels` in `layers` equal parts.
    Pictured {
        layers: usize,
        channels: usize,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TextTasks {
    /// A RoBERTa model's name on the Hugging Face hub, or its folder.
    pub encoder: String,
    pub encoder_fingerprint: String,
    /// The embeddings of the targets in training, which therefore need no encoder.
    pub known: BTreeMap<String, Vec<f32>>,
}

/// A picture as the networks take it.
#[derive(Clone)]
pub struct StimulusFeatures<'a> {
    /// The backbone's channels, then any maps of where a pictured target matches.
    pub features: Cow<'a, Features>,
    /// Empty in free viewing.
    pub task: Vec<f32>,
    /// The features have been through the networks' first layers, apart from their biases.
    pub(crate) is_projected: bool,
    context: OnceLock<Vec<f32>>,
}

impl StimulusFeatures<'_> {
    pub fn into_owned(self) -> StimulusFeatures<'static> {
        let Self { features, task, is_projected, context } = self;
        StimulusFeatures { features: Cow::Owned(features.into_owned()), task, is_projected, context }
    }

    /// With `Projection::values` in place of the backbone's channels.
    pub(crate) fn projected(self, values: Vec<f32>) -> Self {
        Self { features: Cow::Owned(self.features.with_values(values)), is_projected: true, ..self }
    }

    /// `Features::pooled`, cached. A stimulus belongs to one model, and so to one `grid`.
    pub(crate) fn context(&self, grid: Grid) -> &[f32] {
        self.context.get_or_init(|| self.features.pooled(grid))
    }
}

/// The sizes of a `StimulusFeatures`.
#[derive(Clone, Copy, Debug)]
pub struct Inputs {
    /// Including the maps.
    pub channels: usize,
    pub maps: usize,
    pub task: usize,
    pub is_text: bool,
}

impl Tasks {
    pub const FREE_VIEWING: Self = Self::Named(Vec::new());

    pub fn is_search(&self) -> bool {
        *self != Self::FREE_VIEWING
    }

    /// `channels` are the backbone's.
    pub fn inputs(&self, channels: usize) -> Inputs {
        let (maps, task) = match self {
            Self::Named(names) => (0, names.len()),
            Self::Text(text) => (0, text.width()),
            Self::Pictured { layers, channels } => (template_matching::MAPS_PER_LAYER * layers, *channels),
        };
        Inputs { channels: channels + maps, maps, task, is_text: matches!(self, Self::Text(_)) }
    }

    pub(crate) fn check(&self, backbone_channels: usize) -> Result<()> {
        let is_consistent = match self {
            Self::Named(_) => true,
            Self::Text(text) => {
                text.width() > 0 && text.known.values().all(|known| known.len() == text.width())
            }
            &Self::Pictured { layers, channels } => {
                channels == backbone_channels && channels.is_multiple_of(layers)
            }
        };
        ensure!(is_consistent, "its tasks are damaged");
        Ok(())
    }

    pub fn stimulus<'a>(&self, features: &'a Features, target: &Target) -> Result<StimulusFeatures<'a>> {
        let task = self.vector(target)?;
        let mut features = Cow::Borrowed(features);
        if let (Self::Pictured { layers, .. }, Target::Pictured(target)) = (self, target) {
            let maps = template_matching::maps(&features, target, *layers);
            let values = (0..features.grid.cells()).flat_map(|cell| {
                features.cell(cell).iter().copied().chain(maps.iter().map(move |map| map[cell]))
            });
            features = Cow::Owned(features.with_values(values.collect()));
        }
        Ok(StimulusFeatures { features, task, is_projected: false, context: OnceLock::new() })
    }

    /// The task as the networks' first layers take it, or why the model cannot take this target.
    pub fn vector(&self, target: &Target) -> Result<Vec<f32>> {
        let described = match target {
            Target::Named(name) => format!("the search target {name:?}"),
            Target::Pictured(_) => "a pictured target".into(),
            _ => "a text target".into(),
        };
        let cause = match (self, target) {
            (_, Target::Nothing) if !self.is_search() => return Ok(Vec::new()),
            _ if !self.is_search() => {
                format!("the model was trained on free viewing and cannot take {described}")
            }
            (Self::Named(names), Target::Named(name)) if names.contains(name) => {
                return Ok(names.iter().map(|known| f32::from(known == name)).collect());
            }
            (Self::Named(names), _) => {
                format!("the model needs one of these search targets: {}", names.join(", "))
            }
            (Self::Text(text), Target::Named(name)) => return text.standardised(text.known_embedding(name)?),
            (Self::Text(text), Target::Embedded(embedding)) => return text.standardised(embedding),
            (Self::Text(_), _) => {
                "the model predicts search for a named thing, and needs a text target".into()
            }
            (Self::Pictured { .. }, Target::Pictured(features)) => {
                return Ok(features.pooled(Grid { columns: 1, rows: 1 }));
            }
            (Self::Pictured { .. }, Target::Nothing) => {
                "the model predicts search, and needs a picture of the target".into()
            }
            (Self::Pictured { .. }, _) => {
                "the model was trained on pictured targets and cannot take a text target".into()
            }
        };
        let targets = matches!(self, Self::Pictured { .. }).then_some(Remedy::Targets);
        bail!(Problem::new(cause, targets.into_iter().chain([Remedy::Model])))
    }
}

impl TextTasks {
    fn width(&self) -> usize {
        self.known.values().next().map_or(0, Vec::len)
    }

    fn known_embedding(&self, name: &str) -> Result<&[f32]> {
        let known = self.known.get(name).with_context(|| {
            let names = Vec::from_iter(self.known.keys().cloned()).join(", ");
            let cause =
                format!("without its text encoder, the model needs one of these search targets: {names}");
            Problem::new(cause, [Remedy::TextEncoder])
        });
        Ok(known?)
    }

    /// RoBERTa gives all short texts nearly the same vector, so only the difference from the known ones' mean is kept.
    fn standardised(&self, embedding: &[f32]) -> Result<Vec<f32>> {
        ensure!(
            embedding.len() == self.width(),
            Problem::new(
                "the text encoder is not the one that the model was trained with",
                [Remedy::TextEncoder]
            )
        );
        let mean = mean_embedding(self.known.values().map(Vec::as_slice));
        let centred: Vec<_> = embedding.iter().zip(mean).map(|(value, mean)| value - mean).collect();
        let size = (centred.iter().map(|value| value * value).sum::<f32>() / centred.len() as f32).sqrt();
        Ok(centred.into_iter().map(|value| value / (size + 1e-6)).collect())
    }
}
