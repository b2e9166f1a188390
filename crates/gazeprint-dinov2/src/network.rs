//! The network, whatever it computes in.
#![expect(async_fn_in_trait, reason = "each future is awaited on the thread that made it")]

use anyhow::Result;
use gazeprint_kernels::{add_scaled, in_parallel, standardise};

use crate::architecture::Architecture;
use crate::failure::finite;
use crate::layers::{Affine, Block, Ends, Layer};
use crate::positions::stretched;
use crate::rounded_copy::Source;

/// How the layers compute.
pub trait Arithmetic: Sync {
    type Dense: Send;
    /// `[1 + cells, width]`, the class token first.
    type Tokens: Clone;

    fn dense(&self, layer: Layer) -> Result<Self::Dense>;
    /// `layer(patches) + positions`
    fn embed(
        &self,
        layer: &Self::Dense,
        patches: Vec<f32>,
        positions: Vec<f32>,
        sizes: &Architecture,
    ) -> Self::Tokens;
    fn run(&self, block: &Block<Self::Dense>, tokens: Self::Tokens, sizes: &Architecture) -> Self::Tokens;
    /// `[1 + cells, outputs, width]`
    async fn read(&self, outputs: Vec<Self::Tokens>, sizes: &Architecture) -> Result<Vec<f32>>;
}

pub struct Patches {
    /// `[rows, columns, 3, patch, patch]`
    pub pixels: Vec<f32>,
    /// Its columns and rows.
    pub grid: [usize; 2],
}

pub struct Encoding<A: Arithmetic> {
    layers: Vec<usize>,
    tokens: A::Tokens,
    blocks_done: usize,
    /// After each of the layers so far.
    outputs: Vec<A::Tokens>,
}

pub struct Dinov2<A: Arithmetic> {
    pub sizes: Architecture,
    pub is_rounded: bool,
    /// For the fingerprint: two small tensors, one from each end of the network.
    pub samples: Vec<f32>,
    arithmetic: A,
    patches: A::Dense,
    /// `[width]`: added to a zero patch's projection, it gives the class token.
    class: Vec<f32>,
    /// `[side², width]`
    positions: Vec<f32>,
    blocks: Vec<Block<A::Dense>>,
    last_norm: [Vec<f32>; 2],
}

impl<A: Arithmetic> Dinov2<A> {
    /// Loads the first `depth` blocks of the published weights or of `rounded_copy`'s. With `rounds`, the two are the same.
    pub fn load(
        sizes: Architecture,
        weights: &[u8],
        depth: usize,
        rounds: bool,
        arithmetic: A,
    ) -> Result<Self> {
        sizes.check_depth(depth)?;
        let source = Source::open(weights, sizes, rounds)?;
        let Ends { patch_weight, patch_bias, class_token, positions, last_norm } = source.ends()?;
        let mut class = positions.into_affine().weight;
        let positions = class.split_off(sizes.width);
        add_scaled(&mut class, 1.0, &class_token);
        add_scaled(&mut class, -1.0, &patch_bias);
        let blocks =
            in_parallel(0..depth, |index| source.block(index)?.try_map(|layer| arithmetic.dense(layer)));
        Ok(Self {
            sizes,
            is_rounded: source.is_rounded(),
            samples: [&class_token[..], &last_norm[0]].concat(),
            patches: arithmetic.dense(Layer::Exact(Affine { weight: patch_weight, bias: patch_bias }))?,
            class,
            positions,
            blocks: blocks.into_iter().collect::<Result<_>>()?,
            last_norm,
            arithmetic,
        })
    }

    pub fn depth(&self) -> usize {
        self.blocks.len()
    }

    /// `start`, every `step` and `finish`. `progress` hears the share that is done, and may fail in order to cancel.
    pub async fn encode(
        &self,
        patches: Patches,
        layers: &[usize],
        progress: impl AsyncFn(f64) -> Result<()>,
    ) -> Result<Vec<f32>> {
        let mut encoding = self.start(patches, layers.into());
        while let Some(share) = self.step(&mut encoding) {
            progress(share).await?;
        }
        self.finish(encoding).await
    }

    /// `layers` are rising numbers of loaded blocks, from 1.
    pub fn start(&self, Patches { pixels, grid }: Patches, layers: Vec<usize>) -> Encoding<A> {
        let sizes = &self.sizes;
        let pixels = [vec![0.0; 3 * sizes.patch_size.pow(2)], pixels].concat();
        let positions = [&self.class[..], &stretched(&self.positions, sizes.side(), grid)].concat();
        let tokens = self.arithmetic.embed(&self.patches, pixels, positions, sizes);
        Encoding { layers, tokens, blocks_done: 0, outputs: Vec::new() }
    }

    /// Runs one block, or on a GPU queues it. Returns the share done, or `None` when none is left.
    pub fn step(&self, Encoding { layers, tokens, blocks_done, outputs }: &mut Encoding<A>) -> Option<f64> {
        let depth = layers.last().filter(|&depth| depth > blocks_done)?;
        *tokens = self.arithmetic.run(&self.blocks[*blocks_done], tokens.clone(), &self.sizes);
        *blocks_done += 1;
        outputs.extend(layers.contains(blocks_done).then(|| tokens.clone()));
        Some(*blocks_done as f64 / *depth as f64)
    }

    /// `[cells, layers, width]`: the normalised tokens after each of the layers.
    pub async fn finish(&self, mut encoding: Encoding<A>) -> Result<Vec<f32>> {
        while self.step(&mut encoding).is_some() {}
        let sizes = &self.sizes;
        let mut features = self
            .arithmetic
            .read(encoding.outputs, sizes)
            .await?
            .split_off(encoding.layers.len() * sizes.width);
        standardise(&mut features, sizes.width, sizes.epsilon);
        let [scales, shifts] = &self.last_norm;
        for token in features.chunks_mut(sizes.width) {
            token
                .iter_mut()
                .zip(scales)
                .zip(shifts)
                .for_each(|((value, scale), shift)| *value = *value * scale + shift);
        }
        finite(features)
    }
}
