use std::io::Cursor;

use gazeprint_core::{Picture, Size};
use image::ImageFormat::{Bmp, Gif, Jpeg, Png, Pnm, Tiff, WebP};
use image::codecs::{png::PngEncoder, webp::WebPEncoder};
use image::{DynamicImage, ImageEncoder, ImageFormat, Rgb, RgbImage, Rgba, RgbaImage};

fn encode(image: impl Into<DynamicImage>, format: ImageFormat) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    image.into().write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

fn stripes() -> RgbImage {
    RgbImage::from_fn(160, 80, |x, y| Rgb([(x * y) as u8, (x * 7) as u8, (y * 5) as u8]))
}

#[test]
fn a_phone_photo_is_turned_upright() {
    let jpeg = encode(stripes(), Jpeg);
    // An EXIF segment with one entry: orientation 6, a quarter turn.
    let exif = b"\xff\xe1\x00\x22Exif\0\0MM\0\x2a\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0";
    let turned = [&jpeg[..2], exif, &jpeg[2..], b"a motion photo's video"].concat();
    assert_eq!(Picture::decode(&turned).unwrap().size(), Size::new(80, 160));
    assert_eq!(Picture::size_of(&turned).unwrap(), Size::new(80, 160));
}

#[test]
fn png_and_webp_are_turned_upright_too() {
    fn write(mut encoder: impl ImageEncoder) {
        let exif = b"MM\0\x2a\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0";
        encoder.set_exif_metadata(exif.to_vec()).unwrap();
        stripes().write_with_encoder(encoder).unwrap();
    }
    let [mut png, mut webp] = [Vec::new(), Vec::new()];
    write(PngEncoder::new(&mut png));
    write(WebPEncoder::new_lossless(&mut webp));
    for bytes in [png, webp] {
        assert_eq!(Picture::size_of(&bytes).unwrap(), Size::new(80, 160));
        assert_eq!(Picture::decode(&bytes).unwrap().pixels(), &image::imageops::rotate90(&stripes()));
    }
}

#[test]
fn transparency_shows_white() {
    let png = encode(RgbaImage::from_fn(2, 1, |x, _| Rgba([10, 20, 30, 255 * x as u8])), Png);
    assert_eq!(Picture::decode(&png).unwrap().pixels().as_raw(), &[255, 255, 255, 10, 20, 30]);
}

#[test]
fn grey_sixteen_bits_and_cmyk_keep_their_colour() {
    let grey = || image::GrayImage::from_pixel(16, 8, image::Luma([90]));
    let deep = image::ImageBuffer::from_pixel(16, 8, Rgba([200 * 257, 60 * 257, 20 * 257, u16::MAX]));
    for (bytes, colour) in [
        (encode(grey(), Jpeg), [90; 3]),
        (encode(grey(), Png), [90; 3]),
        (encode(deep, Png), [200, 60, 20]),
        (encode(RgbaImage::new(16, 8), WebP), [255; 3]),
        (include_bytes!("../../../tests/fixtures/cmyk.jpg").to_vec(), [200, 60, 20]),
    ] {
        let found = Picture::decode(&bytes).unwrap().pixels()[(5, 5)].0;
        assert!(
            (0..3).all(|channel| found[channel].abs_diff(colour[channel]) < 4),
            "{found:?} for {colour:?}"
        );
    }
}

#[test]
fn a_picture_cut_short_is_refused_in_every_format() {
    for format in [Jpeg, Png, WebP, Bmp, Gif, Tiff, Pnm] {
        let bytes = encode(stripes(), format);
        assert!(Picture::decode(&bytes).is_ok());
        for length in [0, 3, 30, bytes.len() / 2] {
            assert!(Picture::decode(&bytes[..length]).is_err(), "{format:?} at {length}");
        }
    }
}

#[test]
fn a_huge_picture_is_refused_from_its_header() {
    let mut jpeg = encode(stripes(), Jpeg);
    let frame = jpeg.windows(2).position(|marker| marker == b"\xff\xc0").unwrap();
    jpeg[frame + 5..frame + 9].fill(0x7f);
    assert!(format!("{:#}", Picture::decode(&jpeg).err().unwrap()).contains("megapixels"));
}

#[test]
fn lossless_formats_give_the_same_pixels_and_the_rest_are_named() {
    let flag = RgbImage::from_fn(9, 4, |x, y| Rgb([25 * x as u8, 60 * y as u8, 7]));
    for format in [Png, WebP, Bmp, Gif, Tiff, Pnm] {
        let bytes = encode(flag.clone(), format);
        assert_eq!(Picture::size_of(&bytes).unwrap(), Size::new(9, 4));
        assert_eq!(Picture::decode(&bytes).unwrap().pixels(), &flag, "{format:?}");
    }
    for (bytes, name) in [(b"\0\0\0\x18ftypheic\0\0\0\0", "HEIC"), (b"\0\0\0\x1cftypavif\0\0\0\0", "AVIF")] {
        assert!(format!("{:#}", Picture::size_of(bytes).unwrap_err()).contains(&format!("it is {name}")));
    }
}
