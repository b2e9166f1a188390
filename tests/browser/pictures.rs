//! The visitor's own pictures.

use image::imageops::{FilterType, resize};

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
}

#[test]
fn a_long_page_is_predicted_a_screenful_at_a_time() {
    let site = Site::quick();
    resize(&picture(1), 42, 252, FilterType::Nearest).save(site.folder.path().join("page.png")).unwrap();
    site.choose("input[data-picture]", ["page.png"]);
    for (screen, top) in [(1, 0.0), (2, 84.0), (3, 168.0)] {
        let heights: Vec<f64> = serde_json::from_value(site.drawing("page.png").1[1].take()).unwrap();
        assert!(!heights.is_empty() && heights.iter().all(|y| (top..=top + 84.0).contains(y)), "{heights:?}");
        assert!(site.text().contains(&format!("Screen {screen} of 3")));
        site.wait_for_truth("Math.abs($('.view').clientHeight / $('.view').clientWidth - 2) < 0.02");
        site.click("[data-next-screen]");
    }
}
