//! JPEG, PNG and WebP as a viewer sees them: the right way up, and over white where transparent.

use std::io::Cursor;

use crate::{Size, Viewport};
use anyhow::{Context, Result, bail, ensure};
use image::codecs::{jpeg::JpegDecoder, png::PngDecoder, webp::WebPDecoder};
use image::metadata::Orientation;
use image::{DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader, Limits, Rgb, RgbImage};

pub const MAX_PICTURE_BYTES: usize = 200 << 20;
const MAX_PIXELS: u64 = 120_000_000;
const UNREADABLE: &str = "not a whole JPEG, PNG or WebP picture";

pub struct Picture {
    pixels: RgbImage,
}

impl Picture {
    pub fn decode(bytes: &[u8]) -> Result<Self> {
        let (_, orientation) = header(bytes)?;
        ensure!(!is_cut_short_jpeg(bytes), "{UNREADABLE}: the file is cut short");
        let decoder =
            ImageReader::new(Cursor::new(bytes)).with_guessed_format()?.into_decoder().context(UNREADABLE)?;
        let mut image = DynamicImage::from_decoder(decoder).context(UNREADABLE)?;
        image.apply_orientation(orientation);
        let pixels = if image.has_alpha() { over_white(image) } else { image.into_rgb8() };
        Ok(Self { pixels })
    }

    /// The size that `decode` would give, from the header alone.
    pub fn size_of(bytes: &[u8]) -> Result<Size> {
        use Orientation::{Rotate90, Rotate90FlipH, Rotate270, Rotate270FlipH};
        let ((width, height), orientation) = header(bytes)?;
        Ok(match orientation {
            Rotate90 | Rotate270 | Rotate90FlipH | Rotate270FlipH => Size::new(height, width),
            _ => Size::new(width, height),
        })
    }

    pub fn cropped(self, Viewport { top, size }: Viewport) -> Result<Self> {
        ensure!(size.width == self.size().width, "{size} is not as wide as the {} picture", self.size());
        self.part([0, top, size.width, size.height])
    }

    pub fn part(self, [left, top, width, height]: [u32; 4]) -> Result<Self> {
        let whole = self.size();
        let size = Size::new(width, height);
        let fits = |from: u32, length: u32, extent| length > 0 && from.saturating_add(length) <= extent;
        ensure!(
            fits(left, width, whole.width) && fits(top, height, whole.height),
            "{size} from column {left} and row {top} is not a part of the {whole} picture"
        );
        let part = || image::imageops::crop_imm(&self.pixels, left, top, width, height).to_image();
        Ok(if size == whole { self } else { Self { pixels: part() } })
    }

    pub fn size(&self) -> Size {
        Size::new(self.pixels.width(), self.pixels.height())
    }

    pub fn pixels(&self) -> &RgbImage {
        &self.pixels
    }
}

/// The width and height as stored. Naming each decoder keeps the rest of it out of a page that only asks for sizes.
fn header(bytes: &[u8]) -> Result<((u32, u32), Orientation)> {
    ensure!(
        bytes.len() <= MAX_PICTURE_BYTES,
        "the picture is over {} MB; save a smaller copy",
        MAX_PICTURE_BYTES >> 20
    );
    match image::guess_format(bytes).context(UNREADABLE)? {
        ImageFormat::Jpeg => measure(JpegDecoder::new(Cursor::new(bytes))),
        ImageFormat::Png => measure(PngDecoder::with_limits(Cursor::new(bytes), Limits::default())),
        ImageFormat::WebP => measure(WebPDecoder::new(Cursor::new(bytes))),
        other => bail!("{UNREADABLE}: it is {other:?}"),
    }
}

fn measure(decoder: image::ImageResult<impl ImageDecoder>) -> Result<((u32, u32), Orientation)> {
    let limit = format!("the limit is {} megapixels; save a smaller copy", MAX_PIXELS / 1_000_000);
    // A 32-bit browser's decoder refuses a huge picture before it reports the size.
    ensure!(!matches!(decoder, Err(ImageError::Limits(_))), "the picture is too large: {limit}");
    let mut decoder = decoder.context(UNREADABLE)?;
    let (width, height) = decoder.dimensions();
    let pixels = u64::from(width) * u64::from(height);
    ensure!((1..=MAX_PIXELS).contains(&pixels), "the picture is {width}x{height} and {limit}");
    let orientation = decoder.orientation().context(UNREADABLE)?;
    Ok(((width, height), orientation))
}

/// `image` paints the missing part of a JPEG grey and reports no error. Phones put data after the
/// end marker, so a file that ends otherwise is decoded once more to see whether it runs out.
fn is_cut_short_jpeg(bytes: &[u8]) -> bool {
    if !bytes.starts_with(b"\xff\xd8") || bytes.ends_with(b"\xff\xd9") {
        return false;
    }
    let mut decoder = zune_jpeg::JpegDecoder::new(Cursor::new(bytes));
    decoder.set_incremental_mode(true);
    decoder.decode().is_err_and(|error| error.is_recoverable_eof())
}

fn over_white(image: DynamicImage) -> RgbImage {
    let image = image.into_rgba8();
    RgbImage::from_fn(image.width(), image.height(), |x, y| {
        let [red, green, blue, alpha] = image.get_pixel(x, y).0.map(u32::from);
        Rgb([red, green, blue].map(|value| ((value * alpha + 255 * (255 - alpha) + 127) / 255) as u8))
    })
}
