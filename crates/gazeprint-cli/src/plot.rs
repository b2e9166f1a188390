//! Scanpaths or a heatmap over their picture, as a PNG or SVG file.

use std::io::Cursor;
use std::path::Path;

use anyhow::{Context, Result};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use gazeprint_core::draw::{Drawing, Layer};
use gazeprint_core::{Heatmap, Picture, Size};
use image::codecs::jpeg::JpegEncoder;
use image::imageops::{FilterType, resize};
use image::{ImageBuffer, ImageFormat, Luma, Pixel, RgbImage};
use resvg::tiny_skia::{IntSize, Pixmap, Transform};
use resvg::usvg;

use crate::output::{Format, Output};

/// A plot's longer side, in pixels: enough to read the numbers, and no burden to share.
const SIDES: (f64, f64) = (640.0, 2400.0);

/// A file to draw into.
pub struct Plot(pub Output);

impl Plot {
    /// One for each of the pictures called `names`. Several give FILE-PICTURE.png each.
    pub fn for_each(file: &Path, names: &[String]) -> Result<Vec<Self>> {
        let ending = file
            .extension()
            .with_context(|| format!("the name {} must end in .png or .svg", file.display()))?;
        let stem = |path: &Path| path.with_extension("").to_string_lossy().into_owned();
        let of_picture = |name: &String| match names.len() {
            1 => file.to_owned(),
            _ => format!("{}-{}.{}", stem(file), stem(name.as_ref()).replace('/', "-"), ending.display())
                .into(),
        };
        names.iter().map(|name| Output::new(Some(&of_picture(name)), Format::PLOTS).map(Self)).collect()
    }

    pub fn scanpaths(&self, picture: &Picture, layers: &[Layer]) -> Result<()> {
        self.write(picture.size(), background(picture), layers)
    }

    /// Colours run from purple to yellow over a grey copy of the picture.
    pub fn heatmap(&self, picture: &Picture, map: &Heatmap) -> Result<()> {
        let mut background = background(picture);
        let heat = ImageBuffer::<Luma<f32>, _>::from_vec(map.size.width, map.size.height, map.values.clone())
            .context("the heatmap has no pixels")?;
        let heat = resize(&heat, background.width(), background.height(), FilterType::Triangle);
        for (pixel, &Luma([heat])) in background.pixels_mut().zip(heat.pixels()) {
            let [colour @ .., cover] = map.colour(heat);
            let grey = 0.8 * f32::from(pixel.to_luma()[0]);
            let cover = f32::from(cover) / 255.0;
            pixel.0 = colour.map(|channel| (grey + cover * (f32::from(channel) - grey)) as u8);
        }
        self.write(picture.size(), background, &[])
    }

    fn write(&self, size: Size, background: RgbImage, layers: &[Layer]) -> Result<()> {
        let mut bytes = Vec::new();
        let drawing = Drawing::new(size.into(), layers);
        match self.0.format {
            Format::Png => rasterise(&drawing.svg(), &background)?
                .write_to(&mut Cursor::new(&mut bytes), ImageFormat::Png)?,
            _ => {
                background.write_with_encoder(JpegEncoder::new_with_quality(&mut bytes, 90))?;
                let url = format!("data:image/jpeg;base64,{}", STANDARD.encode(bytes));
                bytes = Drawing { picture: Some(&url), ..drawing }.svg().into_bytes();
            }
        }
        self.0.write_bytes(&bytes)
    }
}

fn background(picture: &Picture) -> RgbImage {
    let (width, height) = picture.pixels().dimensions();
    let longer = f64::from(width.max(height));
    let scaled =
        |side: u32| (f64::from(side) * longer.clamp(SIDES.0, SIDES.1) / longer).round().max(1.0) as u32;
    resize(picture.pixels(), scaled(width), scaled(height), FilterType::CatmullRom)
}

fn rasterise(drawing: &str, background: &RgbImage) -> Result<RgbImage> {
    let mut fonts = usvg::fontdb::Database::new();
    fonts.load_font_data(dejavu::sans::bold().to_vec());
    let fonts = usvg::FontdbResolver::new(move || fonts);
    let resolvers = usvg::Resolvers { font: &fonts, ..Default::default() };
    let tree = usvg::Tree::from_str(drawing, &usvg::Options::default(), &resolvers)?;
    let (width, height) = background.dimensions();
    let opaque = background.pixels().flat_map(|pixel| [pixel[0], pixel[1], pixel[2], u8::MAX]).collect();
    let mut canvas = IntSize::from_wh(width, height)
        .and_then(|size| Pixmap::from_vec(opaque, size))
        .context("the plot has no pixels")?;
    let scale =
        Transform::from_scale(width as f32 / tree.size().width(), height as f32 / tree.size().height());
    resvg::render(&tree, scale, &mut canvas.as_mut());
    let pixels =
        canvas.pixels().iter().flat_map(|pixel| [pixel.red(), pixel.green(), pixel.blue()]).collect();
    RgbImage::from_vec(width, height, pixels).context("the plot has no pixels")
}
