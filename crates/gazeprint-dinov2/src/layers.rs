//! The network's layers, before they go to a device.

use crate::architecture::Architecture;
use crate::rounding::Rounded;

/// Its norms' scales and shifts, and its layer scales, are folded into its layers.
pub struct Block<Dense> {
    /// To scaled queries, keys and values.
    pub project: Dense,
    pub mix: Dense,
    pub widen: Dense,
    pub narrow: Dense,
}

impl Block<(&str, [usize; 2])> {
    /// Each layer's name, outputs and inputs.
    pub fn shapes(&Architecture { width, mlp_ratio, .. }: &Architecture) -> Self {
        Self {
            project: ("project", [3 * width, width]),
            mix: ("mix", [width, width]),
            widen: ("widen", [mlp_ratio * width, width]),
            narrow: ("narrow", [width, mlp_ratio * width]),
        }
    }
}

impl<Dense> Block<Dense> {
    pub fn into_layers(self) -> [Dense; 4] {
        [self.project, self.mix, self.widen, self.narrow]
    }

    pub fn try_map<Other, Error>(
        self,
        map: impl Fn(Dense) -> Result<Other, Error>,
    ) -> Result<Block<Other>, Error> {
        let [project, mix, widen, narrow] = self.into_layers().map(map);
        Ok(Block { project: project?, mix: mix?, widen: widen?, narrow: narrow? })
    }
}

/// All that comes before the blocks and after them.
pub struct Ends {
    /// `[width, 3 · patch²]`
    pub patch_weight: Vec<f32>,
    pub patch_bias: Vec<f32>,
    pub class_token: Vec<f32>,
    /// `[1 + side², width]`: the class token's position, and those of a square picture's patches.
    pub positions: Layer,
    /// The last norm's scale and shift.
    pub last_norm: [Vec<f32>; 2],
}

pub enum Layer {
    Exact(Affine),
    Rounded(Rounded),
}

impl Layer {
    pub fn into_affine(self) -> Affine {
        match self {
            Self::Exact(affine) => affine,
            Self::Rounded(rounded) => rounded.restored(),
        }
    }
}

/// `weight · input + bias`. Neighbouring scales and shifts fold into it.
pub struct Affine {
    /// `[outputs, inputs]`
    pub weight: Vec<f32>,
    /// `[outputs]`
    pub bias: Vec<f32>,
}

impl Affine {
    pub fn inputs(&self) -> usize {
        self.weight.len() / self.bias.len()
    }

    fn rows(&mut self) -> impl Iterator<Item = (&mut [f32], &mut f32)> {
        let inputs = self.inputs();
        self.weight.chunks_mut(inputs).zip(&mut self.bias)
    }

    /// Folds in a scale and a shift of its input.
    pub fn after(mut self, [scales, shifts]: &[Vec<f32>; 2]) -> Self {
        for (row, bias) in self.rows() {
            *bias += row.iter().zip(shifts).map(|(weight, shift)| weight * shift).sum::<f32>();
            row.iter_mut().zip(scales).for_each(|(weight, scale)| *weight *= scale);
        }
        self
    }

    /// Folds in a scale of each output.
    pub fn scaled(mut self, scales: impl IntoIterator<Item = f32>) -> Self {
        for ((row, bias), scale) in self.rows().zip(scales) {
            row.iter_mut().chain([bias]).for_each(|value| *value *= scale);
        }
        self
    }

    /// Its outputs, then `later`'s.
    pub fn join(mut self, later: Self) -> Self {
        self.weight.extend(later.weight);
        self.bias.extend(later.bias);
        self
    }
}
