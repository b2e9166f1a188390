//! SE-Net: a picture, a scanpath and a task in, an embedding of the viewer out.

mod input;

pub use input::{DurationBins, Example, SeNetInput};

use anyhow::Result;
use burn::module::Param;
use burn::nn::{Dropout, LayerNorm, Linear};
use burn::prelude::*;
use burn::tensor::activation::relu;
use serde::{Deserialize, Serialize};

use crate::Grid;
use crate::config::Checks;
use crate::layers::{
    Attended, Attention, Mlp, Residual, drop_channels, dropout, learned_vectors, linear, norm,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SeNetConfig {
    /// The width of every token, and of the embedding.
    pub width: usize,
    pub heads: usize,
    pub task_layers: usize,
    pub scanpath_layers: usize,
    pub decoder_layers: usize,
    /// The picture's features are averaged down to this grid of tokens.
    pub context_grid: Grid,
    /// Later fixations are not read.
    pub max_fixations: usize,
    pub duration_bins: usize,
    /// The share of the backbone's channels dropped in training.
    pub feature_dropout: f64,
}

impl SeNetConfig {
    pub fn check(&self) -> Result<()> {
        let check = Checks("senet");
        check.width(self.width, self.heads)?;
        check.count("task_layers", self.task_layers, 64)?;
        check.count("scanpath_layers", self.scanpath_layers, 64)?;
        check.count("decoder_layers", self.decoder_layers, 64)?;
        check.grid("context_grid", self.context_grid)?;
        check.count("max_fixations", self.max_fixations, 512)?;
        check.count("duration_bins", self.duration_bins, 1000)?;
        check.dropout("feature_dropout", self.feature_dropout)
    }

    /// `task_width` is 0 for free viewing, which has no visual-task encoder.
    pub fn init(&self, channels: usize, task_width: usize, seen_viewers: usize, device: &Device) -> SeNet {
        let width = self.width;
        let layers = |count| {
            let layer = |_| Layer {
                attention: Attention::new(width, self.heads, 0.0, device),
                residual: Residual::new(width, 0.0, device),
            };
            (0..count).map(layer).collect()
        };
        SeNet {
            feature_dropout: dropout(self.feature_dropout),
            features: linear(channels, width, device),
            feature_norm: norm(width, device),
            image_kind: learned_vectors(1, width, device),
            fixation_kind: learned_vectors(1, width, device),
            order: learned_vectors(self.max_fixations, width, device),
            task_encoder: (task_width > 0).then(|| TaskEncoder {
                task: linear(task_width, width, device),
                task_kind: learned_vectors(1, width, device),
                layers: layers(self.task_layers),
            }),
            scanpath_encoder: layers(self.scanpath_layers),
            viewer_token: learned_vectors(1, width, device),
            viewer_decoder: layers(self.decoder_layers),
            classifier_input: linear(width, width, device),
            classifier: Mlp::new([width, width, seen_viewers], 0.0, device),
        }
    }
}

#[derive(Module, Debug)]
pub struct SeNet {
    feature_dropout: Dropout,
    features: Linear,
    /// Unscaled, the backbone's features drown the position and duration codes added to them.
    feature_norm: LayerNorm,
    image_kind: Param<Tensor<3>>,
    fixation_kind: Param<Tensor<3>>,
    order: Param<Tensor<3>>,
    task_encoder: Option<TaskEncoder>,
    scanpath_encoder: Vec<Layer>,
    viewer_token: Param<Tensor<3>>,
    viewer_decoder: Vec<Layer>,
    classifier_input: Linear,
    classifier: Mlp,
}

pub struct SeNetOutput {
    /// `[batch, width]`
    pub embedding: Tensor<2>,
    /// `[batch, fixations]`: how much the last layer weighed each fixation.
    pub fixation_weights: Tensor<2>,
}

impl SeNet {
    pub fn forward(&self, input: SeNetInput) -> SeNetOutput {
        let device = input.image.device();
        let project = |features| {
            self.feature_norm.forward(self.features.forward(drop_channels(&self.feature_dropout, features)))
        };
        let image = project(input.image) + input.image_codes;
        let [batch, cells, width] = image.dims();
        let image = Tokens { values: image, kinds: self.image_kind.val().expand([1, cells, width]) };
        let context = match (&self.task_encoder, input.task) {
            (Some(encoder), Some(task)) => encoder.forward(task, image),
            _ => image,
        };

        let fixation_kinds = self.fixation_kind.val() + self.order.val();
        let context_length = context.values.dims()[1];
        let fixations =
            Tokens { values: project(input.fixations) + input.fixation_codes, kinds: fixation_kinds.clone() };
        let visible = Tensor::zeros([batch, 1, 1, context_length], &device);
        let padding = Tensor::cat(vec![visible, input.padding.clone()], 3);
        let fixations = context
            .join(fixations)
            .encode(&self.scanpath_encoder, Some(padding))
            .values
            .slice_dim(1, context_length..);

        let mut embedding = self.viewer_token.val().expand([batch, 1, width]);
        let mut last_weights = input.padding.clone();
        let keys = fixations.clone() + fixation_kinds;
        for layer in &self.viewer_decoder {
            let Attended { output, weights } = layer.attention.forward(
                embedding.clone(),
                keys.clone(),
                fixations.clone(),
                Some(input.padding.clone()),
            );
            embedding = layer.residual.forward(embedding, output);
            last_weights = weights;
        }
        SeNetOutput {
            embedding: embedding.squeeze_dim(1),
            fixation_weights: last_weights.mean_dim(1).flatten(1, 3),
        }
    }

    /// `[batch, width]` embeddings to `[batch, seen viewers]` logits. Only training uses it.
    pub fn classify(&self, embedding: Tensor<2>) -> Tensor<2> {
        self.classifier.forward(relu(self.classifier_input.forward(embedding)))
    }
}

/// Attention and a residual connection, with no feed-forward part.
#[derive(Module, Debug)]
struct Layer {
    attention: Attention,
    residual: Residual,
}

/// The visual-task encoder: the task and the picture attend to each other.
#[derive(Module, Debug)]
struct TaskEncoder {
    task: Linear,
    task_kind: Param<Tensor<3>>,
    layers: Vec<Layer>,
}

impl TaskEncoder {
    /// `task` is `[batch, 1, task width]`.
    fn forward(&self, task: Tensor<3>, image: Tokens) -> Tokens {
        Tokens { values: self.task.forward(task), kinds: self.task_kind.val() }
            .join(image)
            .encode(&self.layers, None)
    }
}

struct Tokens {
    /// `[batch, tokens, width]`
    values: Tensor<3>,
    /// `[1, tokens, width]`: what each token is. It joins queries and keys, but not values.
    kinds: Tensor<3>,
}

impl Tokens {
    fn join(self, later: Self) -> Self {
        Self {
            values: Tensor::cat(vec![self.values, later.values], 1),
            kinds: Tensor::cat(vec![self.kinds, later.kinds], 1),
        }
    }

    fn encode(mut self, layers: &[Layer], padding: Option<Tensor<4>>) -> Self {
        for layer in layers {
            let marked = self.values.clone() + self.kinds.clone();
            let change =
                layer.attention.forward(marked.clone(), marked, self.values.clone(), padding.clone()).output;
            self.values = layer.residual.forward(self.values, change);
        }
        self
    }
}

/// A viewer's embedding: the mean of their scanpaths'.
pub fn mean_embedding<'a>(embeddings: impl IntoIterator<Item = &'a [f32]>) -> Vec<f32> {
    let (mut sums, mut count) = (Vec::new(), 0.0);
    for embedding in embeddings {
        sums.resize(embedding.len(), 0.0);
        for (sum, &value) in sums.iter_mut().zip(embedding) {
            *sum += f64::from(value);
        }
        count += 1.0;
    }
    sums.into_iter().map(|sum| (sum / count) as f32).collect()
}
