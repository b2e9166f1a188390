//! Pictures as a viewer sees them: the right way up, and over white where transparent.

use std::io::Cursor;

use crate::{Size, Viewport};
use anyhow::{Context, Result, anyhow, bail, ensure};
use image::codecs::jpeg::JpegDecoder;
use image::metadata::Orientation;
use image::{DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader, Rgb, RgbImage};

pub const MAX_PICTURE_BYTES: usize = 200 << 20;
const MAX_PIXELS: u64 = 120_000_000;
/// A page must be able to show what it is given, and every decoder adds to its download.
const UNREADABLE: &str = match cfg!(target_family = "wasm") {
    true => "not a whole JPEG, PNG or WebP picture",
    false => "not a whole JPEG, PNG, WebP, BMP, GIF, TIFF or PNM picture",
};

pub struct Picture {
    pixels: RgbImage,
}

impl Picture {
    pub fn decode(bytes: &[u8]) -> Result<Self> {
        let (stored, orientation) = header(bytes)?;
        ensure!(!is_cut_short_jpeg(bytes), "{UNREADABLE}: the file is cut short");
        let decoder =
            ImageReader::new(Cursor::new(bytes)).with_guessed_format()?.into_decoder().map_err(explained)?;
        let mut image = DynamicImage::from_decoder(decoder).map_err(explained)?;
        ensure!((image.width(), image.height()) == stored, "{UNREADABLE}: it states two sizes");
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

    pub fn cropped(&self, Viewport { top, size }: Viewport) -> Result<Self> {
        ensure!(size.width == self.size().width, "{size} is not as wide as the {} picture", self.size());
        self.part([0, top, size.width, size.height])
    }

    pub fn part(&self, [left, top, width, height]: [u32; 4]) -> Result<Self> {
        let whole = self.size();
        let size = Size::new(width, height);
        let fits = |from: u32, length: u32, extent| length > 0 && from.saturating_add(length) <= extent;
        ensure!(
            fits(left, width, whole.width) && fits(top, height, whole.height),
            "{size} from column {left} and row {top} is not a part of the {whole} picture"
        );
        Ok(Self { pixels: image::imageops::crop_imm(&self.pixels, left, top, width, height).to_image() })
    }

    pub fn mirrored(&self) -> Self {
        Self { pixels: image::imageops::flip_horizontal(&self.pixels) }
    }

    pub fn size(&self) -> Size {
        Size::new(self.pixels.width(), self.pixels.height())
    }

    pub fn pixels(&self) -> &RgbImage {
        &self.pixels
    }
}

/// The width and height as stored. A page only asks for sizes, and each decoder adds to its download.
fn header(bytes: &[u8]) -> Result<((u32, u32), Orientation)> {
    ensure!(
        bytes.len() <= MAX_PICTURE_BYTES,
        "the picture is over {} MB; save a smaller copy",
        MAX_PICTURE_BYTES >> 20
    );
    let is_heic = matches!(bytes.get(4..12), Some(b"ftypheic" | b"ftypheix" | b"ftypmif1"));
    ensure!(!is_heic, "{UNREADABLE}: it is HEIC; save a copy as JPEG or PNG");
    let is_page = bytes
        .trim_ascii_start()
        .get(..5)
        .is_some_and(|start| [b"<!doc", b"<html"].iter().any(|tag| start.eq_ignore_ascii_case(*tag)));
    ensure!(!is_page, "it is a web page, not a picture; check its address");
    let ((width, height), orientation) = match image::guess_format(bytes).context(UNREADABLE)? {
        // Real files have stray bytes between their segments, which only a decoder steps over.
        ImageFormat::Jpeg => measure(JpegDecoder::new(Cursor::new(bytes)))?,
        ImageFormat::Png | ImageFormat::WebP => {
            let size = imagesize::blob_size(bytes).context(UNREADABLE)?;
            ((size.width as u32, size.height as u32), orientation(bytes).unwrap_or(Orientation::NoTransforms))
        }
        #[cfg(not(target_family = "wasm"))]
        other if other.reading_enabled() => {
            measure(ImageReader::with_format(Cursor::new(bytes), other).into_decoder())?
        }
        other => bail!(
            "{UNREADABLE}: it is {}; save a copy as JPEG or PNG",
            other.extensions_str()[0].to_uppercase()
        ),
    };
    let pixels = u64::from(width) * u64::from(height);
    ensure!((1..=MAX_PIXELS).contains(&pixels), "the picture is {width}x{height} and {}", limit());
    Ok(((width, height), orientation))
}

fn measure(decoder: image::ImageResult<impl ImageDecoder>) -> Result<((u32, u32), Orientation)> {
    let mut decoder = decoder.map_err(explained)?;
    Ok((decoder.dimensions(), decoder.orientation().map_err(explained)?))
}

/// Damage elsewhere in the EXIF does not stop a browser from turning the picture.
pub(crate) fn exif(bytes: &[u8]) -> Option<exif::Exif> {
    let read = exif::Reader::new().continue_on_error(true).read_from_container(&mut Cursor::new(bytes));
    read.or_else(|error| error.distill_partial_result(drop)).ok()
}

pub(crate) fn orientation(bytes: &[u8]) -> Option<Orientation> {
    let exif = exif(bytes)?;
    let value = exif.get_field(exif::Tag::Orientation, exif::In::PRIMARY)?.value.get_uint(0)?;
    Orientation::from_exif(value.try_into().ok()?)
}

fn limit() -> String {
    format!("the limit is {} megapixels; save a smaller copy", MAX_PIXELS / 1_000_000)
}

fn explained(error: ImageError) -> anyhow::Error {
    match error {
        // In a 32-bit browser, a decoder may refuse a huge picture before it reports the size.
        ImageError::Limits(_) => anyhow!("the picture is too large: {}", limit()),
        error => anyhow!(error).context(UNREADABLE),
    }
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
