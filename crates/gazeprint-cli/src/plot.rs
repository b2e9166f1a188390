//! A figure as a PNG or SVG file.

use std::io::Cursor;

use anyhow::{Context, Result};
use gazeprint::native::{Format, Output};
use gazeprint_core::draw::Drawing;
use gazeprint_report::Figure;
use image::{ImageFormat, RgbImage};
use resvg::tiny_skia::{IntSize, Pixmap, Transform};
use resvg::usvg;

pub fn plot(output: &Output, figure: &Figure) -> Result<()> {
    if output.format == Format::Svg {
        return output.write_bytes(figure.svg()?.as_bytes());
    }
    let mut bytes = Vec::new();
    rasterise(&figure.drawing(), &figure.backdrop.0)?
        .write_to(&mut Cursor::new(&mut bytes), ImageFormat::Png)?;
    output.write_bytes(&bytes)
}

fn rasterise(drawing: &Drawing, background: &RgbImage) -> Result<RgbImage> {
    let mut fonts = usvg::fontdb::Database::new();
    fonts.load_font_data(dejavu::sans::bold().to_vec());
    let fonts = usvg::FontdbResolver::new(move || fonts);
    let resolvers = usvg::Resolvers { font: &fonts, ..Default::default() };
    let tree = usvg::Tree::from_str(&drawing.svg(), &usvg::Options::default(), &resolvers)?;
    let width = background.width();
    let height = (f64::from(background.height()) * drawing.height() / f64::from(drawing.viewport.size.height))
        .round() as u32;
    let mut opaque =
        Vec::from_iter(background.pixels().flat_map(|pixel| [pixel[0], pixel[1], pixel[2], u8::MAX]));
    opaque.resize(4 * width as usize * height as usize, 0);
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
