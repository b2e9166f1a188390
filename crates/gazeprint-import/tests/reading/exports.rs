//! Every file in `tests/fixtures/exports` records the same scanpath: viewer P01 on the 400x300 `beach.png`, which
//! is at 100,100,800,600 on a 1000x800 screen.

use std::path::Path;

use gazeprint_core::{Fixation, Remedy, Scanpath, Size};
use gazeprint_import::*;

use crate::{gaze, remedies, summary};

const SCANPATH: [Fixation; 2] =
    [Fixation { x: 100.0, y: 50.0, ms: 200.0 }, Fixation { x: 300.0, y: 250.0, ms: 400.0 }];
const PLACEMENT: Placement =
    Placement { screen: Some(Size::new(1000, 800)), fit: Some(Fit::In([100.0, 100.0, 800.0, 600.0])) };

fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/fixtures/exports").join(name))
        .unwrap()
}

fn on_picture(study: Study, placement: Placement) -> anyhow::Result<Vec<Scanpath>> {
    let catalogue = Catalogue::new(["beach.png".into()]);
    let mut find = |name: &str| {
        Ok((catalogue.find(name)?.ok_or(anyhow::anyhow!("no {name}"))?.into(), Size::new(400, 300)))
    };
    Ok(study.place(placement, Some(&mut find))?.scanpaths)
}

#[test]
fn every_layout_gives_the_same_scanpath_and_asks_only_for_what_it_lacks() {
    // Whether it names its picture and says where that was, and a fact in its summary.
    for (file, is_named, is_placed, fact) in [
        ("table/pro-lab.tsv", true, true, "rows with no picture on show: 2"),
        ("table/pro-lab-snapshot.csv", false, true, "mapped onto a snapshot"),
        ("table/studio-3.tsv", true, true, "saccades and other events: 1"),
        ("table/studio-2.tsv", false, true, "Tobii Studio 2"),
        ("table/data-viewer.txt", true, false, "without a place or a duration: 1"),
        ("table/gazepoint.csv", true, false, "rows between fixations"),
        ("table/pupil-cloud.csv", false, false, "rows off the surface: 1"),
        ("table/pupil-surface.csv", false, false, "from the bottom-left"),
        ("table/begaze-events.txt", true, false, "second eye: 2"),
        ("table/begaze-statistics.txt", true, false, "event statistics"),
        ("table/plain.csv", true, true, "duration = Duration (s)"),
        #[cfg(feature = "xlsx")]
        ("workbook/plain.xlsx", true, true, "name = Image"),
        ("asc/eyelink.asc", true, true, "fixations with no picture on show: 2"),
        ("json/coco.json", true, true, "after a scanpath's last place: 1"),
    ] {
        let mut study =
            gaze(fixture(file), &Options::default()).unwrap_or_else(|error| panic!("{file}: {error:#}"));
        assert!(summary(&study).contains(fact), "{file}: {}", summary(&study));
        let refusal = |study: &Study, placement| remedies(on_picture(study.clone(), placement));
        if !is_named {
            assert_eq!(
                refusal(&study, PLACEMENT),
                [Remedy::Column("name".into()), Remedy::Stimulus],
                "{file}"
            );
            study = gaze(fixture(file), &Options { stimulus: Some("beach".into()), ..Options::default() })
                .unwrap();
        }
        if !is_placed {
            let first = refusal(&study, Placement::default()).remove(0);
            assert!(matches!(first, Remedy::Screen | Remedy::ScreenAndFit), "{file}");
            assert_eq!(refusal(&study, Placement { fit: None, ..PLACEMENT }), [Remedy::Fit], "{file}");
        }
        let paths = on_picture(study, if is_placed { Placement::default() } else { PLACEMENT }).unwrap();
        let [Scanpath { name, subject, fixations, onsets, .. }] = &paths[..] else {
            panic!("{file}: {paths:?}")
        };
        assert_eq!((&name[..], &fixations[..]), ("beach.png", &SCANPATH[..]), "{file}");
        assert!(
            *subject == "P01".into() || file.contains("pupil-surface") || file.contains("gazepoint"),
            "{file}"
        );
        assert!(
            onsets.as_ref().map_or(file.contains("coco"), |onsets| *onsets == [0.0, 250.0]),
            "{file}: {onsets:?}"
        );
    }
}

#[test]
fn without_pictures_places_stay_on_the_screen_and_trials_are_numbered() {
    let convert =
        |file, screen| gaze(fixture(file), &Options::default())?.place(Placement { screen, fit: None }, None);
    for (file, name, seconds) in [
        ("table/pro-lab.tsv", "beach.png", Some(0.7)),
        ("asc/eyelink.asc", "old photos/beach.png", Some(0.7)),
        ("table/pupil-surface.csv", "trial-1", None),
    ] {
        let Placed { scanpaths, notes, .. } = convert(file, PLACEMENT.screen).unwrap();
        assert_eq!(notes[0].remedies, [Remedy::Pictures], "{file}");
        let path = &scanpaths[0];
        assert_eq!(
            (&path.name[..], path.fixations[0].x, path.fixations[0].y, path.seconds),
            (name, 300.0, 200.0, seconds)
        );
    }
    assert_eq!(remedies(convert("table/gazepoint.csv", None)), [Remedy::Screen]);
}

#[test]
fn webgazers_samples_become_fixations_on_the_element_that_was_measured() {
    let [json, csv] = ["jspsych/webgazer.json", "jspsych/webgazer.csv"].map(|file| {
        let study = gaze(fixture(file), &Options::default()).unwrap();
        assert!(summary(&study).contains("trials without webgazer_data: 1"));
        let placed = study.clone().place(Placement::default(), None).unwrap();
        assert!(placed.scanpaths.iter().all(|path| path.webcam.is_some()));
        on_picture(study, Placement::default()).unwrap()
    });
    assert_eq!((&json, json[0].fixations.len()), (&csv, 2));
    for (found, real) in json[0].fixations.iter().zip(SCANPATH) {
        assert!((found.x, found.y) == (real.x, real.y) && (found.ms - real.ms).abs() < 30.0, "{found:?}");
    }
}

#[test]
fn samples_become_the_same_fixations() {
    for file in ["table/smi-samples.txt", "table/realeye-raw.csv", "table/data-viewer-samples.txt"] {
        let paths = on_picture(gaze(fixture(file), &Options::default()).unwrap(), PLACEMENT).unwrap();
        assert_eq!((paths.len(), paths[0].fixations.len(), paths[0].seconds), (1, 2, Some(0.6)), "{file}");
        for (found, real) in paths[0].fixations.iter().zip(SCANPATH) {
            assert!((found.x, found.y) == (real.x, real.y) && (found.ms - real.ms).abs() < 30.0, "{file}");
        }
    }
}

#[test]
fn the_other_eye_can_be_chosen() {
    for file in ["asc/eyelink.asc", "table/begaze-events.txt"] {
        let study = gaze(fixture(file), &Options { eye: Some(Eye::Right), ..Options::default() }).unwrap();
        assert_eq!(on_picture(study, PLACEMENT).unwrap()[0].fixations[0].x, 105.0, "{file}");
    }
}

#[test]
fn one_asc_recording_may_run_through_trials_that_name_their_pictures_afterwards() {
    let trial = |id: u32| {
        let at = 1000 * id;
        format!(
            "MSG {at} TRIALID {id}\nEFIX R {} 0 200 {id}0.0 20.0 9\nMSG {} !V TRIAL_VAR image my {id}.jpg\n",
            at + 30,
            at + 900
        )
    };
    let file = format!("START 0 RIGHT EVENTS\n{}{}END 3000\n", trial(1), trial(2));
    let paths = gaze(file, &Options::default()).unwrap().place(Placement::default(), None).unwrap().scanpaths;
    let found = Vec::from_iter(paths.iter().map(|path| (&path.name[..], path.fixations[0].x, path.seconds)));
    assert_eq!(found, [("my 1.jpg", 10.0, Some(1.0)), ("my 2.jpg", 20.0, Some(1.0))]);
}

#[test]
fn what_lies_on_no_picture_or_cannot_be_opened_is_refused_with_the_reason() {
    for (bytes, cause) in [
        (fixture("table/pro-lab-glasses.csv"), "Tobii Pro Lab recording from a scene camera"),
        (fixture("table/pupil-scene.csv"), "Pupil Player recording from a scene camera"),
        (b"SR_RESEARCH_1000FILE".into(), "edf2asc"),
        (b"\xd0\xcf\x11\xe0\xa1".into(), "save it as .xlsx"),
        (b"** CONVERTED FROM a.edf\n100 1.0 2.0 3.0".into(), "no fixation events"),
        (b"** CONVERTED FROM a.edf\nEVENTS HREF LEFT".into(), "head-referenced"),
        (b"trial_type,webgazer_data\nhtml,[]".into(), "webgazer_data is empty: 1"),
    ] {
        let error = format!("{:#}", gaze(bytes, &Options::default()).unwrap_err());
        assert!(error.contains(cause), "{error}");
    }
}
