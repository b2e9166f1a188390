//! A camera frame, and rotated crops of it.

use anyhow::{Result, ensure};

use crate::layers::Map;

pub type Point = [f32; 2];

/// Not mirrored. Pixel centres are at whole coordinates.
#[derive(Clone, Copy)]
pub struct Frame<'a> {
    /// Those of `part` only.
    pixels: &'a [[u8; 4]],
    part: Part,
    pub(crate) width: usize,
    pub(crate) height: usize,
}

/// A rectangle of a frame's pixels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Part {
    pub left: usize,
    pub top: usize,
    pub width: usize,
    pub height: usize,
}

impl Part {
    pub fn whole(width: usize, height: usize) -> Self {
        Self { left: 0, top: 0, width, height }
    }

    pub(crate) fn holds(self, other: Self) -> bool {
        self.left <= other.left
            && self.top <= other.top
            && self.left + self.width >= other.left + other.width
            && self.top + self.height >= other.top + other.height
    }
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
        Self::of_part(rgba, Part::whole(width, height), width, height)
    }

    /// `rgba` is only `part` of it.
    pub fn of_part(rgba: &'a [u8], part: Part, width: usize, height: usize) -> Result<Self> {
        let bytes = part.width.checked_mul(part.height).and_then(|pixels| pixels.checked_mul(4));
        let is_frame = part.width >= 2 && part.height >= 2 && bytes == Some(rgba.len());
        ensure!(is_frame, "{} bytes are not a {}x{} RGBA frame", rgba.len(), part.width, part.height);
        Ok(Self { pixels: rgba.as_chunks().0, part, width, height })
    }

    /// What holds `region`, and `margin` of its side all round, as far as the frame goes.
    pub(crate) fn part_around(&self, region: Region, margin: f32) -> Part {
        let reach =
            region.side * (margin + (region.angle.sin().abs() + region.angle.cos().abs()) / 2.0) + 2.0;
        let [(left, width), (top, height)] = [0, 1].map(|axis| {
            let extent = [self.width, self.height][axis];
            let first = ((region.centre[axis] - reach) as usize).min(extent - 2);
            (first, ((region.centre[axis] + reach) as usize).clamp(first + 2, extent) - first)
        });
        Part { left, top, width, height }
    }

    /// Bilinear RGB from 0 to 255. Places outside the frame get the nearest edge's colour.
    #[inline(always)]
    pub(crate) fn colour(&self, [x, y]: Point) -> [f32; 3] {
        /// The three channels are blended at once, in lanes of this many bits.
        const LANE: u32 = 21;
        const STEPS: u64 = 64;
        let Part { left, top, width, height } = self.part;
        let split = |place: f32, first: usize, extent: usize| {
            let steps = ((place - first as f32) * STEPS as f32 + 0.5) as i32;
            let steps = steps.clamp(0, (extent as i32 - 1) * STEPS as i32 - 1) as u32;
            ((steps / STEPS as u32) as usize, u64::from(steps) % STEPS)
        };
        let ((column, across), (row, down)) = (split(x, left, width), split(y, top, height));
        let corner = row * width + column;
        let lanes = |[red, green, blue, _]: [u8; 4]| {
            u64::from(red) | u64::from(green) << LANE | u64::from(blue) << (2 * LANE)
        };
        let along = |pair: &[[u8; 4]]| lanes(pair[0]) * (STEPS - across) + lanes(pair[1]) * across;
        let sums = along(&self.pixels[corner..][..2]) * (STEPS - down)
            + along(&self.pixels[corner + width..][..2]) * down;
        [0, 1, 2].map(|channel| {
            ((sums >> (channel * LANE)) as i32 & ((1 << LANE) - 1)) as f32 * (1.0 / (STEPS * STEPS) as f32)
        })
    }

    pub(crate) fn contains(&self, [x, y]: Point) -> bool {
        (0.0..self.width as f32).contains(&x) && (0.0..self.height as f32).contains(&y)
    }

    /// Equal for repeats of a frame. A live sensor's noise changes it. It is of `part` alone, if the frame has that.
    pub(crate) fn fingerprint(&self, part: Option<Part>) -> u64 {
        let Part { left, top, width, height } =
            part.filter(|&part| self.part.holds(part)).unwrap_or(self.part);
        let rows = self.pixels.chunks(self.part.width).skip(top - self.part.top).take(height);
        let pixels = rows.flat_map(|row| row[left - self.part.left..][..width].iter().step_by(37));
        let pixels = pixels.map(|&pixel| u64::from(u32::from_le_bytes(pixel)));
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
