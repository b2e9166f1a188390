//! The layers that both networks are made of, under their names in MediaPipe's files.

use anyhow::{Context, Result, ensure};
use gazeprint_kernels::{Packed, vectorised};
use half::f16;
use safetensors::{Dtype, SafeTensors};

/// A square of cells, row by row, with each cell's channels together.
#[derive(Clone)]
pub struct Map {
    pub side: usize,
    pub values: Vec<f32>,
}

pub struct Weights<'a>(SafeTensors<'a>);

impl<'a> Weights<'a> {
    pub fn read(bytes: &'a [u8]) -> Result<Self> {
        Ok(Self(SafeTensors::deserialize(bytes).context("the face model is cut short or damaged")?))
    }

    fn get<const D: usize>(&self, name: &str) -> Result<([usize; D], Vec<f32>)> {
        let stored = self.0.tensor(name).with_context(|| format!("the face model lacks {name}"))?;
        let shape = <[usize; D]>::try_from(stored.shape()).ok();
        let shape = shape.filter(|shape| stored.dtype() == Dtype::F16 && !shape.contains(&0));
        let values = stored.data().as_chunks().0.iter().map(|&bytes| f16::from_le_bytes(bytes).to_f32());
        Ok((shape.with_context(|| format!("the face model's {name} is damaged"))?, values.collect()))
    }

    fn bias(&self, name: &str, outputs: usize) -> Result<Vec<f32>> {
        let (shape, bias) = self.get(&format!("{name}/Bias"))?;
        ensure!(shape == [outputs], "the face model's {name} is damaged");
        Ok(bias)
    }

    pub fn conv(&self, name: &str, stride: usize) -> Result<Conv> {
        let ([outputs, side, _, _], kernel) = self.get(&format!("{name}/Kernel"))?;
        let depth = kernel.len() / outputs;
        Ok(Conv {
            kernel: Packed::new(kernel.chunks(depth), depth),
            bias: self.bias(name, outputs)?,
            side,
            stride,
        })
    }

    /// `[channels]`: the slopes of a PReLU.
    pub fn slopes(&self, number: usize) -> Result<Vec<f32>> {
        Ok(self.get::<3>(&format!("p_re_lu_{number}/Alpha"))?.1)
    }

    pub fn block(&self, depthwise: usize, pointwise: usize, stride: usize) -> Result<Block> {
        let suffix = if depthwise == 0 { String::new() } else { format!("_{depthwise}") };
        let name = format!("depthwise_conv2d{suffix}");
        let (shape @ [.., channels], kernel) = self.get::<4>(&format!("{name}/Kernel"))?;
        ensure!(shape == [1, 3, 3, channels], "the face model's {name} is damaged");
        let pointwise = self.conv(&format!("conv2d_{pointwise}"), 1)?;
        Ok(Block { kernel, bias: self.bias(&name, channels)?, stride, pointwise })
    }
}

impl Map {
    fn channels(&self) -> usize {
        self.values.len() / (self.side * self.side)
    }

    /// TensorFlow's "same" padding, for a side that `stride` divides.
    fn padded(&self, kernel_side: usize, stride: usize) -> Self {
        let (overhang, channels) = (kernel_side.saturating_sub(stride), self.channels());
        let side = self.side + overhang;
        let mut values = vec![0.0; side * side * channels];
        let rows = values.chunks_mut(side * channels).skip(overhang / 2);
        for (padded, row) in rows.zip(self.values.chunks(self.side * channels)) {
            padded[overhang / 2 * channels..][..row.len()].copy_from_slice(row);
        }
        Self { side, values }
    }

    /// The largest of each 2×2 cells.
    fn pooled(&self) -> Self {
        let channels = self.channels();
        let mut values = Vec::with_capacity(self.values.len() / 4);
        for rows in self.values.chunks(2 * self.side * channels) {
            let (upper, lower) = rows.split_at(rows.len() / 2);
            for (upper, lower) in upper.chunks(2 * channels).zip(lower.chunks(2 * channels)) {
                let (left, right) =
                    (upper.iter().zip(lower), upper[channels..].iter().zip(&lower[channels..]));
                values.extend(left.zip(right).map(|((&a, &b), (&c, &d))| larger(larger(a, b), larger(c, d))));
            }
        }
        Self { side: self.side / 2, values }
    }

    pub fn relu(mut self) -> Self {
        self.values.iter_mut().for_each(|value| *value = larger(*value, 0.0));
        self
    }

    pub fn prelu(mut self, slopes: &[f32]) -> Self {
        let slopes = slopes.repeat(self.side);
        for row in self.values.chunks_mut(slopes.len()) {
            for (value, slope) in row.iter_mut().zip(&slopes) {
                let positive = larger(*value, 0.0);
                *value = positive + slope * (*value - positive);
            }
        }
        self
    }
}

/// `f32::max` looks for NaN, and so is not vectorised in wasm.
fn larger(a: f32, b: f32) -> f32 {
    if a < b { b } else { a }
}

pub struct Conv {
    kernel: Packed,
    bias: Vec<f32>,
    side: usize,
    stride: usize,
}

impl Conv {
    pub fn forward(&self, input: &Map) -> Map {
        let side = input.side / self.stride;
        let product = |rows: &[f32]| Map { side, values: self.kernel.apply(rows, &self.bias, |_| {}) };
        if self.side == 1 {
            return product(&input.values);
        }
        let (channels, padded) = (input.channels(), input.padded(self.side, self.stride));
        let mut windows = Vec::with_capacity((side * self.side).pow(2) * channels);
        for cell in 0..side * side {
            let corner = self.stride * (cell / side * padded.side + cell % side);
            for row in 0..self.side {
                windows.extend(
                    &padded.values[(corner + row * padded.side) * channels..][..self.side * channels],
                );
            }
        }
        product(&windows)
    }
}

/// A separable convolution with a shortcut, and no activation.
pub struct Block {
    /// `[3, 3, channels]`
    kernel: Vec<f32>,
    bias: Vec<f32>,
    stride: usize,
    pointwise: Conv,
}

impl Block {
    pub fn forward(&self, input: Map) -> Map {
        let mut output = self.pointwise.forward(&self.depthwise(&input));
        let shortcut = if self.stride == 1 { input } else { input.pooled() };
        // Any further channels of the output have no shortcut.
        let (from, to) = (shortcut.channels(), output.channels());
        let [from, to] = if from == to { [output.values.len(); 2] } else { [from, to] };
        for (output, shortcut) in output.values.chunks_mut(to).zip(shortcut.values.chunks(from)) {
            output.iter_mut().zip(shortcut).for_each(|(output, shortcut)| *output += shortcut);
        }
        output
    }

    /// Weights are repeated along a row, which makes it one flat loop whatever the number of channels.
    fn depthwise(&self, input: &Map) -> Map {
        let (channels, padded) = (self.bias.len(), input.padded(3, self.stride));
        let cells = padded.side - 2;
        let taps = Vec::from_iter(self.kernel.chunks(channels).map(|tap| tap.repeat(cells)));
        let bias = self.bias.repeat(cells);
        let side = input.side / self.stride;
        let mut values = Vec::with_capacity(side * side * channels);
        let mut sums = bias.clone();
        for top in (0..side).map(|row| row * self.stride) {
            sums.copy_from_slice(&bias);
            for (row, taps) in (top..).zip(taps.chunks(3)) {
                let row = &padded.values[row * padded.side * channels..];
                add_three(&mut sums, [0, 1, 2].map(|tap| (&row[tap * channels..], &taps[tap][..])));
            }
            match self.stride {
                1 => values.extend(&sums),
                stride => sums.chunks(channels).step_by(stride).for_each(|cell| values.extend(cell)),
            }
        }
        Map { side, values }
    }
}

fn add_three(sums: &mut [f32], products: [(&[f32], &[f32]); 3]) {
    vectorised(
        #[inline(always)]
        move || {
            let count = sums.len();
            let [(a, b), (c, d), (e, f)] = products;
            let (a, b, c, d, e, f) =
                (&a[..count], &b[..count], &c[..count], &d[..count], &e[..count], &f[..count]);
            for index in 0..count {
                sums[index] += a[index] * b[index] + c[index] * d[index] + e[index] * f[index];
            }
        },
    )
}
