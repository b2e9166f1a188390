//! The site's copy of the weights: a safetensors file of rounded layers, whose levels are entropy-coded.

use anyhow::{Context, Result, bail};
use gazeprint_kernels::in_parallel;
use half::bf16;
use miniz_oxide::deflate::core::{
    CompressionStrategy, CompressorOxide, TDEFLFlush, compress_to_output, create_comp_flags_from_zip_params,
};
use miniz_oxide::inflate::decompress_to_vec_zlib_with_limit;
use safetensors::Dtype;
use safetensors::tensor::TensorView;

use crate::architecture::Architecture;
use crate::layers::{Block, Ends, Layer};
use crate::published::{self, CLASS_TOKEN, LAST_NORM, PATCHES};
use crate::rounding::Rounded;
use crate::weights::{Weights, as_halves};

const POSITIONS: &str = "positions";

/// A tensor's name, type, shape and bytes.
type Stored = (String, Dtype, Vec<usize>, Vec<u8>);

/// The published weights or the rounded copy, as layers.
pub struct Source<'a> {
    weights: Weights<'a>,
    sizes: Architecture,
    is_copy: bool,
    rounds: bool,
}

impl<'a> Source<'a> {
    /// With `rounds`, the published weights give just what the copy would.
    pub fn open(file: &'a [u8], sizes: Architecture, rounds: bool) -> Result<Self> {
        let weights = Weights::open(file)?;
        Ok(Self { is_copy: weights.has(&format!("{POSITIONS}.levels")), weights, sizes, rounds })
    }

    pub fn is_rounded(&self) -> bool {
        self.is_copy || self.rounds
    }

    pub fn ends(&self) -> Result<Ends> {
        let Self { weights, sizes, .. } = self;
        if self.is_copy {
            let positions = self.layer(POSITIONS, [1 + sizes.side().pow(2), sizes.width])?;
            return published::ends(weights, sizes, positions);
        }
        let ends = published::ends(weights, sizes, Layer::Exact(published::positions(weights, sizes)?))?;
        Ok(if self.rounds { ends.rounded() } else { ends })
    }

    pub fn block(&self, index: usize) -> Result<Block<Layer>> {
        if self.is_copy {
            return Block::shapes(&self.sizes)
                .try_map(|(name, shape)| self.layer(&in_block(index, name), shape));
        }
        let block = published::block(&self.weights, &self.sizes, index)?;
        match self.rounds {
            true => block.rounded(&self.sizes, index).try_map(|layer| Ok(Layer::Rounded(layer))),
            false => block.try_map(|layer| Ok(Layer::Exact(layer))),
        }
    }

    fn layer(&self, name: &str, [outputs, inputs]: [usize; 2]) -> Result<Layer> {
        let get = |part, count| self.weights.get(&format!("{name}.{part}"), &[count]);
        let (scales, input_scales, bias) =
            (get("scales", outputs)?, get("input_scales", inputs)?, get("bias", outputs)?);
        let count = outputs.saturating_mul(inputs);
        let levels =
            decompress_to_vec_zlib_with_limit(self.weights.view(&format!("{name}.levels"))?.data(), count);
        let levels = levels.ok().filter(|levels| levels.len() == count);
        let levels = levels.with_context(|| format!("the weights are damaged, at {name}"))?;
        Ok(Layer::Rounded(Rounded {
            levels: levels.into_iter().map(u8::cast_signed).collect(),
            scales,
            input_scales,
            bias,
        }))
    }
}

fn in_block(index: usize, layer: &str) -> String {
    format!("blocks.{index}.{layer}")
}

/// From a model's `config.json` and `model.safetensors`. One that is a copy already stays as it is.
pub fn rounded_copy(architecture: &[u8], weights: &[u8]) -> Result<Vec<u8>> {
    let sizes = Architecture::read(architecture)?;
    let source = Source::open(weights, sizes, true)?;
    let Ends { patch_weight, patch_bias, class_token, positions, last_norm: [scale, shift] } =
        source.ends()?;
    let Architecture { width, patch_size, .. } = sizes;
    let halves = [
        (format!("{PATCHES}.weight"), vec![width, 3, patch_size, patch_size], patch_weight),
        (format!("{PATCHES}.bias"), vec![width], patch_bias),
        (CLASS_TOKEN.into(), vec![1, 1, width], class_token),
        (format!("{LAST_NORM}.weight"), vec![width], scale),
        (format!("{LAST_NORM}.bias"), vec![width], shift),
    ];
    let mut tensors =
        Vec::from_iter(halves.map(|(name, shape, values)| (name, Dtype::F16, shape, as_halves(&values))));
    tensors.extend(stored(POSITIONS, positions)?);
    let blocks = in_parallel(0..sizes.blocks, |index| {
        let layers = Block::shapes(&sizes).into_layers().into_iter().zip(source.block(index)?.into_layers());
        layers.map(|((name, _), layer)| stored(&in_block(index, name), layer)).collect::<Result<Vec<_>>>()
    });
    for block in blocks {
        tensors.extend(block?.into_iter().flatten());
    }
    let views = tensors
        .iter()
        .map(|(name, dtype, shape, bytes)| Ok((name, TensorView::new(*dtype, shape.clone(), bytes)?)));
    Ok(safetensors::serialize(views.collect::<Result<Vec<_>>>()?, None)?)
}

fn stored(name: &str, layer: Layer) -> Result<[Stored; 4]> {
    let Layer::Rounded(Rounded { levels, scales, input_scales, bias }) = layer else {
        bail!("{name} is not rounded")
    };
    let part = |part: &str, dtype: Dtype, bytes: Vec<u8>| {
        (format!("{name}.{part}"), dtype, vec![8 * bytes.len() / dtype.bitsize()], bytes)
    };
    let short =
        |values: Vec<f32>| values.into_iter().flat_map(|value| bf16::from_f32(value).to_le_bytes()).collect();
    Ok([
        part("levels", Dtype::U8, huffman_coded(&Vec::from_iter(levels.into_iter().map(i8::cast_unsigned)))),
        part("scales", Dtype::BF16, short(scales)),
        part("input_scales", Dtype::BF16, short(input_scales)),
        part("bias", Dtype::F32, bias.into_iter().flat_map(f32::to_le_bytes).collect()),
    ])
}

/// In zlib's format. Repeats among the levels are chance, and a server's gzip loses by coding them.
fn huffman_coded(bytes: &[u8]) -> Vec<u8> {
    let flags = create_comp_flags_from_zip_params(6, 15, CompressionStrategy::HuffmanOnly as i32);
    let mut coded = Vec::new();
    compress_to_output(&mut CompressorOxide::new(flags), bytes, TDEFLFlush::Finish, |part| {
        coded.extend(part);
        true
    });
    coded
}
