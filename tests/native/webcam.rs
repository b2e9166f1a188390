//! Raw gaze samples, and calibration that allows for their noise.

use gazeprint_core::gaze::{Quality, Tracker, quantile, timeline};
use gazeprint_core::{Fixation, Scanpath, Size, Split, Viewing, write_scanpaths};
use gazeprint_model::random_for;
use serde_json::{Value, json};

use crate::workshop::*;

const CALIBRATE: &str = "calibrate --images study/images";
const PICTURE: Size = Size::new(42, 28);

/// A webcam's samples of someone who goes round the corners of ten pictures.
fn record_corners(workshop: &Workshop) {
    let corners =
        [(10.0, 8.0), (32.0, 8.0), (32.0, 20.0), (10.0, 20.0)].map(|(x, y)| Fixation { x, y, ms: 400.0 });
    let path = |index| corners.into_iter().cycle().skip(index).take(6).collect();
    record(workshop, Tracker::with_jitter(0.7, 30.0, PICTURE), path);
}

/// Writes `gaze.csv`. `path` gives each picture's fixations.
fn record(workshop: &Workshop, mut tracker: Tracker, path: impl Fn(usize) -> Vec<Fixation>) {
    let mut random = random_for(0, "camera", 1);
    let mut table = String::from("name,subject,time,x,y\n");
    for index in 0..10 {
        let samples =
            tracker.record(&timeline(&path(index), Viewing::default(), PICTURE), PICTURE, &mut random);
        for sample in samples.iter().filter(|sample| sample.ms < 3000.0) {
            table += &format!("{index}.png,ada,{},{},{}\n", sample.ms, sample.x, sample.y);
        }
    }
    workshop.write("gaze.csv", table);
}

#[test]
fn samples_calibrate_as_their_conversion_does() {
    let workshop = Workshop::new();
    record_corners(&workshop);
    workshop.run("convert gaze.csv -o gaze.json");
    // The starting fixation is kept, and so is the one that the end cuts short.
    let first = &workshop.json("gaze.json")[0];
    assert_eq!([numbers(&first["onset"]).len(), numbers(&first["T"]).len()], [1 + 6 + 1; 2], "{first}");
    assert_eq!(
        workshop.run(&format!("{CALIBRATE} gaze.csv")),
        workshop.run(&format!("{CALIBRATE} gaze.json"))
    );
    assert!(
        first["webcam"].is_string()
            && workshop.run_json(&format!("{CALIBRATE} gaze.csv"))["webcam"] == first["webcam"]
    );
    assert!(workshop.run_json(&format!("{CALIBRATE} gaze.csv --trust-tracker"))["webcam"].is_null());
    assert_ne!(workshop.run("convert gaze.csv --jitter 30"), workshop.run("convert gaze.csv"));
    workshop.refuses("convert gaze.csv -o gaze.csv", "also an input");
}

#[test]
fn a_webcams_profile_finds_the_tempo_and_remembers_its_source() {
    let workshop = Workshop::new();
    let pictures = String::from_iter((0..10).map(|index| format!(" study/images/{index}.png")));
    let usual = workshop.run(&format!("predict{pictures} --decode sample --seconds 8"));
    let usual = gazeprint_import::read_scanpaths(usual.as_bytes()).unwrap();
    // On the study's tiny pictures, scanpaths end long before the time is up, whatever the tempo.
    workshop.write("photo.jpg", std::fs::read(in_checkout("public/pictures/astronaut.jpg")).unwrap());
    let [quick, slow] = [("quick", 0.5), ("slow", 2.0)].map(|(name, factor)| {
        let path = |index: usize| {
            // A draw that ends early is repeated, so that the tempo lasts for the whole recording.
            let fixations = usual[index].fixations.iter().cycle().take(60);
            fixations.map(|&at| Fixation { ms: factor * at.ms, ..at }).collect()
        };
        record(&workshop, Tracker::draw(Quality::Good.conditions(), &mut random_for(0, "tracker", 0)), path);
        workshop.run(&format!("{CALIBRATE} gaze.csv --webcam good -o {name}.json"));
        let draws = workshop
            .run_json(&format!("predict photo.jpg --decode sample --samples 50 --viewer {name}.json"));
        draws.as_array().unwrap().iter().map(|draw| numbers(&draw["T"]).len()).sum::<usize>()
    });
    assert!(2 * quick > 3 * slow, "{quick} against {slow}");

    let good = workshop.json("slow.json");
    assert_eq!([&good["webcam"], &good["report"]["held_out_gain"]], [&json!("good"), &Value::Null]);
    assert_eq!(workshop.run_json(&format!("{CALIBRATE} slow.json")), good);
    let poor = workshop.run_json(&format!("{CALIBRATE} slow.json --webcam poor"));
    assert_ne!(poor["tilt"], good["tilt"]);
    // Gaze that ignores its pictures is unlike anyone's, and little is made of it.
    record_corners(&workshop);
    let odd = workshop.run_json(&format!("{CALIBRATE} gaze.csv --webcam good"));
    // It is the same on every picture, so the tracker alone sets its interval.
    let ci95 = |profile: &Value| profile["report"]["traits"]["centre_pull"]["ci95"].as_f64().unwrap();
    let [narrow, wide] = [&odd, &workshop.run_json(&format!("{CALIBRATE} gaze.csv --webcam poor"))].map(ci95);
    assert!(wide > narrow, "{wide} against {narrow}");
    let [good, poor, odd] = [good, poor, odd].map(|profile| profile["report"]["certainty"].as_f64().unwrap());
    assert!(good > poor && good > odd, "{good} {poor} {odd}");
    workshop.edit_json("slow.json", |profile| profile["pointer"] = json!(true));
    assert_eq!(workshop.run_json(&format!("{CALIBRATE} slow.json"))["pointer"], true);
    workshop.refuses(&format!("{CALIBRATE} slow.json --model isp-senet"), "cannot allow for a webcam");
}

#[test]
fn samples_follow_their_fixations_through_a_placement_and_into_the_profile() {
    let workshop = Workshop::new();
    record_corners(&workshop);
    let [plain, flipped] = ["", "--origin bottom-left"].map(|flag| {
        workshop.run_json(&format!("convert gaze.csv --images study/images {flag}"))[0]["samples"].clone()
    });
    let (down, up) = (numbers(&plain["y"]), numbers(&flipped["y"]));
    assert!(down.len() > 70 && down.iter().zip(up).all(|(down, up)| (down + up - 28.0).abs() < 0.01));
    assert_eq!(workshop.run_json(&format!("{CALIBRATE} gaze.csv"))["support"][0]["samples"], plain);

    let refuses = |key: &str, value: Value, cause: &str| {
        let mut record = json!({"name": "0.png", "X": [1], "Y": [1], "T": [200]});
        record[key] = value;
        workshop.write("bad.json", record.to_string());
        workshop.refuses("convert bad.json", cause);
    };
    refuses("webcam", json!("fine"), "expected good, typical or poor");
    refuses("samples", json!({"time": [0, 33], "x": [1], "y": [1, 2]}), "each sample needs all three");
    refuses("samples", json!({"time": [33, 0], "x": [1, 2], "y": [1, 2]}), "time goes backwards");
    refuses("samples", json!({"x": [1], "y": [1]}), "need time, x and y");
}

#[test]
fn a_webcams_odd_recordings_give_a_profile_or_a_message() {
    let workshop = Workshop::new();
    let times = Vec::from_iter((0..90).map(|frame| 33 * frame));
    for samples in [
        json!({"time": [5], "x": [3], "y": [3]}),
        json!({"time": [-900, -800], "x": [3, 4], "y": [3, 4]}),
        json!({"time": vec![7; 90], "x": times, "y": times}),
        json!({"time": times, "x": vec![20; 90], "y": vec![14; 90]}),
        json!({"time": times, "x": Vec::from_iter(times.iter().map(|ms| ms % 2 * 999_999)), "y": times}),
    ] {
        let record = json!({"name": "0.png", "X": [21, 9], "Y": [14, 9], "T": [200, 300], "seconds": 3, "webcam": "poor", "samples": samples});
        workshop.write("odd.json", record.to_string());
        let tilt = numbers(&workshop.run_json(&format!("{CALIBRATE} odd.json"))["tilt"]);
        assert!(tilt.iter().all(|weight| weight.abs() < 1.0), "{samples}: {tilt:.1?}");
    }
}

#[test]
#[ignore = "needs GAZEPRINT_OSIE"]
fn recalibrating_mends_a_webcams_gaze_and_leaves_a_laboratorys_with_osie() {
    let workshop = Workshop::new();
    let osie = data("GAZEPRINT_OSIE");
    let mut real =
        gazeprint_import::read_scanpaths(&std::fs::read(osie.join("fixations.json")).unwrap()).unwrap();
    real.retain(|path| path.subject == "0".into() && path.split == Some(Split::Validation));
    real.truncate(10);
    let convert = |paths: &[Scanpath], flags: &str| {
        workshop.write("in.json", write_scanpaths(paths).unwrap());
        let images = osie.join("images");
        let text = workshop.run(&format!("convert in.json --images {} {flags}", images.display()));
        gazeprint_import::read_scanpaths(text.as_bytes()).unwrap()
    };
    assert_eq!(convert(&real, "--recalibrate"), real);
    let error = |paths: &[Scanpath]| {
        let pairs =
            paths.iter().zip(&real).flat_map(|(path, real)| path.fixations.iter().zip(&real.fixations));
        quantile(pairs.map(|(a, b)| (a.x - b.x).hypot(a.y - b.y)).collect(), 0.5).unwrap()
    };
    let mut bent = real.clone();
    for (index, path) in bent.iter_mut().enumerate() {
        path.start = Some([400.0, 300.0]);
        let drift = 40.0 * (index as f64).cos();
        path.move_gaze(|[x, y]| [0.85 * x + 120.0 + drift, 0.75 * y + 30.0 + 25.0 * (x / 150.0).sin()]);
    }
    let mended = convert(&bent, "--recalibrate --webcam typical");
    assert!(error(&mended) < error(&bent) / 2.0, "{} to {}", error(&bent), error(&mended));
    assert_eq!(mended[0].webcam, Some(Quality::Typical));
}

#[test]
fn evaluation_sets_a_webcams_profile_beside_its_control() {
    let report = Workshop::new().run_json(
        "evaluate --data study --viewers 0,1 --shots 4 --draws 3 --likelihood-only --webcam good --json",
    );
    let row = &report["likelihood"]["webcams"][0];
    let [own, control, difference, naive] = ["gain", "control_gain", "gain_over_control", "naive_gain"]
        .map(|key| row[key]["mean"].as_f64().unwrap());
    assert!(
        row["quality"] == "good"
            && (own - control - difference).abs() < 1e-9
            && own != control
            && own != naive,
        "{row}"
    );
}

#[test]
fn chosen_pictures_are_the_support_of_every_draw() {
    let workshop = Workshop::new();
    workshop.refuses("choose-pictures --data study", "name the viewers with --viewers");
    workshop.refuses("choose-pictures --data study --viewers 0,1", "only 12 training pictures");
    workshop.write("set.json", workshop.run("choose-pictures --data study --viewers 0,1 --count 4"));
    let evaluate = "evaluate --data study --viewers 2,3 --draws 5 --likelihood-only --webcam good --pictures set.json --json";
    let report = workshop.run_json(&format!("{evaluate} --shots 2,4"));
    assert_eq!(report["protocol"]["pictures"][3], workshop.json("set.json")[3]["file"]);
    let ci95 = |part: &str| report["likelihood"][part][0]["gain"]["ci95"].as_f64().unwrap();
    assert!(ci95("rows") < 1e-9 && ci95("webcams") > 1e-3, "{report}");
    workshop.refuses(&format!("{evaluate} --shots 5"), "only 4 pictures");
    workshop.edit_json("set.json", |manifest| manifest[0]["file"] = json!("15.png"));
    workshop.refuses(&format!("{evaluate} --shots 4"), "15.png is not a training picture");
}
