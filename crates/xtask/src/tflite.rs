//! The half-precision constants of a TFLite model, which is a FlatBuffer.

use anyhow::{Context, Result};
use flatbuffers::{ForwardsUOffset, Table, Vector, field_index_to_field_offset as field};
use safetensors::Dtype;
use safetensors::tensor::TensorView;

/// Field numbers and the type code, from TFLite's `schema.fbs`.
const MODEL_SUBGRAPHS: u16 = 2;
const MODEL_BUFFERS: u16 = 4;
const SUBGRAPH_TENSORS: u16 = 0;
const TENSOR_SHAPE: u16 = 0;
const TENSOR_TYPE: u16 = 1;
const TENSOR_BUFFER: u16 = 2;
const TENSOR_NAME: u16 = 3;
const BUFFER_DATA: u16 = 0;
const FLOAT16: i8 = 1;

type List<'a, T> = ForwardsUOffset<Vector<'a, T>>;
type Tables<'a> = List<'a, ForwardsUOffset<Table<'a>>>;

/// Names and layouts stay as they are. `model` is not verified, so it must come from a file whose pinned
/// checksum has been checked.
pub fn to_safetensors(model: &[u8]) -> Result<Vec<u8>> {
    Ok(safetensors::serialize(constants(model).context("the TFLite model lacks a field")?, None)?)
}

#[expect(unsafe_code, reason = "`flatbuffers` has no safe accessors for a table without generated code")]
fn constants(file: &[u8]) -> Option<Vec<(&str, TensorView<'_>)>> {
    // SAFETY: the checksum identifies `file` as a valid TFLite model, and each field is read as the type
    // that the schema gives it.
    unsafe {
        let model = flatbuffers::root_unchecked::<Table>(file);
        let buffers = model.get::<Tables>(field(MODEL_BUFFERS), None)?;
        let subgraph = model.get::<Tables>(field(MODEL_SUBGRAPHS), None)?.iter().next()?;
        let tensors = subgraph.get::<Tables>(field(SUBGRAPH_TENSORS), None)?;
        let is_half = |tensor: &Table| tensor.get::<i8>(field(TENSOR_TYPE), None) == Some(FLOAT16);
        let constants = tensors.iter().filter(is_half).map(|tensor| {
            let name = tensor.get::<ForwardsUOffset<&str>>(field(TENSOR_NAME), None)?;
            let shape = tensor.get::<List<i32>>(field(TENSOR_SHAPE), None)?;
            let shape = shape.iter().map(|length| length as usize).collect();
            let buffer = buffers.get(tensor.get::<u32>(field(TENSOR_BUFFER), None)? as usize);
            let data = buffer.get::<List<u8>>(field(BUFFER_DATA), None)?.bytes();
            Some((name, TensorView::new(Dtype::F16, shape, data).ok()?))
        });
        constants.collect()
    }
}
