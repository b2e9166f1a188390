//! Scanpaths or a heatmap over their picture, as a PNG or SVG file.

use std::collections::HashSet;
use std::io::Cursor;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use gazeprint_core::draw::{Drawing, Layer};
use gazeprint_core::{Heatmap, Picture, Size};
use image::codecs::jpeg::JpegEncoder;
use image::imageops::{FilterType, resize};
use image::{ImageBuffer, ImageFormat, Luma, Pixel, RgbImage};
use resvg::tiny_skia::{IntSize, Pixmap, Transform};
use resvg::usvg;

/// A plot's longer side, in pixels: enough to read the numbers, and no burden to share.
const SIDES: (f64, f64) = (640.0, 2400.0);

#[derive(Clone, Copy)]
pub enum PlotFormat {
    Png,
    Svg,
}

impl PlotFormat {
    pub fn of(path: &Path) -> Result<Self> {
        match path.extension().map(|extension| extension.to_ascii_lowercase()) {
            Some(extension) if extension == "png" => Ok(Self::Png),
            Some(extension) if extension == "svg" => Ok(Self::Svg),
            _ => bail!("cannot plot to {}; its name must end in .png or .svg", path.display()),
        }
    }

    pub fn plot(self, picture: &Picture, layers: &[Layer]) -> Result<Vec<u8>> {
        self.encode(picture.size(), backdrop(picture), layers)
    }

    /// Colours run from purple to yellow over a grey copy of the picture.
    pub fn heatmap(self, picture: &Picture, map: &Heatmap) -> Result<Vec<u8>> {
        let mut backdrop = backdrop(picture);
        let heat = ImageBuffer::<Luma<f32>, _>::from_vec(map.size.width, map.size.height, map.values.clone())
            .context("the heatmap has no pixels")?;
        let heat = resize(&heat, backdrop.width(), backdrop.height(), FilterType::Triangle);
        for (pixel, &Luma([heat])) in backdrop.pixels_mut().zip(heat.pixels()) {
            let [colour @ .., cover] = map.colour(heat);
            let (grey, cover) = (0.8 * f32::from(pixel.to_luma()[0]), f32::from(cover) / 255.0);
            pixel.0 = colour.map(|channel| (grey + cover * (f32::from(channel) - grey)) as u8);
        }
        self.encode(picture.size(), backdrop, &[])
    }

    fn encode(self, size: Size, backdrop: RgbImage, layers: &[Layer]) -> Result<Vec<u8>> {
        let (mut bytes, drawing) = (Vec::new(), Drawing::new(size.into(), layers));
        match self {
            Self::Png => rasterise(&drawing.svg(), &backdrop)?
                .write_to(&mut Cursor::new(&mut bytes), ImageFormat::Png)?,
            Self::Svg => {
                backdrop.write_with_encoder(JpegEncoder::new_with_quality(&mut bytes, 90))?;
                let url = format!("data:image/jpeg;base64,{}", STANDARD.encode(bytes));
                bytes = Drawing { picture: Some(&url), ..drawing }.svg().into_bytes();
            }
        }
        Ok(bytes)
    }
}

fn backdrop(picture: &Picture) -> RgbImage {
    let (width, height) = picture.pixels().dimensions();
    let longer = f64::from(width.max(height));
    let scaled =
        |side: u32| (f64::from(side) * longer.clamp(SIDES.0, SIDES.1) / longer).round().max(1.0) as u32;
    resize(picture.pixels(), scaled(width), scaled(height), FilterType::CatmullRom)
}

fn rasterise(drawing: &str, backdrop: &RgbImage) -> Result<RgbImage> {
    let mut fonts = usvg::fontdb::Database::new();
    fonts.load_font_data(dejavu::sans::bold().to_vec());
    let fonts = usvg::FontdbResolver::new(move || fonts);
    let resolvers = usvg::Resolvers { font: &fonts, ..Default::default() };
    let tree = usvg::Tree::from_str(drawing, &usvg::Options::default(), &resolvers)?;
    let (width, height) = backdrop.dimensions();
    let opaque = backdrop.pixels().flat_map(|pixel| [pixel[0], pixel[1], pixel[2], u8::MAX]).collect();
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

/// A plot's file and format for each picture.
pub fn plot_files(plot: &Path, images: &[PathBuf]) -> Result<Vec<(PathBuf, PlotFormat)>> {
    let format = PlotFormat::of(plot)?;
    if images.len() == 1 {
        return Ok(vec![(plot.to_owned(), format)]);
    }
    let stem = |path: &Path| path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    let extension = plot.extension().unwrap_or_default().to_string_lossy();
    let mut taken = HashSet::new();
    let file = |image: &PathBuf| {
        let file = plot.with_file_name(format!("{}-{}.{extension}", stem(plot), stem(image)));
        ensure!(
            taken.insert(file.clone()),
            "two pictures would both be plotted to {}; rename one",
            file.display()
        );
        Ok((file, format))
    };
    images.iter().map(file).collect()
}
