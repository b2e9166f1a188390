//! BlazeFace, for faces within about two metres.

use anyhow::Result;

use crate::frame::{Frame, Region, angle_between, crop};
use crate::layers::{Block, Conv, Weights};

const SIDE: usize = 128;
const BLOCKS: usize = 16;
const HALVING_BLOCKS: [usize; 3] = [2, 5, 11];
/// The first head reads the output of this many blocks.
const FINE_BLOCKS: usize = 11;
/// Boxes that overlap the best one by more than this are the same face.
const SAME_FACE_IOU: f32 = 0.3;
/// The mesh expects the face in the middle two thirds of its crop.
pub const MARGIN: f32 = 1.5;

/// In the input's pixels: the centre, the width and height, and the two eyes.
type FaceBox = [f32; 8];

struct Head {
    scores: Conv,
    boxes: Conv,
}

pub struct Detector {
    stem: Conv,
    blocks: Vec<Block>,
    heads: [Head; 2],
}

impl Detector {
    pub fn load(bytes: &[u8]) -> Result<Self> {
        let weights = Weights::read(bytes)?;
        let block =
            |index| weights.block(index, index + 1, if HALVING_BLOCKS.contains(&index) { 2 } else { 1 });
        let head = |stride: usize| {
            let conv = |part| weights.conv(&format!("{part}_{stride}"), 1);
            anyhow::Ok(Head { scores: conv("classificator")?, boxes: conv("regressor")? })
        };
        Ok(Self {
            stem: weights.conv("conv2d", 2)?,
            blocks: (0..BLOCKS).map(block).collect::<Result<_>>()?,
            heads: [head(8)?, head(16)?],
        })
    }

    /// A crop for each face, the most probable first.
    pub fn faces(&self, frame: &Frame) -> Vec<Region> {
        let (width, height) = (frame.width as f32, frame.height as f32);
        let whole = Region { centre: [width / 2.0, height / 2.0], side: width.max(height), angle: 0.0 };
        let colour = |place| match frame.contains(place) {
            true => frame.colour(place).map(|value| value / 127.5 - 1.0),
            false => [-1.0; 3],
        };
        let mut features = self.stem.forward(&crop(whole, SIDE, colour)).relu();
        let mut found = Vec::new();
        let (fine, coarse) = self.blocks.split_at(FINE_BLOCKS);
        for (blocks, head) in [fine, coarse].into_iter().zip(&self.heads) {
            features = blocks.iter().fold(features, |features, block| block.forward(features).relu());
            let [scores, boxes] = [&head.scores, &head.boxes].map(|conv| conv.forward(&features).values);
            found.extend(candidates(&scores, &boxes, features.side));
        }
        let place = whole.to_frame();
        let scale = SIDE as f32;
        let region = |[x, y, width, height, x1, y1, x2, y2]: FaceBox| Region {
            centre: place(x / scale - 0.5, y / scale - 0.5),
            side: MARGIN * width.max(height) * whole.side / scale,
            angle: angle_between([x1, y1], [x2, y2]),
        };
        merge(found).into_iter().map(region).collect()
    }
}

/// The boxes that are likelier than not, with their probabilities. Each cell of a `side`² grid has several.
fn candidates(logits: &[f32], boxes: &[f32], side: usize) -> Vec<(f32, FaceBox)> {
    let per_cell = logits.len() / (side * side);
    let stride = (SIDE / side) as f32;
    let all = logits.iter().zip(boxes.as_chunks::<16>().0).enumerate();
    let likely = all.filter(|(_, (logit, _))| **logit > 0.0).map(|(index, (logit, offsets))| {
        let [x, y] =
            [index / per_cell % side, index / per_cell / side].map(|cell| (cell as f32 + 0.5) * stride);
        let anchor = [x, y, 0.0, 0.0, x, y, x, y];
        (1.0 / (1.0 + (-logit).exp()), std::array::from_fn(|part| anchor[part] + offsets[part]))
    });
    likely.collect()
}

/// The weighted mean of each face's boxes.
fn merge(mut found: Vec<(f32, FaceBox)>) -> Vec<FaceBox> {
    found.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut faces = Vec::new();
    while let Some(best) = found.pop() {
        let same = found.extract_if(.., |(_, other)| iou(&best.1, other) > SAME_FACE_IOU);
        let same: Vec<_> = same.chain([best]).collect();
        let total: f32 = same.iter().map(|(probability, _)| probability).sum();
        faces.push(std::array::from_fn(|part| {
            same.iter().map(|(probability, face)| probability * face[part]).sum::<f32>() / total
        }));
    }
    faces
}

/// Intersection over union.
fn iou(a: &FaceBox, b: &FaceBox) -> f32 {
    let shared = |axis: usize| {
        let edge = |face: &FaceBox, sign: f32| face[axis] + sign * face[axis + 2] / 2.0;
        (edge(a, 1.0).min(edge(b, 1.0)) - edge(a, -1.0).max(edge(b, -1.0))).max(0.0)
    };
    let shared = shared(0) * shared(1);
    shared / (a[2] * a[3] + b[2] * b[3] - shared)
}
