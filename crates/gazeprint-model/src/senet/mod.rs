//! SE-Net: a picture, a scanpath and a task in, an embedding of the viewer out.

mod config;
mod input;
mod pixel_decoder;

pub use crate::embedding::mean_embedding;
pub use config::{DurationBins, DurationCoding, SeNetConfig};
pub use input::{Example, SeNetInput};
pub use pixel_decoder::PixelDecoderConfig;

use burn::module::Param;
use burn::nn::{Dropout, LayerNorm, Linear};
use burn::prelude::*;
use burn::tensor::activation::relu;

use crate::backbone::resnet::ResNet;
use crate::layers::{Attended, AttentionLayer, Mlp, dropout, learned_vectors, linear, norm, plus_bias};
use crate::random::drop_channels;
use crate::task::Inputs;
use input::Pictures;
use pixel_decoder::PixelDecoder;

impl SeNetConfig {
    /// Free viewing has no visual-task encoder. A pixel decoder's ResNet is blank until
    /// `SeNet::starting_from` or loading fills it.
    pub fn init(&self, inputs: Inputs, seen_viewers: usize, device: &Device) -> SeNet {
        let channels = self.pixel_decoder.as_ref().map_or(inputs.channels, |decoder| decoder.width);
        let width = self.width;
        let layers =
            |count| (0..count).map(|_| AttentionLayer::new(width, self.heads, 0.0, device)).collect();
        SeNet {
            feature_dropout: dropout(self.feature_dropout),
            features: linear(channels, width, device),
            feature_norm: norm(width, device),
            image_kind: learned_vectors(1, width, device),
            fixation_kind: learned_vectors(1, width, device),
            order: learned_vectors(self.max_fixations, width, device),
            task_encoder: (inputs.task > 0 && self.task_layers > 0).then(|| TaskEncoder {
                task: linear(inputs.task, width, device),
                task_kind: learned_vectors(1, width, device),
                layers: layers(self.task_layers),
            }),
            scanpath_encoder: layers(self.scanpath_layers),
            viewer_token: learned_vectors(1, width, device),
            viewer_decoder: layers(self.decoder_layers),
            classifier_input: linear(width, width, device),
            classifier: Mlp::new([width, width, seen_viewers], 0.0, device),
            pixel_decoder: self.pixel_decoder.as_ref().map(|decoder| decoder.init(device)),
        }
    }
}

#[derive(Module, Debug)]
pub struct SeNet {
    feature_dropout: Dropout,
    features: Linear,
    /// Unscaled, the backbone's features dominate the position and duration codes added to them.
    feature_norm: LayerNorm,
    image_kind: Param<Tensor<3>>,
    fixation_kind: Param<Tensor<3>>,
    order: Param<Tensor<3>>,
    task_encoder: Option<TaskEncoder>,
    scanpath_encoder: Vec<AttentionLayer>,
    viewer_token: Param<Tensor<3>>,
    viewer_decoder: Vec<AttentionLayer>,
    classifier_input: Linear,
    classifier: Mlp,
    pixel_decoder: Option<PixelDecoder>,
}

pub struct SeNetOutput {
    /// `[batch, width]`
    pub embedding: Tensor<2>,
    /// `[batch, context cells]`: how much the task attended to each, in the visual-task encoder's last layer.
    pub task_attention: Option<Tensor<2>>,
}

impl SeNet {
    /// Gives its pixel decoder, if it has one, this ResNet, which stays as it is.
    pub fn starting_from(mut self, pretrained: Option<&ResNet>) -> Self {
        if let Some((decoder, resnet)) = self.pixel_decoder.as_mut().zip(pretrained) {
            decoder.resnet = resnet.clone().freeze();
        }
        self
    }

    /// The context's tokens and the fixations', `[batch, _, width]` each.
    fn embed_features(&self, pictures: Pictures) -> [Tensor<3>; 2] {
        let features = match (pictures, &self.pixel_decoder) {
            (Pictures::Features(features), _) => features,
            (Pictures::Projected(products), _) => {
                return products.map(|product| self.feature_norm.forward(plus_bias(&self.features, product)));
            }
            (Pictures::Pixels(pixels, cells), Some(decoder)) => {
                let [coarse, fine] = decoder.forward(pixels);
                let [batch, _, channels] = fine.dims();
                let length = cells.dims()[0] / batch;
                [coarse, fine.flatten::<2>(0, 1).select(0, cells).reshape([batch, length, channels])]
            }
            (Pictures::Pixels(..), None) => {
                unreachable!("one configuration makes both the network and its input")
            }
        };
        features.map(|features| {
            self.feature_norm.forward(self.features.forward(drop_channels(&self.feature_dropout, features)))
        })
    }

    pub fn forward(&self, input: SeNetInput) -> SeNetOutput {
        let [image, fixations] = self.embed_features(input.pictures);
        let [batch, cells, width] = image.dims();
        let device = image.device();
        let image = Tokens {
            values: image + input.image_codes,
            kinds: self.image_kind.val().expand([1, cells, width]),
        };
        let (context, task_weights) = match (&self.task_encoder, input.task) {
            (Some(encoder), Some(task)) => {
                let task = Tokens { values: encoder.task.forward(task), kinds: encoder.task_kind.val() };
                task.join(image).encode(&encoder.layers, None)
            }
            _ => (image, None),
        };

        let fixation_kinds = self.fixation_kind.val() + self.order.val();
        let context_length = context.values.dims()[1];
        let fixations = Tokens { values: fixations + input.fixation_codes, kinds: fixation_kinds.clone() };
        let visible = Tensor::zeros([batch, 1, 1, context_length], &device);
        let padding = Tensor::cat(vec![visible, input.padding.clone()], 3);
        let (encoded, _) = context.join(fixations).encode(&self.scanpath_encoder, Some(padding));
        let fixations = encoded.values.slice_dim(1, context_length..);

        let mut embedding = self.viewer_token.val().expand([batch, 1, width]);
        let keys = fixations.clone() + fixation_kinds;
        for layer in &self.viewer_decoder {
            let parts = [embedding.clone(), keys.clone(), fixations.clone()];
            embedding = layer.forward(embedding, parts, Some(input.padding.clone())).output;
        }
        SeNetOutput {
            embedding: embedding.squeeze_dim(1),
            task_attention: task_weights
                .map(|weights| weights.narrow(2, 0, 1).narrow(3, 1, cells).mean_dim(1).flatten(1, 3)),
        }
    }

    /// `[batch, width]` embeddings to `[batch, seen viewers]` logits. Only training uses it.
    pub fn classify(&self, embedding: Tensor<2>) -> Tensor<2> {
        self.classifier.forward(relu(self.classifier_input.forward(embedding)))
    }
}

/// The visual-task encoder: the task and the picture attend to each other.
#[derive(Module, Debug)]
struct TaskEncoder {
    task: Linear,
    task_kind: Param<Tensor<3>>,
    layers: Vec<AttentionLayer>,
}

struct Tokens {
    /// `[batch, tokens, width]`
    values: Tensor<3>,
    /// `[1, tokens, width]`: each token's type code. It is added to queries and keys, but not to values.
    kinds: Tensor<3>,
}

impl Tokens {
    fn join(self, later: Self) -> Self {
        Self {
            values: Tensor::cat(vec![self.values, later.values], 1),
            kinds: Tensor::cat(vec![self.kinds, later.kinds], 1),
        }
    }

    /// Also returns the last layer's weights, `[batch, heads, tokens, tokens]`.
    fn encode(mut self, layers: &[AttentionLayer], padding: Option<Tensor<4>>) -> (Self, Option<Tensor<4>>) {
        let mut last_weights = None;
        for layer in layers {
            let marked = self.values.clone() + self.kinds.clone();
            let parts = [marked.clone(), marked, self.values.clone()];
            let Attended { output, weights } = layer.forward(self.values, parts, padding.clone());
            self.values = output;
            last_weights = Some(weights);
        }
        (self, last_weights)
    }
}
