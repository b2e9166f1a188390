//! A picture at the size of a figure, with any map's colours on it.

use std::ops::RangeInclusive;

use anyhow::{Context, Result};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use gazeprint_core::{Heatmap, Picture};
use image::codecs::jpeg::JpegEncoder;
use image::imageops::{FilterType, resize};
use image::{ImageBuffer, Luma, RgbImage};

pub struct Backdrop(pub RgbImage);

impl Backdrop {
    /// A plot's longer side, in pixels: enough to read the numbers, and no burden to share.
    pub const PLOT: RangeInclusive<f64> = 640.0..=2400.0;

    /// Its longer side is brought within `sides`.
    pub fn of(picture: &Picture, sides: RangeInclusive<f64>) -> Self {
        let [width, height] = picture.size().sides();
        let scale = width.max(height).clamp(*sides.start(), *sides.end()) / width.max(height);
        let [width, height] = [width, height].map(|side| (side * scale).round().max(1.0) as u32);
        Self(resize(picture.pixels(), width, height, FilterType::CatmullRom))
    }

    pub fn under(mut self, map: &Heatmap) -> Result<Self> {
        let heat = ImageBuffer::<Luma<f32>, _>::from_vec(map.size.width, map.size.height, map.values.clone())
            .context("the heatmap has no pixels")?;
        let heat = resize(&heat, self.0.width(), self.0.height(), FilterType::Triangle);
        for (pixel, &Luma([heat])) in self.0.pixels_mut().zip(heat.pixels()) {
            let colour = map.scale.colour(heat).map(f32::from);
            for (channel, over) in pixel.0.iter_mut().zip(colour) {
                *channel = (f32::from(*channel) + colour[3] / 255.0 * (over - f32::from(*channel))) as u8;
            }
        }
        Ok(self)
    }

    /// A JPEG, with none of the picture's metadata.
    pub fn url(&self) -> Result<String> {
        self.jpeg(90)
    }

    /// A coarser one, for a report that has hundreds.
    pub fn thumbnail_url(picture: &Picture, longer_side: f64) -> Result<String> {
        Self::of(picture, 1.0..=longer_side).jpeg(70)
    }

    fn jpeg(&self, quality: u8) -> Result<String> {
        let mut bytes = Vec::new();
        JpegEncoder::new_with_quality(&mut bytes, quality).encode_image(&self.0)?;
        Ok(format!("data:image/jpeg;base64,{}", STANDARD.encode(bytes)))
    }
}
