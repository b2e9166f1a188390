//! A folder that holds one recording twice.

use gazeprint_core::{Subject, fixation_table, write_scanpaths};
use gazeprint_import::*;

use crate::{outline, rows_at, scanpaths};

const FIXATIONS: &str = "image,x,y,duration\na.png,101,50,390\na.png,301,50,380\n";

/// Its viewers, and an outline of its trials.
fn folder(files: &[(&str, &str)]) -> (String, String) {
    let sources = files.iter().map(|(name, text)| Source::from_bytes(name, text.as_bytes()));
    let study = read(&Vec::from_iter(sources), &Options::default()).unwrap();
    (Subject::list(&study.subjects()), outline(&study.place(Placement::default(), None).unwrap().scanpaths))
}

#[test]
fn a_viewing_is_read_once_in_its_best_form() {
    let samples = format!("image,time,x,y\n{}", rows_at("a.png,{t},{place}", &["100,50", "300,50"]));
    let mut converted = scanpaths(FIXATIONS, &Options::default());
    converted[0].fixations.iter_mut().for_each(|at| at.x -= 50.0);
    let json = write_scanpaths(&converted).unwrap();
    let csv = fixation_table(&converted).csv().unwrap();
    let scene = "timestamp [ns],gaze x [px],gaze y [px]\n1,2,3";
    for files in [
        &[("p1_all_gaze.csv", &samples[..]), ("p1_fixations.csv", FIXATIONS)][..],
        &[("p1.csv", FIXATIONS), ("p1 Samples.csv", &samples)],
        &[("converted.json", &json), ("out.csv", &csv), ("p1.csv", FIXATIONS)],
        &[("p1.csv", FIXATIONS), ("p1.txt", FIXATIONS), ("gaze.csv", scene)],
    ] {
        assert_eq!(folder(files), ("p1".into(), "a.png 101 301".into()), "{files:?}");
    }
    assert_eq!(folder(&[("fixations/p1.csv", FIXATIONS), ("raw/p1.csv", &samples)]).1, "a.png 101 301");
}

#[test]
fn other_viewers_and_other_viewings_are_kept() {
    let samples = format!("image,time,x,y\n{}", rows_at("a.png,{t},{place}", &["100,50", "300,50"]));
    assert_eq!(
        folder(&[("p1_fixations.csv", FIXATIONS), ("p2_gaze.csv", &samples)]).1,
        "a.png 101 301; a.png 100 300"
    );
    let first = "subject,image,x,y,duration\np1,a.png,101,50,390\np1,a.png,301,50,380";
    let second = first.replace("390", "250");
    assert_eq!(folder(&[("monday.csv", first), ("friday.csv", &second)]).1, "a.png 101 301; a.png 101 301");
}
