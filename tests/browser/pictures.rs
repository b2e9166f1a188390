//! The visitor's own pictures.

use image::codecs::webp::WebPEncoder;
use image::{ExtendedColorType, ImageEncoder, RgbImage};

use crate::site::*;

#[test]
fn several_can_be_dropped_pasted_or_picked() {
    let site = Site::quick();
    site.write("notes.png", "no picture");
    site.drop_or_paste("drop", &["1.png", "notes.png", "2.png"]);
    site.drawing("1.png");
    site.wait_for_error("notes.png");
    site.drop_or_paste("paste", &["3.png"]);
    site.drawing("3.png");
    site.choose("input[data-picture]", ["4.png", "5.png"]);
    site.drawing("4.png");
    assert_eq!(site.count("[data-own] button"), 5);

    site.click("[data-own] [title='2.png']");
    site.drawing("2.png");
    site.click("[data-remove-picture]");
    site.drawing("5.png");
    assert_eq!(site.count("[data-own] button"), 4);
}

#[test]
fn a_phone_photo_stands_upright() {
    const TURN_RIGHT: &[u8] =
        b"\xff\xe1\0\x22Exif\0\0MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0";
    let site = Site::quick();
    let mut jpeg = std::io::Cursor::new(Vec::new());
    picture(1).write_to(&mut jpeg, image::ImageFormat::Jpeg).unwrap();
    site.write("phone.jpg", [&jpeg.get_ref()[..2], TURN_RIGHT, &jpeg.get_ref()[2..]].concat());
    site.click("[data-viewer=average]");
    site.choose("input[data-picture]", ["phone.jpg"]);
    let expected = native("gazeprint", site.folder.path(), &["predict", "phone.jpg"]);
    assert_eq!(largest_difference(&site.drawing("phone.jpg").1[1], &expected[0]["Y"]), 0.0);
    site.wait_for_truth("$('.view img').naturalWidth == 28 && $('.view svg').viewBox.baseVal.width == 28");

    // Its left half is red, which turning brings to the top.
    let pixels = RgbImage::from_fn(42, 28, |x, _| [if x < 21 { 255 } else { 0 }, 0, 0].into());
    let mut webp = Vec::new();
    let mut encoder = WebPEncoder::new_lossless(&mut webp);
    encoder.set_exif_metadata(TURN_RIGHT[10..].into()).unwrap();
    encoder.write_image(&pixels, 42, 28, ExtendedColorType::Rgb8).unwrap();
    site.write("phone.webp", webp);
    site.choose("input[data-picture]", ["phone.webp"]);
    site.drawing("phone.webp");
    // For an SVG on the page, WebKit's natural width is the one that it is drawn at.
    let copy = "Object.assign(new Image(), {src: $('.view img').src})";
    assert_eq!(
        site.evaluate(&format!("await (copy => copy.decode().then(() => copy.naturalWidth))({copy})")),
        28
    );
    let saved = image::load_from_memory(&site.export("png").1).unwrap().into_rgb8();
    let red =
        |across: u32, down: u32| saved[(saved.width() * across / 100, saved.height() * down / 100)][0] > 128;
    assert_eq!([red(6, 12), red(94, 12), red(6, 88), red(94, 88)], [true, true, false, false]);
}

#[test]
fn a_long_page_is_predicted_a_screenful_at_a_time() {
    let site = Site::quick();
    site.write_page("page.png");
    site.choose("input[data-picture]", ["page.png"]);
    for (screen, top) in [(1, 0.0), (2, 84.0), (3, 168.0)] {
        let heights: Vec<f64> = serde_json::from_value(site.drawing("page.png").1[1].take()).unwrap();
        assert!(!heights.is_empty() && heights.iter().all(|y| (top..=top + 84.0).contains(y)), "{heights:?}");
        assert!(site.text().contains(&format!("Screen {screen} of 3")));
        site.wait_for_truth("Math.abs($('.view').clientHeight / $('.view').clientWidth - 2) < 0.02");
        site.click("[data-next-screen]");
    }
}
