//! Which picture was on show when, as experiments' messages and columns tell it.

use gazeprint_core::Remedy;
use gazeprint_import::*;

use crate::{gaze, outline, refusal, rows_at, scanpaths, summary};

/// From lines of `TIME WHAT`, where what is `START`, `END`, a fixation's x or a message. Fixations last 300 ms.
fn asc(lines: &str) -> String {
    let line = |line: &str| match line.trim().split_once(' ').unwrap() {
        (ms, kind @ ("START" | "END")) => format!("{kind} {ms}\n"),
        (ms, x) if x.parse::<u32>().is_ok() => format!("EFIX L {ms} 0 300 {x} 50 9\n"),
        (ms, text) => format!("MSG {ms} {text}\n"),
    };
    lines.split('|').map(line).collect()
}

/// A cross at x = 10 until 1400 ms, a picture at 20 and 30 until 2200, and a blank screen at 40.
fn trial([before, first, onset, offset, after]: [&str; 5]) -> String {
    let at = |ms: u32, texts: &str| {
        String::from_iter(
            texts.split('+').filter(|text| !text.is_empty()).map(|text| format!("{ms} {text}|")),
        )
    };
    let lines = [
        at(900, before),
        at(1000, "START"),
        at(1002, first),
        at(1010, "10"),
        at(1400, onset),
        at(1450, "20"),
        at(1800, "30"),
        at(2200, offset),
        at(2250, "40"),
        at(2600, "END"),
        at(2610, after),
    ];
    asc(lines.concat().trim_end_matches('|'))
}

#[test]
fn a_trial_has_only_the_gaze_on_its_picture_however_its_messages_are_worded() {
    for messages in [
        ["!V IMGLOAD FILL a.png", "", "SYNCTIME", "!V CLEAR 0 0 0", ""],
        ["", "!V IMGLOAD FILL a.png", "SYNCTIME", "!V CLEAR 0 0 0", ""],
        [
            "TRIALID 1",
            "!V CLEAR 0 0 0",
            "image_onset+!V CLEAR 0 0 0+!V IMGLOAD FILL a.png",
            "blank_screen",
            "",
        ],
        ["TRIALID a.png", "", "DISPLAY ON", "DISPLAY OFF", ""],
        ["", "SYNCTIME+CROSS_ON", "SYNCTIME", "MASK", "!V TRIAL_VAR image a.png"],
        ["", "FixationOnset", "StimulusOnset", "StimulusOffset", "var image a.png"],
        ["", "fixation cross on", "cross off", "ITI", "info image:a.png"],
        [
            "",
            "CROSS_ON+!V DRAW_LIST 1.vcl",
            "!V DRAW_LIST 2.vcl",
            "BLANK+!V DRAW_LIST 3.vcl",
            "var image a.png",
        ],
        ["", "", "onset_a.png", "offset_a.png", ""],
        ["", "", "a.png", "TRIAL_RESULT 0", ""],
        ["", "", "Trial Start+stim=a.png", "TRIAL_END", ""],
        ["", "", "!V IAREA RECTANGLE 1 0 0 9 9 b.png+show 'a.png'", "picture off", ""],
    ] {
        let paths = scanpaths(trial(messages), &Options::default());
        assert_eq!(outline(&paths), "a.png 20 30", "{messages:?}");
        assert_eq!(
            (paths[0].seconds, paths[0].onsets.clone()),
            (Some(0.8), Some(vec![50.0, 400.0])),
            "{messages:?}"
        );
    }
}

#[test]
fn an_onset_that_no_message_settles_is_asked_for() {
    let options = Options {
        onset_message: Some("go".into()),
        offset_message: Some("Question".into()),
        ..Options::default()
    };
    for [first, onset, offset] in [
        ["!V DRAW_LIST 1.vcl", "GO+!V DRAW_LIST 2.vcl", "question+!V DRAW_LIST 3.vcl"],
        ["SYNCTIME", "SYNCTIME+go_3", "question 1"],
        ["fixation_on+goal", "go", "question"],
    ] {
        let file = trial(["", first, onset, offset, "var image a.png"]);
        assert_eq!(refusal(&file, &Options::default()).remedies, [Remedy::OnsetMessage], "{first}");
        assert_eq!(outline(&scanpaths(&file, &options)), "a.png 20 30", "{first}");
    }
}

#[test]
fn a_picture_named_between_two_trials_goes_to_its_own() {
    for lines in [
        "900 info a.png|1000 START|1010 10|1400 END|1410 info b.png|3000 START|3010 20|3400 END",
        "1000 START|1010 10|1400 END|2900 info a.png|3000 START|3010 20|3400 END|4900 info b.png",
        "0 info logo.png|2000 START|2010 10|2400 END|2410 info a.png|3000 START|3010 20|3400 END|3410 info b.png",
        "900 var i a.png|950 TRIALID 1|1000 START|1010 10|1400 END|2900 var i b.png|2950 TRIALID 2|3000 START|3010 20",
        "1000 START|1005 !V IMGLOAD FILL a.png|1010 10|1400 END|2990 !V IMGLOAD FILL b.png|3000 START|3010 20|3400 END",
        "990 !V IMGLOAD FILL a.png|1000 START|1010 10|2990 !V IMGLOAD FILL b.png|3000 START|3010 20|3400 END",
        "1000 START|1010 10|1390 !V IMGLOAD FILL a.png|1400 END|3000 START|3010 20|3390 !V IMGLOAD FILL b.png|3400 END",
        "0 START|990 a.png|1000 TRIALID 1|1010 10|2990 b.png|3000 TRIALID 2|3010 20|3400 END",
        "5000 START|5005 a.png|5010 10|5400 END|900 TRIALID 1|1000 START|1005 b.png|1010 20|1400 END",
    ] {
        assert_eq!(outline(&scanpaths(asc(lines), &Options::default())), "a.png 10; b.png 20", "{lines}");
    }
}

#[test]
fn a_trial_that_ends_before_its_picture_has_no_gaze_on_it() {
    let whole = |id: u32| {
        format!(
            "{id}000 TRIALID {id}|{id}000 START|{id}400 SYNCTIME|{id}410 {id}0|{id}800 END|{id}810 var i {id}.png"
        )
    };
    let aborted = "3000 TRIALID 3|3000 START|3010 30|3400 END|3410 var i 3.png";
    let blinked = "4000 TRIALID 4|4000 START|4010 40|4400 !V IMGLOAD FILL 4.png";
    let file = asc(&format!("{}|{}|{aborted}", whole(1), whole(2)));
    assert_eq!(outline(&scanpaths(file, &Options::default())), "1.png 10; 2.png 20");
    let file = asc(&format!("{}|{blinked}", whole(1))) + "EBLINK L 4350 4790 440\nEND 4800";
    assert_eq!(outline(&scanpaths(file, &Options::default())), "1.png 10");
}

#[test]
fn a_variable_picks_one_of_the_pictures_that_a_trial_draws() {
    let options = Options { columns: vec![(Role::Name, "scene".into())], ..Options::default() };
    let file = trial([
        "",
        "!V IMGLOAD FILL cross.png",
        "!V IMGLOAD FILL a.png",
        "!V IMGLOAD FILL mask.png",
        "scene=a",
    ]);
    assert_eq!(outline(&scanpaths(&file, &Options::default())), "cross.png 10; a.png 20 30; mask.png 40");
    assert_eq!(outline(&scanpaths(&file, &options)), "a 20 30");
    assert_eq!(refusal(file.replace("scene=a", "scene=b"), &options).remedies, [Remedy::OnsetMessage]);
}

#[test]
fn two_pictures_are_both_named_in_the_message() {
    let report = "CURRENT_FIX_X\tCURRENT_FIX_Y\tCURRENT_FIX_DURATION\tleft\tright\n5\t5\t90\ta.png\tb.png";
    let samples = r#"[{"x": 5, "y": 5, "t": 0}, {"x": 5, "y": 5, "t": 50}, {"x": 5, "y": 5, "t": 100}]"#;
    let jspsych =
        format!(r#"{{"stimulus": "<img src='a.png'><img src='b.png'>", "webgazer_data": {samples}}}"#);
    for file in [trial(["", "", "", "", "var left a.png+var right b.png"]), report.into(), jspsych] {
        let study = gaze(&file, &Options::default()).unwrap();
        assert!(summary(&study).contains("several pictures are named"), "{file}");
        let cause = study
            .place(Placement::default(), Some(&mut |_| anyhow::bail!("missing")))
            .unwrap_err()
            .to_string();
        assert!(cause.contains("names both a.png") && cause.contains("and b.png"), "{cause}");
    }
}

#[test]
fn messages_among_samples_divide_them_even_after_a_spreadsheet_has_padded_them() {
    let rows = rows_at("p1,{t},{place}", &["100,50", "200,50", "300,50", "400,50"]);
    for [start, stop] in [
        ["MSG,400,start_trial", "MSG,1200,stop_trial"],
        ["400,start_trial", "1200,stop_trial"],
        ["p1,400,start_trial,", "p1,1200,stop_trial,"],
    ] {
        let rows = rows
            .replace("p1,400,", &format!("{start}\np1,400,"))
            .replace("p1,1200,", &format!("{stop}\np1,1200,"));
        let paths = scanpaths(format!("subject,time,x,y\n{rows}"), &Options::default());
        assert_eq!((&outline(&paths)[..], paths[0].seconds), ("trial-1 200 300", Some(0.8)), "{start}");
    }
    let cut_short =
        format!("name,subject,time,x,y\n{}a.png,p1,400", rows_at("a.png,p1,{t},{place}", &["5,5"]));
    assert!(refusal(cut_short, &Options::default()).cause.contains("it has 3 cells"));
}

#[test]
fn a_log_too_long_to_hold_is_cut_as_a_short_one_is() {
    // 500 Hz for twenty minutes. The eye moves every 400 ms, and a picture is shown for 1 s of every 4.
    let row = |index: u32| {
        let message = match index % 2000 {
            0 => format!("{},{}.png\n", 2 * index, index / 2000),
            500 => format!("{},blank\n", 2 * index),
            _ => String::new(),
        };
        format!("{message}{},{},{}\n", 2 * index, 100 + index / 200 % 2 * 300, 100 + index % 3)
    };
    let paths = scanpaths(
        String::from_iter(["t,x,y\n".into()].into_iter().chain((0..600_000).map(row))),
        &Options::default(),
    );
    assert_eq!(paths.len(), 300);
    for path in &paths {
        assert_eq!((path.fixations.len(), path.seconds), (3, Some(1.0)), "{path:?}");
        assert!(path.onsets.as_ref().unwrap()[0] <= 1.0 && path.fixations[2].ms < 200.0, "{path:?}");
    }
}

#[test]
fn a_tables_onsets_count_from_the_pictures_appearance() {
    for (rows, expected, last_onsets) in [
        ("a,-700,300,10,5\na,-100,300,20,5\na,250,300,30,5", "a 20 30", [-100.0, 250.0]),
        ("a,40,300,10,5\na,400,300,20,5\nb,3040,300,30,5\nb,3400,300,40,5", "a 10 20; b 30 40", [0.0, 360.0]),
        ("a,40,300,10,5\na,400,300,20,5\nb,240,300,30,5\nb,600,300,40,5", "a 10 20; b 30 40", [240.0, 600.0]),
    ] {
        let paths = scanpaths(format!("name,onset,duration,x,y\n{rows}"), &Options::default());
        assert_eq!(
            (&outline(&paths)[..], paths.last().unwrap().onsets.as_deref()),
            (expected, Some(&last_onsets[..]))
        );
    }
    let other_clock = "name,image onset,onset,duration,x,y\na,90000,40,300,10,5";
    assert_eq!(refusal(other_clock, &Options::default()).remedies, [Remedy::NoColumn("shown".into())]);
    let baseline = String::from_iter(
        (-20..20).map(|index| format!("a,{},{},5\n", 20 * index, if index < 0 { 100 } else { 300 })),
    );
    assert_eq!(outline(&scanpaths(format!("name,time,x,y\n{baseline}"), &Options::default())), "a 300");
}

#[test]
fn a_column_of_phases_tells_the_cross_from_the_picture() {
    let phases = ["fixation,100,5", "view,200,5", "view,300,5", "ITI,400,5"];
    let fixations = (0..).zip(phases).map(|(index, phase)| format!("a,{},390,{phase}\n", 400 * index));
    for table in [
        format!("image,time,phase,x,y\n{}", rows_at("a,{t},{place}", &phases)),
        format!("image,onset,duration,phase,x,y\n{}", String::from_iter(fixations)),
    ] {
        let paths = scanpaths(table, &Options::default());
        assert_eq!((&outline(&paths)[..], paths[0].onsets.as_ref().unwrap()[0]), ("a 200 300", 0.0));
    }
}

#[test]
fn data_viewers_periods_are_told_apart() {
    let header = "IP_LABEL,TRIAL_START_TIME,IP_START_TIME,IP_END_TIME,CURRENT_FIX_START,CURRENT_FIX_DURATION,CURRENT_FIX_X,CURRENT_FIX_Y,scene";
    let report = format!(
        "{header}\nCross,5000,5000,5500,10,400,10,5,a.png\nViewing,5000,5500,7500,720,300,20,5,a.png"
    );
    let paths = scanpaths(&report, &Options::default());
    assert_eq!((&outline(&paths)[..], paths[0].onsets.clone()), ("a.png 20", Some(vec![220.0])));
    let paths = scanpaths(report.replace("TRIAL_START_TIME", "other"), &Options::default());
    assert_eq!((paths[0].onsets.clone(), paths[0].seconds), (None, Some(2.0)));
}
