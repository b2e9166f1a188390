//! Showing a picture the way up that the model sees it. Every browser turns a JPEG as its EXIF says, and only some a
//! WebP or a PNG.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use image::ImageFormat;
use image::metadata::Orientation;

use crate::picture::{exif, orientation};
use crate::{Picture, Size};

/// An SVG of the file, turned by a transform instead. `None` if the file itself will do.
pub fn upright_svg(bytes: &[u8]) -> Option<String> {
    let format = image::guess_format(bytes).ok().filter(|&format| format != ImageFormat::Jpeg)?;
    let Size { width, height } = Picture::size_of(bytes).ok()?;
    let (across, down) = (i64::from(width), i64::from(height));
    let matrix @ [a, b, c, d, e, f] = match orientation(bytes)? {
        Orientation::NoTransforms => return None,
        Orientation::FlipHorizontal => [-1, 0, 0, 1, across, 0],
        Orientation::Rotate180 => [-1, 0, 0, -1, across, down],
        Orientation::FlipVertical => [1, 0, 0, -1, 0, down],
        Orientation::Rotate90FlipH => [0, 1, 1, 0, 0, 0],
        Orientation::Rotate90 => [0, 1, -1, 0, across, 0],
        Orientation::Rotate270FlipH => [0, -1, -1, 0, across, down],
        Orientation::Rotate270 => [0, -1, 1, 0, 0, down],
    };
    let (stored_width, stored_height) = if matrix[0] == 0 { (height, width) } else { (width, height) };
    // Without its EXIF, no browser turns it a second time.
    let (exif, mut file) = (exif(bytes)?, bytes.to_vec());
    let start = bytes.windows(exif.buf().len()).position(|window| window == exif.buf())?;
    file[start..][..exif.buf().len()].fill(0);
    let (media_type, file) = (format.to_mime_type(), BASE64_STANDARD.encode(file));
    Some(format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}"><image width="{stored_width}" height="{stored_height}" transform="matrix({a} {b} {c} {d} {e} {f})" href="data:{media_type};base64,{file}"/></svg>"#
    ))
}
