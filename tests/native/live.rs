//! Forecasting the next fixation, and learning as it goes.

use gazeprint::{Fixation, Gazeprint, Profile, Quality, Scanpath, Split, Verdict};
use gazeprint_core::gaze::{Tracker, estimate_jitter, timeline};
use gazeprint_core::{Size, Viewing, write_scanpaths};
use gazeprint_model::random_for;
use serde_json::Value;

use crate::workshop::*;

fn with_portrait() -> Workshop {
    let workshop = Workshop::new();
    workshop.write("photo.jpg", std::fs::read(in_checkout("public/pictures/coffee.jpg")).unwrap());
    workshop
        .write("12.json", std::fs::read(in_checkout("public/profiles/gazeprint-2/osie-12.json")).unwrap());
    workshop
}

fn after(fixations: &[Fixation]) -> String {
    fixations.iter().map(|at| format!(" --after {},{},{}", at.x, at.y, at.ms)).collect()
}

fn tilt(profile: &Profile) -> Vec<f64> {
    numbers(&profile.to_json().unwrap().parse::<Value>().unwrap()["tilt"])
}

#[test]
fn densities_step_by_step_give_the_bits_of_likelihood() {
    let workshop = with_portrait();
    // In the middles of subcells, which no pixel shares.
    let fixations = [[291.5, 147.5, 180.0], [362.5, 258.5, 320.0], [120.5, 300.5, 240.0]]
        .map(|[x, y, ms]| Fixation { x, y, ms });
    workshop.write(
        "real.json",
        write_scanpaths(&[Scanpath::new("photo.jpg", "a".into(), fixations.into())]).unwrap(),
    );
    let [mut location, mut stop] = [0.0; 2];
    for count in 0..=fixations.len() {
        let next = workshop.run_json(&format!(
            "next photo.jpg --viewer 12.json --seconds 1.5 --json --density next.npy{}",
            after(&fixations[..count])
        ));
        let (header, pixels) = npy(&workshop.read("next.npy"));
        assert!(
            header.contains("'<f4'")
                && header.contains("(400, 600)")
                && (pixels.iter().sum::<f64>() - 1.0).abs() < 1e-5
        );
        assert!((next["so_far"]["viewer"]["location"].as_f64().unwrap() - location).abs() < 1e-3, "{next}");
        let stops = next["stop"].as_f64().unwrap();
        stop += if count < fixations.len() { 1.0 - stops } else { stops }.log2();
        location += fixations
            .get(count)
            .map_or(0.0, |at| (240_000.0 * pixels[600 * at.y as usize + at.x as usize]).log2());
        let peaks = numbers(&Value::from_iter(
            next["peaks"].as_array().unwrap().iter().map(|peak| peak["probability"].clone()),
        ));
        assert!(peaks.is_sorted_by(|a, b| a >= b) && peaks[0] > 0.05 && peaks.iter().sum::<f64>() <= 1.0);
        assert!((100.0..500.0).contains(&next["duration_ms"].as_f64().unwrap()));
    }
    let whole = workshop
        .run_json("likelihood real.json --images . --viewer 12.json --seconds 1.5 --trust-tracker --json");
    let expected = ["location", "stop"].map(|part| 3.0 * whole["bits"][part].as_f64().unwrap());
    assert!(
        largest_difference(&[location, stop], &expected) < 1e-3,
        "{location} {stop} against {expected:?}"
    );
}

#[test]
fn every_flag_changes_the_forecast_and_bad_ones_are_refused() {
    let workshop = with_portrait();
    let next = |flags: &str| workshop.run_json(&format!("next photo.jpg --after 300,150,200 --json {flags}"));
    let usual = next("");
    for flags in [
        "--viewer 12.json",
        "--seconds 0.6",
        "--start 20,20",
        "--after 90,300,200",
        "--target-image study/images/0.png",
    ] {
        assert_ne!(next(flags)["peaks"], usual["peaks"], "{flags}");
    }
    assert_eq!(next("--after -5,9,200"), usual);
    let drawn = ["--seed 0", "--seed 0", "--seed 1"]
        .map(|seed| next(&format!("--continuations 3 {seed}"))["continuations"].clone());
    assert!(drawn[0] == drawn[1] && drawn[0] != drawn[2] && drawn[0][2][0]["ms"].is_number());
    assert!(
        workshop.run("next photo.jpg --after 300,150,200 --plot next.svg").contains("Chance of stopping")
    );
    let drawing = String::from_utf8(workshop.read("next.svg")).unwrap();
    assert!(
        ["data-peak", r#"data-fixation="300,150""#, "as likely as chance"]
            .iter()
            .all(|part| drawing.contains(part))
    );

    for (flags, cause) in [
        ("--after 300,150", "X,Y,MS"),
        ("--after 300,150,-1", "no duration"),
        ("--after 900,900,200", "lies on the picture"),
        ("--start 900,900", "off the picture"),
        ("--density next.png", ".npy"),
        ("--plot photo.jpg", ".png or .svg"),
        ("--model isp-senet", "does not read the fixations so far"),
    ] {
        workshop.refuses(&format!("next photo.jpg {flags}"), cause);
    }
}

#[test]
fn on_a_long_page_the_forecast_is_for_the_last_fixations_screenful() {
    let workshop = Workshop::new();
    image::RgbImage::from_fn(42, 252, |x, y| image::Rgb([6 * x as u8, y as u8, 0]))
        .save(workshop.path("page.png"))
        .unwrap();
    let next = workshop.run_json("next page.png --after 9,9,200 --after 9,100,200 --json --continuations 1 --density next.npy --plot next.png");
    let rows =
        Vec::from_iter(npy(&workshop.read("next.npy")).1.chunks(42).map(|row| row.iter().sum::<f64>()));
    assert!(rows.len() == 252 && (rows[84..168].iter().sum::<f64>() - 1.0).abs() < 1e-5);
    for place in [&next["peaks"][0], &next["continuations"][0][0]] {
        assert!((84.0..168.0).contains(&place["y"].as_f64().unwrap()), "{next}");
    }
    assert_eq!(next["so_far"]["fixations"], 2);
}

#[test]
fn each_picture_is_scored_before_it_is_learnt_and_the_profile_is_that_of_all_at_once() {
    let workshop = Workshop::new();
    let images = workshop.path("study/images");
    let mut own = scanpaths_in(&workshop.path("study/fixations.json")).unwrap();
    own.retain(|path| path.subject == "1".into());
    own.iter_mut().for_each(|path| path.seconds = Some(2.0));
    let mut gazeprint = Gazeprint::new().unwrap();
    let all_at_once = gazeprint.calibrate(&own, &images).unwrap().profile;
    for known in [0, 6] {
        let first = (known > 0).then(|| gazeprint.calibrate(&own[..known], &images).unwrap().profile);
        let mut learner = gazeprint.learner(first.as_ref());
        for path in &own[known..] {
            let before = learner.profile();
            let expected =
                gazeprint.likelihood(std::slice::from_ref(path), &images, before.as_ref()).unwrap();
            let score = gazeprint.learn(&mut learner, path, &images).unwrap();
            let expected = [expected.viewer.location, expected.viewer.total() - expected.average.total()];
            assert!(largest_difference(&[score.location, score.gain], &expected) < 1e-3, "{score:?}");
            assert_ne!(learner.profile(), before);
        }
        let again = gazeprint.learn(&mut learner, &own[0], &images).unwrap_err();
        assert!(again.to_string().contains("no prediction"), "{again}");
        assert!(
            learner.tally().scores.len() == 16 - known
                && learner.tally().against_average().verdict == Verdict::Better
        );
        assert_eq!(tilt(&learner.profile().unwrap()), tilt(&all_at_once));
        assert_eq!(gazeprint.keep(&mut learner, &images).unwrap().profile, all_at_once);
    }
}

#[test]
fn a_webcams_run_gives_the_profile_of_all_at_once_and_takes_no_other_gaze() {
    let workshop = Workshop::new();
    let (images, size) = (workshop.path("study/images"), Size::new(42, 28));
    let mut gazeprint = Gazeprint::new().unwrap();
    let mut random = random_for(0, "webcam", 0);
    let mut webcam = Tracker::draw(Quality::Good.conditions(), &mut random);
    let recordings = Vec::from_iter((0..4).map(|index| {
        let name = format!("{index}.png");
        let real = gazeprint.sample(images.join(&name), None, 3.0, 1, 0).unwrap().concat();
        let samples = webcam.record(&timeline(&real, Viewing::default(), size), size, &mut random);
        let jitter = estimate_jitter([&samples[..]]).unwrap();
        let mut recording = Scanpath::from_samples(&name, "ada".into(), samples, jitter).unwrap();
        (recording.seconds, recording.webcam) = (Some(3.0), Some(Quality::Good));
        recording
    }));
    let first = gazeprint.calibrate(&recordings[..2], &images).unwrap().profile;
    let mut learner = gazeprint.learner(Some(&first));
    for recording in &recordings[2..] {
        let score = gazeprint.learn(&mut learner, recording, &images).unwrap();
        assert!(score.fixations > 0 && score.gain != 0.0 && score.bias > 0.0, "{score:?}");
    }
    let kept = gazeprint.keep(&mut learner, &images).unwrap().profile;
    let all_at_once = gazeprint.calibrate(&recordings, &images).unwrap().profile;
    assert!(largest_difference(&tilt(&kept), &tilt(&all_at_once)) < 1e-4 && tilt(&kept) != tilt(&first));

    let laboratory = scanpaths_in(&workshop.path("study/fixations.json")).unwrap().pop().unwrap();
    let mut learner = gazeprint.learner(Some(&first));
    assert!(
        gazeprint
            .learn(&mut learner, &laboratory, &images)
            .unwrap_err()
            .to_string()
            .contains("both a webcam and")
    );
    assert!(learner.tally().scores.is_empty() && learner.profile() == Some(first));
}

#[test]
#[ignore = "needs GAZEPRINT_OSIE"]
fn forecasts_give_the_bits_of_likelihood_on_every_test_scanpath_with_osie() {
    let osie = data("GAZEPRINT_OSIE");
    let all = scanpaths_in(&osie.join("fixations.json")).unwrap();
    let mut gazeprint = Gazeprint::new().unwrap();
    for viewer in 10..=14 {
        let file = in_checkout(&format!("public/profiles/gazeprint-2/osie-{viewer}.json"));
        let profile = Profile::from_json(&std::fs::read(file).unwrap()).unwrap();
        let mut own = all.clone();
        own.retain(|path| path.split == Some(Split::Test) && path.subject.to_string() == viewer.to_string());
        let mut bits = [0.0; 3];
        for path in &own {
            let mut viewing =
                gazeprint.watch(osie.join("images").join(&path.name), Some(&profile), 3.0).unwrap();
            for at in path.fixations.iter().filter(|at| Size::new(800, 600).contains(at)) {
                let forecast = viewing.forecast().unwrap();
                bits[0] += forecast.density.bits([at.x, at.y]);
                bits[2] += (1.0 - forecast.stop).log2();
                viewing.add_fixation(*at).unwrap();
            }
            bits[1] += viewing.likelihood().unwrap().viewer.duration;
            bits[2] += viewing.forecast().unwrap().stop.log2();
        }
        gazeprint.trust_tracker();
        let whole = gazeprint.likelihood(&own, osie.join("images"), Some(&profile)).unwrap().viewer;
        let difference =
            largest_difference(&bits.map(|bits| bits / whole.fixations as f64), &whole.per_fixation()[..3]);
        eprintln!("Viewer {viewer}: {} fixations, within {difference:.1e} bits", whole.fixations);
        assert!(own.len() == 70 && difference < 0.01);
    }
}
