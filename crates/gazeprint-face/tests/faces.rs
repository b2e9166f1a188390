//! The tracker against MediaPipe's own, and on frames that need care. `cargo xtask test` prepares its weights.

use std::path::Path;

use gazeprint_face::{FaceTracker, Frame, WEIGHT_FILES};
use gazeprint_webcam::{Advice, Face, Observation};
use image::RgbaImage;
use image::imageops::{self, FilterType};

fn public(file: &str) -> Vec<u8> {
    std::fs::read(Path::new("../../public").join(file)).expect(file)
}

fn tracker() -> FaceTracker {
    let [detector, mesh] = WEIGHT_FILES.map(|file| public(&format!("face/{file}")));
    FaceTracker::load([&detector, &mesh]).unwrap()
}

fn frame(image: &RgbaImage) -> Frame<'_> {
    Frame::new(image, image.width() as usize, image.height() as usize).unwrap()
}

fn portrait() -> RgbaImage {
    let photo = image::load_from_memory(&public("pictures/astronaut.jpg")).unwrap();
    photo.crop_imm(105, 25, 240, 180).resize(640, 480, FilterType::CatmullRom).into_rgba8()
}

/// As in a video: the first crop comes from the detector, and is rougher than those that follow.
fn face_in(image: &RgbaImage) -> Face {
    let mut tracker = tracker();
    (0..3).for_each(|_| drop(tracker.landmarks(&frame(image))));
    match tracker.track(&frame(image)) {
        Observation::Face(face) => face,
        other => panic!("{other:?}"),
    }
}

#[test]
fn a_patch_follows_the_eye_and_not_the_light_or_the_place() {
    let difference = |a: &Face, b: &Face| {
        a.eyes.iter().zip(&b.eyes).map(|(a, b)| (a - b).abs()).sum::<f32>() / a.eyes.len() as f32
    };
    let usual = face_in(&portrait());
    let mut dim = portrait();
    let mut moved = portrait();
    let mut shut = portrait();
    assert_eq!(Advice::on(&Observation::Face(usual.clone())), None, "{:?}", usual.head);

    dim.iter_mut().for_each(|value| *value /= 2);
    imageops::overlay(&mut moved, &portrait(), 64, 0);
    let landmarks = tracker().landmarks(&frame(&shut)).unwrap().0;
    for [x, y, _] in [landmarks[159], landmarks[386]] {
        let cheek = imageops::crop_imm(&shut, x as u32 - 20, y as u32 + 30, 40, 20).to_image();
        imageops::overlay(&mut shut, &cheek, x as i64 - 20, y as i64 - 4);
    }
    let [dim, moved, shut] = [dim, moved, shut].map(|image| face_in(&image));
    assert!((dim.brightness / usual.brightness - 0.5).abs() < 0.05);
    assert!((moved.head.place[0] - usual.head.place[0] - 0.1).abs() < 0.01);
    let changes = [&dim, &moved, &shut].map(|face| difference(face, &usual));
    assert!(changes[0].max(changes[1]) < 0.15 && changes[2] > 0.4, "{changes:?}");
}

#[test]
fn the_pupil_follows_a_painted_one() {
    let landmarks = tracker().landmarks(&frame(&portrait())).unwrap().0;
    let [left, right] = [-6.0, 6.0].map(|shift| {
        let mut image = portrait();
        for [x, y, _] in [landmarks[159], landmarks[386]] {
            let spot = RgbaImage::from_pixel(8, 8, [0, 0, 0, 255].into());
            imageops::overlay(&mut image, &spot, (x + shift) as i64 - 4, y as i64 + 2);
        }
        face_in(&image).pupil[0]
    });
    assert!(right > left + 0.05, "{left} and {right}");
}

#[test]
fn the_needed_part_of_each_frame_gives_what_the_whole_does() {
    let [mut whole, mut partial] = [tracker(), tracker()];
    let portrait = portrait();
    let mut partial_frames = 0;
    for step in 0..80 {
        // Every frame comes twice, as from a slow camera.
        let mut image = RgbaImage::from_pixel(1280, 720, [90; 4].into());
        imageops::replace(&mut image, &portrait, 200 + 6 * (step / 2), 100);
        let part = partial.needed_part(1280, 720);
        partial_frames += usize::from(part.width < 640);
        let [left, top, width, height] =
            [part.left, part.top, part.width, part.height].map(|pixels| pixels as u32);
        let pixels = imageops::crop_imm(&image, left, top, width, height).to_image();
        match (whole.track(&frame(&image)), partial.track(&Frame::of_part(&pixels, part, 1280, 720).unwrap()))
        {
            (Observation::Face(a), Observation::Face(b)) => {
                assert!((a.head.place[0] - b.head.place[0]).abs() < 1e-3)
            }
            (Observation::RepeatedFrame, Observation::RepeatedFrame | Observation::Face(_))
                if step % 2 == 1 => {}
            other => panic!("{step}: {other:?}"),
        }
    }
    assert!(partial_frames > 70, "{partial_frames}");
}

#[test]
fn empty_repeated_and_damaged_input_is_told_apart() {
    let mut tracker = tracker();
    let wall = RgbaImage::from_pixel(64, 48, [90; 4].into());
    assert!(matches!(tracker.track(&frame(&wall)), Observation::NoFace));
    assert!(matches!(tracker.track(&frame(&wall)), Observation::RepeatedFrame));
    assert!(matches!(tracker.track(&frame(&portrait())), Observation::Face(_)));
    assert!(Frame::new(&wall, 64, 47).is_err() && Frame::new(&[], 0, 0).is_err());
    let mesh = public("face/mesh.safetensors");
    for (detector, cause) in [(&mesh[..1000], "cut short"), (&mesh, "lacks")] {
        assert!(FaceTracker::load([detector, &mesh]).err().unwrap().to_string().contains(cause));
    }
}

mod with_webcam {
    use std::io::Read;
    use std::path::PathBuf;
    use std::process::{Command, Stdio};

    use serde_json::Value;

    use super::*;

    fn clips() -> PathBuf {
        std::env::var_os("GAZEPRINT_WEBCAM").expect("GAZEPRINT_WEBCAM is not set").into()
    }

    fn frames(clip: &Path, [width, height]: [u32; 2]) -> impl Iterator<Item = RgbaImage> + use<> {
        let mut ffmpeg = Command::new("ffmpeg");
        ffmpeg.args(["-v", "error", "-i"]).arg(clip);
        ffmpeg.args(["-fps_mode", "passthrough", "-f", "rawvideo", "-pix_fmt", "rgba", "-"]);
        let mut ffmpeg = ffmpeg.stdout(Stdio::piped()).spawn().expect("ffmpeg");
        std::iter::from_fn(move || {
            let mut image = RgbaImage::new(width, height);
            let is_whole = ffmpeg.stdout.as_mut()?.read_exact(&mut image).is_ok();
            assert!(is_whole || ffmpeg.wait().unwrap().success());
            is_whole.then_some(image)
        })
    }

    #[test]
    #[ignore = "needs GAZEPRINT_WEBCAM"]
    fn landmarks_match_mediapipes() {
        let folder = clips();
        let reference: Value =
            serde_json::from_str(include_str!("../../../tests/fixtures/face_reference.json")).unwrap();
        let step = reference["landmark_step"].as_u64().unwrap() as usize;
        for (name, clip) in reference["clips"].as_object().unwrap() {
            let mut tracker = tracker();
            let mut errors = Vec::new();
            let size = serde_json::from_value(clip["size"].clone()).unwrap();
            for (index, image) in frames(&folder.join(name), size).enumerate() {
                let found = tracker.landmarks(&frame(&image));
                let Some(expected) = clip["frames"].get(index.to_string()) else { continue };
                let expected: Vec<[f32; 2]> = serde_json::from_value(expected.clone()).unwrap();
                let found = found.unwrap_or_else(|| panic!("no face in frame {index} of {name}")).0;
                errors.extend(
                    found.iter().step_by(step).zip(expected).map(|(a, b)| (a[0] - b[0]).hypot(a[1] - b[1])),
                );
            }
            errors.sort_by(f32::total_cmp);
            let median = errors[errors.len() / 2];
            let worst = errors[errors.len() - 1];
            eprintln!(
                "{name}: a median of {median:.3} px and at worst {worst:.2}, over {} landmarks",
                errors.len()
            );
            assert!(median < 0.5, "{name}");
        }
    }

    #[test]
    #[ignore = "needs GAZEPRINT_WEBCAM"]
    fn awkward_clips_get_their_advice() {
        let folder = clips();
        let advice = |name: &str, size| -> Vec<_> {
            let mut tracker = tracker();
            let clip = folder.join("intel-sample-videos").join(name);
            frames(&clip, size).filter_map(|image| Advice::on(&tracker.track(&frame(&image)))).collect()
        };
        let pair = advice("head-pose-face-detection-female-and-male.gif", [480, 270]);
        assert!(pair[2..].iter().all(|&advice| advice == Advice::Crowd), "{pair:?}");
        let distant = advice("yes.mkv", [640, 480]);
        assert!(distant.len() > 60 && distant.iter().all(|&advice| advice == Advice::TooFar), "{distant:?}");
    }
}
