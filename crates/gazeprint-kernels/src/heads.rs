//! Sharing attention's heads and queries among the cores.

use std::slice::Chunks;

use crate::threads::in_parallel;

/// The queries that one thread takes at a time: whole strips.
const BLOCK_QUERIES: usize = 192;

/// `prepare` takes a head's keys, values and width, and `attend` some of its queries. Each token's row of those begins
/// with the head's channels.
pub fn by_head<Head: Send + Sync>(
    projected: &[f32],
    [width, heads]: [usize; 2],
    prepare: impl Fn(Chunks<f32>, Chunks<f32>, usize) -> Head + Sync,
    attend: impl Fn(&Head, Chunks<f32>) -> Vec<f32> + Sync,
) -> Vec<f32> {
    let (stride, head_width) = (3 * width, width / heads);
    let heads = in_parallel((0..width).step_by(head_width), |first| {
        let [keys, values] = [1, 2].map(|part| projected[part * width + first..].chunks(stride));
        (first, prepare(keys, values, head_width))
    });
    let mut output = vec![0.0; projected.len() / 3];
    let blocks = output.chunks_mut(BLOCK_QUERIES * width).zip(projected.chunks(BLOCK_QUERIES * stride));
    in_parallel(blocks, |(output, block)| {
        let each = in_parallel(&heads, |(first, head)| attend(head, block[*first..].chunks(stride)));
        for ((first, _), attended) in heads.iter().zip(each) {
            for (row, attended) in output.chunks_mut(width).zip(attended.chunks(head_width)) {
                row[*first..][..head_width].copy_from_slice(attended);
            }
        }
    });
    output
}

/// `[width, tokens]`
pub fn by_channel(rows: Chunks<f32>, width: usize) -> Vec<f32> {
    let tokens = rows.len();
    let mut channels = vec![0.0; width * tokens];
    for (token, row) in rows.enumerate() {
        channels.chunks_exact_mut(tokens).zip(row).for_each(|(channel, &value)| channel[token] = value);
    }
    channels
}
