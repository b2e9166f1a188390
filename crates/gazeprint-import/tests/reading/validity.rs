//! Rows that are not gaze.

use gazeprint_core::Remedy;
use gazeprint_import::*;

use crate::{outline, refusal, rows_at, scanpaths};

#[test]
fn a_lost_eye_is_no_fixation_in_any_format() {
    for lost in ["0,0", "0.0,-0.0", "-1,-1", "-32768,-32768", "-32768,77", "-9999,-9999", "1e8,1e8"] {
        let places = ["100,50", lost, "300,50"];
        let [x, y] = [0, 1].map(|axis| places.map(|place| place.split(',').nth(axis).unwrap()));
        let each = |row: &dyn Fn(usize) -> String| String::from_iter((0..3).map(row));
        let sample = |index: usize| {
            format!(r#"{{"t": {}, "x": {}, "y": {}}}"#, 20 * index, x[index / 20], y[index / 20])
        };
        for file in [
            format!("time,x,y\n{}", rows_at("{t},{place}", &places)),
            format!("x,y,duration\n{}", each(&|index| format!("{},400\n", places[index]))),
            each(&|index| format!("EFIX R {} 0 400 {} {} 9\n", 400 * index, x[index], y[index])),
            format!(r#"{{"webgazer_data": [{}]}}"#, Vec::from_iter((0..60).map(sample)).join(",")),
        ] {
            assert_eq!(outline(&scanpaths(&file, &Options::default())), "trial-1 100 300", "{file}");
        }
    }
}

#[test]
fn zero_is_a_place_when_it_is_the_centre() {
    let options = Options { origin: Some(Origin::Centre), ..Options::default() };
    let study = crate::gaze("name,x,y,duration\na,0,0,200\na,90,-1,200", &options).unwrap();
    let placed = study.place(Placement { screen: "800x600".parse().ok(), fit: None }, None).unwrap();
    assert_eq!(outline(&placed.scanpaths), "a 400 490");
}

#[test]
fn a_flag_or_a_label_leaves_a_row_out() {
    for (title, good, bad) in [
        ("valid", "1.0", "0.0"),
        ("Valid", "TRUE", ""),
        ("confidence", "0.9", "0.1"),
        ("label", "Fixation", "Saccade"),
        ("Event Type", "F", "S"),
        ("class", "FIXA", "blink"),
        ("Ereignis", "fixation", "saccade"),
    ] {
        let places = [
            format!("200,50,{bad}"),
            format!("100,50,{good}"),
            format!("200,50,{bad}"),
            format!("300,50,{good}"),
        ];
        let places = places.each_ref().map(String::as_str);
        for file in [
            format!("time,x,y,{title}\n{}", rows_at("{t},{place}", &places)),
            format!("duration,x,y,{title}\n400,{}", places.join("\n400,")),
        ] {
            assert_eq!(outline(&scanpaths(&file, &Options::default())), "trial-1 100 300", "{file}");
        }
    }
    let coded = refusal("time,x,y,validity\n0,5,5,0\n20,5,5,4", &Options::default());
    assert_eq!(coded.remedies, [Remedy::NoColumn("valid".into())]);
    let other = "name,category,x,y,duration\na,food,100,5,90\nb,F,200,5,90";
    assert_eq!(outline(&scanpaths(other, &Options::default())), "a 100; b 200");
}

#[test]
fn a_scene_cameras_pixels_are_refused_whatever_else_is_exported() {
    for header in [
        "timestamp [ns],gaze x [px],gaze y [px]",
        "Recording timestamp,Recording media name,Gaze point X,Gaze point Y",
        "Recording timestamp,Gyro X,Gaze point X,Gaze point Y",
        "pupil_timestamp,world_index,norm_pos_x,norm_pos_y",
    ] {
        assert!(
            refusal(format!("{header}\n1,2,3,4"), &Options::default()).cause.contains("scene camera"),
            "{header}"
        );
    }
}
