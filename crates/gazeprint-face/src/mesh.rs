//! The face mesh: 468 landmarks from a level crop of one face.

use anyhow::Result;

use crate::detector::MARGIN;
use crate::frame::{Frame, Point, Region, angle_between, crop};
use crate::layers::{Block, Conv, Map, Weights};

const SIDE: usize = 192;
/// Each eye's corners from left to right in the frame, for the eye on the left and then the other.
pub const EYE_CORNERS: [[usize; 2]; 2] = [[33, 133], [362, 263]];

/// In MediaPipe's order: x and y in the frame's pixels, and depth on the same scale.
pub struct Landmarks(pub Vec<[f32; 3]>);

impl Landmarks {
    pub(crate) fn at(&self, index: usize) -> Point {
        [self.0[index][0], self.0[index][1]]
    }

    /// Where to look for this face in the next frame.
    pub(crate) fn region(&self) -> Region {
        let [across, down] = [0, 1].map(|axis| {
            let values = || self.0.iter().map(|point| point[axis]);
            (values().fold(f32::MAX, f32::min), values().fold(f32::MIN, f32::max))
        });
        Region {
            centre: [across, down].map(|(least, most)| (least + most) / 2.0),
            side: MARGIN * (across.1 - across.0).max(down.1 - down.0),
            angle: angle_between(self.at(EYE_CORNERS[0][0]), self.at(EYE_CORNERS[1][1])),
        }
    }
}

enum Layer {
    Conv(Box<Conv>),
    Block(Box<Block>),
}

/// Layers, each with the slopes of the PReLU after it.
type Stack = Vec<(Layer, Vec<f32>)>;

fn forward(stack: &Stack, input: Map) -> Map {
    stack.iter().fold(input, |input, (layer, slopes)| match layer {
        Layer::Conv(conv) => conv.forward(&input).prelu(slopes),
        Layer::Block(block) => block.forward(input).prelu(slopes),
    })
}

pub struct Mesh {
    trunk: Stack,
    landmarks: (Stack, Conv),
    presence: (Stack, Conv),
}

impl Mesh {
    pub fn load(bytes: &[u8]) -> Result<Self> {
        let weights = Weights::read(bytes)?;
        let conv = |number: usize, stride| weights.conv(&format!("conv2d_{number}"), stride);
        let plain =
            |number, stride, slopes| Ok((Layer::Conv(conv(number, stride)?.into()), weights.slopes(slopes)?));
        let block = |depthwise, pointwise, stride, slopes| {
            Ok((Layer::Block(weights.block(depthwise, pointwise, stride)?.into()), weights.slopes(slopes)?))
        };
        let regular = |number: usize| {
            block(number, number + 1, if number.is_multiple_of(3) { 2 } else { 1 }, number + 1)
        };
        let trunk = std::iter::once(plain(1, 2, 1)).chain((1..=14).map(regular));
        let landmarks = (15..=17).map(regular).chain([plain(19, 1, 19), block(18, 20, 1, 20)]);
        Ok(Self {
            trunk: trunk.collect::<Result<_>>()?,
            landmarks: (landmarks.collect::<Result<_>>()?, conv(21, 3)?),
            presence: (vec![block(23, 28, 2, 26)?, plain(29, 1, 27)?, block(24, 30, 1, 28)?], conv(31, 3)?),
        })
    }

    /// `None` if `region` holds no face.
    pub fn fit(&self, frame: &Frame, region: Region) -> Option<Landmarks> {
        let crop = crop(region, SIDE, |place| frame.colour(place).map(|value| value * (1.0 / 255.0)));
        let features = forward(&self.trunk, crop);
        let read = |(stack, last): &(Stack, Conv)| last.forward(&forward(stack, features.clone())).values;
        if read(&self.presence)[0] <= 0.0 {
            return None;
        }
        let values = read(&self.landmarks);
        let place = region.to_frame();
        let points = values.as_chunks::<3>().0.iter().map(|point| {
            let [across, down, depth] = point.map(|pixels| pixels / SIDE as f32);
            let [x, y] = place(across - 0.5, down - 0.5);
            [x, y, depth * region.side]
        });
        Some(Landmarks(points.collect()))
    }
}
