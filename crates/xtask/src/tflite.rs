//! The half-precision constants of a TFLite model, which is a FlatBuffer.

use anyhow::{Context, Result};
use safetensors::Dtype;
use safetensors::tensor::TensorView;

/// Field numbers and the type code, from TFLite's `schema.fbs`.
const MODEL_SUBGRAPHS: usize = 2;
const MODEL_BUFFERS: usize = 4;
const SUBGRAPH_TENSORS: usize = 0;
const TENSOR_SHAPE: usize = 0;
const TENSOR_TYPE: usize = 1;
const TENSOR_BUFFER: usize = 2;
const TENSOR_NAME: usize = 3;
const BUFFER_DATA: usize = 0;
const FLOAT16: u8 = 1;

/// Names and layouts stay as they are.
pub fn to_safetensors(model: &[u8]) -> Result<Vec<u8>> {
    Ok(safetensors::serialize(constants(model).context("the TFLite model is damaged")?, None)?)
}

fn constants(file: &[u8]) -> Option<Vec<(&str, TensorView<'_>)>> {
    let model = Place { file, at: 0 }.follow()?;
    let buffers = model.tables(MODEL_BUFFERS)?;
    let tensors = model.tables(MODEL_SUBGRAPHS)?.first()?.tables(SUBGRAPH_TENSORS)?;
    let is_half = |tensor: &Place| tensor.field(TENSOR_TYPE).and_then(Place::bytes) == Some([FLOAT16]);
    let constants = tensors.into_iter().filter(is_half).map(|tensor| {
        let shape = tensor.items(TENSOR_SHAPE)?.map(Place::number).collect::<Option<_>>()?;
        let data = buffers.get(tensor.field(TENSOR_BUFFER)?.number()?)?.byte_vector(BUFFER_DATA)?;
        Some((
            str::from_utf8(tensor.byte_vector(TENSOR_NAME)?).ok()?,
            TensorView::new(Dtype::F16, shape, data).ok()?,
        ))
    });
    constants.collect()
}

#[derive(Clone, Copy)]
struct Place<'a> {
    file: &'a [u8],
    at: usize,
}

impl<'a> Place<'a> {
    fn plus(self, bytes: usize) -> Self {
        Self { at: self.at + bytes, ..self }
    }

    fn bytes<const N: usize>(self) -> Option<[u8; N]> {
        self.file.get(self.at..)?.first_chunk().copied()
    }

    fn number(self) -> Option<usize> {
        Some(u32::from_le_bytes(self.bytes()?) as usize)
    }

    fn follow(self) -> Option<Self> {
        Some(self.plus(self.number()?))
    }

    /// A table starts with the way back to a list of its fields' offsets, after two lengths.
    fn field(self, number: usize) -> Option<Self> {
        let list =
            Self { at: self.at.checked_add_signed(-(i32::from_le_bytes(self.bytes()?) as isize))?, ..self };
        let entry = |index: usize| Some(usize::from(u16::from_le_bytes(list.plus(2 * index).bytes()?)));
        let offset = if 2 * (number + 2) < entry(0)? { entry(number + 2)? } else { 0 };
        (offset > 0).then(|| self.plus(offset))
    }

    /// Of a vector whose items take four bytes each.
    fn items(self, field: usize) -> Option<impl Iterator<Item = Self>> {
        let vector = self.field(field)?.follow()?;
        Some((1..=vector.number()?).map(move |index| vector.plus(4 * index)))
    }

    fn tables(self, field: usize) -> Option<Vec<Self>> {
        self.items(field)?.map(Self::follow).collect()
    }

    fn byte_vector(self, field: usize) -> Option<&'a [u8]> {
        let vector = self.field(field)?.follow()?;
        self.file.get(vector.at + 4..)?.get(..vector.number()?)
    }
}
