//! A camera frame, and rotated crops of it.

use anyhow::{Result, ensure};

use crate::layers::Map;

pub type Point = [f32; 2];

/// Not mirrored. Pixel centres are at whole coordinates.
#[derive(Clone, Copy)]
pub struct Frame<'a> {
    pixels: &'a [[u8; 4]],
    pub(crate) width: usize,
    pub(crate) height: usize,
}

/// A square of a frame, rotated clockwise by `angle` radians.
#[derive(Clone, Copy)]
pub(crate) struct Region {
    pub centre: Point,
    pub side: f32,
    pub angle: f32,
}

pub(crate) fn angle_between(from: Point, to: Point) -> f32 {
    (to[1] - from[1]).atan2(to[0] - from[0])
}

pub(crate) fn distance(a: Point, b: Point) -> f32 {
    (a[0] - b[0]).hypot(a[1] - b[1])
}

impl Region {
    /// From shares of its side, counted from its centre, to the frame's pixels.
    pub fn to_frame(self) -> impl Fn(f32, f32) -> Point {
        let (sine, cosine) = self.angle.sin_cos();
        let [x, y] = self.centre;
        let sine = self.side * sine;
        let cosine = self.side * cosine;
        move |across, down| [x + across * cosine - down * sine, y + across * sine + down * cosine]
    }
}

impl<'a> Frame<'a> {
    pub fn new(rgba: &'a [u8], width: usize, height: usize) -> Result<Self> {
        let bytes = width.checked_mul(height).and_then(|pixels| pixels.checked_mul(4));
        let is_frame = width >= 2 && height >= 2 && bytes == Some(rgba.len());
        ensure!(is_frame, "{} bytes are not a {width}x{height} RGBA frame", rgba.len());
        Ok(Self { pixels: rgba.as_chunks().0, width, height })
    }

    /// Bilinear RGB from 0 to 255. Places outside the frame get the nearest edge's colour.
    #[inline]
    pub(crate) fn colour(&self, [x, y]: Point) -> [f32; 3] {
        let split = |place: f32, extent: usize| {
            let place = place.clamp(0.0, (extent - 1) as f32);
            let cell = (place as usize).min(extent - 2);
            (cell, place - cell as f32)
        };
        let ((column, across), (row, down)) = (split(x, self.width), split(y, self.height));
        let corner = row * self.width + column;
        let (upper, lower) = (&self.pixels[corner..corner + 2], &self.pixels[corner + self.width..][..2]);
        let blend = |from: f32, to: f32, share: f32| from + share * (to - from);
        std::array::from_fn(|channel| {
            let along = |pair: &[[u8; 4]]| blend(pair[0][channel].into(), pair[1][channel].into(), across);
            blend(along(upper), along(lower), down)
        })
    }

    pub(crate) fn contains(&self, [x, y]: Point) -> bool {
        (0.0..self.width as f32).contains(&x) && (0.0..self.height as f32).contains(&y)
    }

    /// Equal for repeats of a frame. A live sensor's noise changes it.
    pub(crate) fn fingerprint(&self) -> u64 {
        let pixels = self.pixels.iter().step_by(37).map(|&pixel| u64::from(u32::from_le_bytes(pixel)));
        pixels.fold(0, |hash, pixel| hash.wrapping_mul(31).wrapping_add(pixel))
    }
}

/// What `colour` gives across `region`.
pub(crate) fn crop(region: Region, side: usize, colour: impl Fn(Point) -> [f32; 3]) -> Map {
    let place = region.to_frame();
    let shares = Vec::from_iter((0..side).map(|index| index as f32 / side as f32 - 0.5));
    let mut cells = Vec::with_capacity(side * side);
    for &down in &shares {
        cells.extend(shares.iter().map(|&across| colour(place(across, down))));
    }
    Map { side, values: cells.into_flattened() }
}
