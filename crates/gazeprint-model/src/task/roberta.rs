//! RoBERTa (Liu et al., 2019), loaded from the `transformers` layout.

use anyhow::{Context, Result, ensure};
use burn::module::Param;
use burn::nn::{Initializer, LayerNorm, LayerNormConfig, Linear};
use burn::prelude::*;
use burn::tensor::activation::gelu;
use serde::Deserialize;

use crate::layers::{Attention, linear};
use crate::tensors::{fingerprint, indices, load_pretrained, read_back};

/// From the names in the file to the fields below.
const RENAMES: [(&str, &str); 10] = [
    (r"^roberta\.", ""),
    (r"^embeddings\.(\w+)_embeddings\.weight", "$1"),
    (r"^embeddings\.LayerNorm", "norm"),
    (r"^encoder\.layer\.", "blocks."),
    (r"attention\.self\.", "attention."),
    (r"attention\.output\.dense", "attention.output"),
    (r"attention\.output\.LayerNorm", "after_attention"),
    (r"intermediate\.dense", "widen"),
    (r"output\.dense", "narrow"),
    (r"output\.LayerNorm", "after_feed_forward"),
];

#[derive(Deserialize)]
struct Architecture {
    model_type: String,
    hidden_size: usize,
    intermediate_size: usize,
    num_hidden_layers: usize,
    num_attention_heads: usize,
    vocab_size: usize,
    max_position_embeddings: usize,
    pad_token_id: usize,
    layer_norm_eps: f64,
}

#[derive(Module, Debug)]
pub struct Roberta {
    /// `[vocabulary, width]`
    word: Param<Tensor<2>>,
    /// `[positions, width]`
    position: Param<Tensor<2>>,
    /// `[1, width]`
    token_type: Param<Tensor<2>>,
    norm: LayerNorm,
    blocks: Vec<Block>,
    first_position: usize,
}

#[derive(Module, Debug)]
struct Block {
    attention: Attention,
    after_attention: LayerNorm,
    widen: Linear,
    narrow: Linear,
    after_feed_forward: LayerNorm,
}

impl Roberta {
    /// Takes the `config.json` and `model.safetensors` of a `transformers` RoBERTa model.
    pub fn load(architecture: &[u8], weights: Vec<u8>, device: &Device) -> Result<Self> {
        let sizes: Architecture = serde_json::from_slice(architecture)
            .context("its config.json does not describe a RoBERTa model")?;
        ensure!(sizes.model_type == "roberta", "it is a {} model, not RoBERTa", sizes.model_type);
        let Architecture { hidden_size: width, intermediate_size: wide, .. } = sizes;
        ensure!(
            [width, wide, sizes.max_position_embeddings].iter().all(|size| (1..=16_384).contains(size))
                && sizes.num_hidden_layers <= 100
                && sizes.pad_token_id < sizes.max_position_embeddings
                && width.is_multiple_of(sizes.num_attention_heads),
            "its config.json has impossible sizes"
        );
        let norm = || LayerNormConfig::new(width).with_epsilon(sizes.layer_norm_eps).init(device);
        let table = |rows| Initializer::Zeros.init([rows, width], device);
        let block = |_| Block {
            attention: Attention::new(width, sizes.num_attention_heads, 0.0, device),
            after_attention: norm(),
            widen: linear(width, wide, device),
            narrow: linear(wide, width, device),
            after_feed_forward: norm(),
        };
        let mut network = Self {
            word: table(sizes.vocab_size),
            position: table(sizes.max_position_embeddings),
            token_type: table(1),
            norm: norm(),
            blocks: (0..sizes.num_hidden_layers).map(block).collect(),
            first_position: sizes.pad_token_id + 1,
        };
        load_pretrained(&mut network, weights, &RENAMES)?;
        Ok(network)
    }

    /// Tells pretrained networks apart.
    pub async fn fingerprint(&self) -> Result<String> {
        let last = self.blocks.last().map_or(&self.norm, |block| &block.after_feed_forward);
        Ok(fingerprint(
            &read_back(Tensor::cat(vec![self.token_type.val().flatten(0, 1), last.gamma.val()], 0)).await?,
        ))
    }

    /// `[width]`: the mean of the last block's outputs over one text's tokens.
    pub async fn embed(&self, tokens: &[u32]) -> Result<Vec<f32>> {
        let most = self.position.dims()[0] - self.first_position;
        let device = self.word.val().device();
        ensure!(
            (1..=most).contains(&tokens.len()),
            "it is {} tokens long, and the limit is {most}",
            tokens.len()
        );
        let ids = tokens.iter().map(|&token| token as usize);
        ensure!(ids.clone().all(|id| id < self.word.dims()[0]), "the tokenizer is not this network's");
        let placed = self.word.val().select(0, indices(ids, &device))
            + self.position.val().narrow(0, self.first_position, tokens.len())
            + self.token_type.val();
        let mut states = self.norm.forward(placed.unsqueeze::<3>());
        for block in &self.blocks {
            let change =
                block.attention.forward([states.clone(), states.clone(), states.clone()], None).output;
            states = block.after_attention.forward(states + change);
            let change = block.narrow.forward(gelu(block.widen.forward(states.clone())));
            states = block.after_feed_forward.forward(states + change);
        }
        read_back(states.mean_dim(1)).await
    }
}
