//! Settings that a file has no use for, and messages that must stay true when one is given.

use gazeprint_core::Remedy;
use gazeprint_import::*;

use crate::{gaze, refusal, remedies, rows_at};

const TABLE: &str = "name,x,y,duration\na,5,5,90";
const ASC: &str = "MSG 0 hello\nEFIX L 10 99 90 5 5 9";
const JSON: &str = r#"{"name": "a", "X": 5, "Y": 5, "T": 90}"#;

#[test]
fn a_setting_with_no_effect_is_an_error() {
    let samples = format!("name,time,x,y\n{}", rows_at("a,{t},{place}", &["5,5"]));
    let none = Options::default;
    let column = |role| Options { columns: vec![(role, "scene".into())], ..none() };
    for (file, options, setting) in [
        (TABLE, Options { jitter: Some(5.0), ..none() }, "jitter"),
        (TABLE, Options { eye: Some(Eye::Left), ..none() }, "eye"),
        (ASC, Options { eye: Some(Eye::Right), ..none() }, "eye"),
        (ASC, Options { time_unit: Some(TimeUnit::Seconds), ..none() }, "time-unit"),
        (&samples, Options { duration_unit: Some(TimeUnit::Seconds), ..none() }, "duration-unit"),
        (ASC, Options { onset_message: Some("hell".into()), ..none() }, "onset-message"),
        (TABLE, Options { offset_message: Some("hello".into()), ..none() }, "offset-message"),
        (ASC, column(Role::Name), "column name"),
        (ASC, column(Role::X), "column x"),
        (JSON, column(Role::Subject), "column subject"),
    ] {
        assert_eq!(refusal(file, &options).remedies, [Remedy::Omit(setting.into())], "{file}");
    }
    let fitted = Placement { screen: None, fit: Some(Fit::Stretch) };
    assert_eq!(
        remedies(gaze(TABLE, &none()).unwrap().place(fitted, None)),
        [Remedy::Pictures, Remedy::Omit("fit".into())]
    );
    let on_screen = Placement { screen: "800x600".parse().ok(), fit: None };
    let mapped = gaze("name,x (MCS px),y (MCS px),duration\na,5,5,90", &none()).unwrap();
    assert_eq!(remedies(mapped.place(on_screen, None)), [Remedy::Fit, Remedy::Omit("screen".into())]);
}

#[test]
fn a_unit_that_was_given_is_not_asked_for() {
    let options = Options { time_unit: Some(TimeUnit::Seconds), ..Options::default() };
    for table in
        ["name,time,x,y\na,0,5,5\na,20,5,5", "name,onset,x,y,duration (ms)\na,0,5,5,250\na,0.001,6,6,180"]
    {
        let problem = refusal(table, &options);
        assert!(
            problem.cause.contains("the unit that was given")
                && !problem.remedies.contains(&Remedy::TimeUnit)
        );
    }
}

#[test]
fn columns_with_one_title_must_agree() {
    let table = "Trial,name,x,y,duration,Trial\n1,a,5,5,90,1\n2,a,5,5,90,2";
    assert!(gaze(table, &Options::default()).is_ok());
    let cause = refusal(table.replace("90,2", "90,7"), &Options::default()).cause;
    assert_eq!(cause, r#"line 3: columns 1 and 6 are both called "Trial", and differ; rename or remove one"#);
}
