//! The result of face tracking on one frame.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Observation {
    /// The same pixels as the frame before.
    RepeatedFrame,
    NoFace,
    SeveralFaces,
    Face(Face),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Face {
    pub head: Head,
    /// The distance between an eye's corners, in the frame's pixels.
    pub eye_width: f32,
    /// The distance between an eye's lids, in eye widths.
    pub openness: f32,
    /// The mean grey level around the eyes, from 0 to 1.
    pub brightness: f32,
    /// The darkest part of the eyes, across and down from their middle, in patch widths.
    pub pupil: [f32; 2],
    /// A grey patch of each eye, at zero mean and unit variance.
    pub eyes: Vec<f32>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Head {
    /// Its centre, in shares of the frame's width and height.
    pub place: [f32; 2],
    /// Its width, in shares of the frame's shorter side.
    pub size: f32,
    /// Yaw, pitch and roll, in radians.
    pub angles: [f32; 3],
}

impl Head {
    pub(crate) fn values(self) -> [f32; 6] {
        let Self { place: [x, y], size, angles: [yaw, pitch, roll] } = self;
        [x, y, size.ln(), yaw, pitch, roll]
    }
}
