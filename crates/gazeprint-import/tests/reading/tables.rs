use crate::{gaze, remedies, rows_at, summary};
use gazeprint_core::gaze::Quality;
use gazeprint_core::{Fixation, Problem, Remedy, Subject, write_scanpaths};
use gazeprint_import::*;

const FIXATIONS: &str =
    "name,subject,x,y,duration\na.png,007,10.5,20,200\na.png,007,30,40.25,300\nb.png,7,1,2,100\n";

/// At 50 Hz from `start`: 400 ms at one place with a lost sample, and 600 ms at another.
fn samples(subject: &str, start: u32) -> Vec<String> {
    let row = |index: u32| {
        let place = if index == 5 {
            "NaN,".into()
        } else {
            format!("{},{}", if index < 20 { 100 } else { 500 }, 300 + index % 2)
        };
        format!("a.png,{subject},{},{place}\n", start + 20 * index)
    };
    (0..50).map(row).collect()
}

#[test]
fn a_table_of_fixations_reads_the_same_however_it_is_saved() {
    let clean = read_scanpaths(FIXATIONS.as_bytes()).unwrap();
    assert_eq!(
        clean[0].fixations,
        [Fixation { x: 10.5, y: 20.0, ms: 200.0 }, Fixation { x: 30.0, y: 40.25, ms: 300.0 }]
    );
    assert!(matches!((&clean[0].subject, &clean[1].subject), (Subject::Text(_), Subject::Number(7))));
    for saved in [
        FIXATIONS.replace(',', "\t").replace('\n', "\r\n"),
        FIXATIONS.replace(',', ";").replace("0.", "0,"),
        FIXATIONS.replace('\n', ",,\n,,,\n\n"),
        format!("\u{feff}[Study 1]\n\n{}", FIXATIONS.replace("x,y,duration", " X (px), Y ,Duration [ms]")),
        FIXATIONS.replace('\n', "\r").replace(',', " "),
        FIXATIONS.replace("name,subject,x,y,duration", "Stimulus,Participant ID,fix_x,FixY,dur_msec"),
        FIXATIONS.replace("007", r#""=""007""""#) + "b.png,7,NA,,100\nExported on Monday,,,,\n",
    ] {
        assert_eq!(read_scanpaths(saved.as_bytes()).unwrap(), clean, "{saved}");
    }
}

#[test]
fn samples_become_fixations_with_onsets_even_when_viewers_are_interleaved() {
    let rows: String =
        samples("ada", 0).into_iter().zip(samples("bo", 1_700_000)).map(|(a, b)| a + &b).collect();
    let table = format!("name,subject,time,x,y\n{rows}b.png,bo,0,,\n");
    let found = read_scanpaths(table.as_bytes()).unwrap();
    let notes = summary(&gaze(&table, &Options::default()).unwrap());
    assert_eq!(found.len(), 2);
    for path in &found {
        assert_eq!(
            path.fixations,
            [Fixation { x: 100.0, y: 300.5, ms: 375.0 }, Fixation { x: 500.0, y: 300.5, ms: 585.0 }]
        );
        assert_eq!((path.seconds, path.onsets.as_deref()), (Some(1.0), Some(&[0.0, 405.0][..])));
    }
    assert!(notes.contains("trials with no fixation: 1") && notes.contains("as in blinks: 3"), "{notes}");
    assert_eq!(read_scanpaths(write_scanpaths(&found).unwrap().as_bytes()).unwrap(), found);
    let blurred = gaze(&table, &Options { jitter: Some(1000.0), ..Options::default() }).unwrap();
    assert!(summary(&blurred).contains("Fixations 2\n"));
}

#[test]
fn a_recording_too_long_to_hold_loses_no_fixation() {
    // 500 Hz for twenty minutes, with a new place every 400 ms.
    let row = |index: u32| format!("{},{},{}\n", 2 * index, 100 + index / 200 % 2 * 300, 100 + index % 3);
    let table = String::from_iter(["t,x,y\n".into()].into_iter().chain((0..600_000).map(row)));
    let placed = gaze(&table, &Options::default()).unwrap().place(Placement::default(), None).unwrap();
    assert_eq!((placed.scanpaths[0].fixations.len(), placed.scanpaths[0].seconds), (3000, Some(1200.0)));
    assert!(format!("{:#}", placed.for_a_model().unwrap_err()).contains("cut the recording into trials"));
}

#[test]
fn thousands_are_read_where_the_file_shows_which_mark_is_decimal() {
    for rows in [
        "a;1.204,5;20;1.300",
        "a;1,204.5;20;1,300",
        "a;1 204,5;20;1\u{a0}300",
        "a;1'204.5;20;1'300",
        "a;1204,5;20;1.300",
        "a;\"1,204.50\";20;1300",
    ] {
        let read = read_scanpaths(format!("name;x;y;duration\n{rows}").as_bytes()).unwrap();
        assert_eq!(read[0].fixations, [Fixation { x: 1204.5, y: 20.0, ms: 1300.0 }], "{rows}");
    }
    let late = format!("name;x;y;duration\na;5;5;1,300\n{}a;5.5;5;90", "a;5;5;90\n".repeat(3000));
    for table in [&late, "name;x;y;duration\na;1,5;2.5;1,300", "name;x;y;duration\na;1,20,4.5;5;90"] {
        assert!(gaze(table, &Options::default()).is_err(), "{table:.50}");
    }
}

#[test]
fn units_come_from_titles_from_a_row_of_them_or_from_the_user() {
    let placed = |table: &str, units| {
        let study = gaze(table, &Options { units, ..Options::default() }).unwrap();
        study.place(Placement { screen: "800x600".parse().ok(), fit: None }, None).unwrap().scanpaths
    };
    for (table, units) in [
        ("name,x (%),y (%),duration\na,25,75,200", None),
        ("name,x_pct,y_pct,duration\na,25,75,200", None),
        ("name,x,y,duration\n,[%],[%],[s]\na,25,75,0.2", None),
        ("name,x,y,duration\n-,px,px,µs\na,200,450,200000", None),
        ("name,x [height],y [height],duration\na,-0.3333333,-0.25,200", None),
        ("name,x,y,duration\na,-0.3333333,-0.25,200", Some(Units::Height)),
        ("name,x,y,duration\na,-0.5,-0.5,200", Some(Units::PsychopyNorm)),
    ] {
        assert_eq!(
            placed(table, units)[0].fixations,
            [Fixation { x: 200.0, y: 450.0, ms: 200.0 }],
            "{table}"
        );
    }
    let centred = "name,x,y,duration\na,-200,40,90\na,150,-90,90\na,-30,-10,90\na,20,20,90";
    assert_eq!(remedies(gaze(centred, &Options::default())), [Remedy::Origin]);
    assert_eq!(
        remedies(gaze("name,x,y,duration\n,deg,deg,ms\na,5,5,90", &Options::default())),
        [Remedy::Units]
    );
}

#[test]
fn onsets_that_are_no_times_are_left_out() {
    for (table, onsets) in [
        (
            "start,end,startT,endT,dur,xpos,ypos\n0,120,0,200,200,5,5\n150,330,250,550,300,6,6",
            Some(vec![0.0, 250.0]),
        ),
        ("start,end,dur,xpos,ypos\n0,120,200,5,5\n150,330,300,6,6", None),
        ("timestamp,duration,x,y\n1.71202E+12,200,5,5\n1.71202E+12,300,6,6", None),
        ("timestamp,duration,x,y\n1712020000000,200,5,5\n1712020000000,300,6,6", None),
        ("timestamp,duration,x,y\n1712020000000,200,5,5\n1712020000250,300,6,6", Some(vec![0.0, 250.0])),
    ] {
        let study = gaze(table, &Options::default()).unwrap();
        assert_eq!(study.notes().len(), usize::from(!table.contains("startT")), "{table}");
        assert_eq!(study.place(Placement::default(), None).unwrap().scanpaths[0].onsets, onsets, "{table}");
    }
}

#[test]
fn a_trials_number_may_be_written_as_a_decimal() {
    assert_eq!(crate::scanpaths("trial,x,y,duration\n8.0,5,5,90", &Options::default())[0].name, "trial-8");
}

#[test]
fn a_name_is_one_in_both_of_unicodes_forms() {
    let table = "name,subject,x,y,duration\ncaf\u{e9},Zo\u{eb},5,5,90\ncafe\u{301},Zoe\u{308},6,6,90";
    let mut study = gaze(table, &Options::default()).unwrap();
    study.choose(&"Zoe\u{308}".into());
    assert!(summary(&study).contains("Trials 1, on caf\u{e9}\nFixations 2"), "{}", summary(&study));
}

#[test]
fn options_map_unusual_columns_and_units() {
    let table = "Bild;Proband;GX;GY;Dauer\na.png;007;10,5;20;0,2\na.png;007;30;40,25;0,3\nb.png;7;1;2;0,1\n";
    let problem = Problem::of(&gaze(table, &Options::default()).unwrap_err());
    assert!(problem.cause.contains("Bild, Proband, GX"), "{problem}");
    assert_eq!(problem.remedies, [Remedy::Column("x".into())]);
    let columns = [(Role::Subject, "proband"), (Role::X, "GX"), (Role::Y, "GY"), (Role::Duration, "Dauer")];
    let mut options =
        Options { columns: columns.map(|(role, title)| (role, title.into())).into(), ..Options::default() };
    assert_eq!(remedies(gaze(table, &options)), [Remedy::DurationUnit]);
    options.duration_unit = Some(TimeUnit::Seconds);
    let placed = gaze(table, &options).unwrap().place(Placement::default(), None).unwrap();
    assert_eq!(placed.scanpaths, read_scanpaths(FIXATIONS.as_bytes()).unwrap());
    options.columns.push((Role::Name, "Foto".into()));
    assert!(gaze(table, &options).unwrap_err().to_string().contains("no column \"Foto\""));
}

#[test]
fn several_files_are_viewers_unless_they_say_whose_they_are() {
    let table = b"image,x,y,duration\na.png,10,20,200";
    let files = [
        ("ada.csv", &table[..]),
        ("notes.txt", b"It rained."),
        ("b/gaze.csv", table),
        ("all.csv", FIXATIONS.as_bytes()),
    ];
    let study =
        read(&files.map(|(name, bytes)| Source::from_bytes(name, bytes)), &Options::default()).unwrap();
    assert_eq!(Subject::list(&study.subjects()), "ada, b/gaze, 007, 7");
    assert_eq!(study.notes(), [Problem::new("no gaze was found in notes.txt", [])]);
    let unknown = ["a.txt", "b.txt"].map(|name| Source::from_bytes(name, b"It rained."));
    assert_eq!(remedies(read(&unknown, &Options::default())), [Remedy::Column("x".into())]);
}

#[test]
fn limits_are_refused_without_reading_on() {
    let endless = |start: &'static str, bytes| Source {
        name: String::new(),
        bytes,
        open: Box::new(move || Ok(Box::new(std::io::Read::chain(start.as_bytes(), std::io::repeat(b'7'))))),
    };
    let blank = |start: &'static str| Source {
        name: String::new(),
        bytes: 0,
        open: Box::new(move || {
            let lines = format!("{}\n", " ".repeat(4000)).repeat(20_000);
            Ok(Box::new(std::io::Cursor::new(start.to_owned() + &lines)))
        }),
    };
    for (source, cause) in [
        (endless("name,x,y,duration\n", 17 << 30), "16 GB"),
        (endless("[{", 300 << 20), "256 MB"),
        (endless("name,x,y,duration\n\"", 0), "quotation mark"),
        (endless(r#"[{"name": ""#, 0), "16 MB"),
        (blank("name,x,y,duration\n"), "blank lines"),
        (blank("** CONVERTED FROM a.edf\n"), "blank lines"),
    ] {
        let error = format!("{:#}", read(&[source], &Options::default()).unwrap_err());
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn what_cannot_be_read_for_sure_names_its_cause() {
    let sampled = |rows: &str| format!("name,time,x,y\n{rows}");
    for (table, cause) in [
        (FIXATIONS.replace("10.5", "10,5"), "line 2: it has 6 cells"),
        (
            FIXATIONS
                .replace("300", "\"1,300\"")
                .replace(".5", "")
                .replace(".25", "")
                .replace('\n', "\r\n\r\n"),
            "line 5: duration is \"1,300\", which may have",
        ),
        ("name;x;y;duration\ra;5;5;1.300".into(), "line 2: duration is \"1.300\", which may have"),
        (FIXATIONS.replace("30,", "left,"), "line 3: x is \"left\", not a number"),
        (FIXATIONS.replace("00\n", "\n"), "looks like seconds"),
        (FIXATIONS.replace("00\n", "00000\n"), "looks like microseconds"),
        (FIXATIONS.replace(",x,", ",x (deg),"), "cannot convert"),
        (FIXATIONS.replace("subject", "X"), "could both be x"),
        (FIXATIONS.replace("duration", "pupil"), "needs the columns"),
        (FIXATIONS.replace("b.png", ""), "line 4: it has no picture's name"),
        (FIXATIONS.replace("007", "Jos\u{fffd}"), "save the file as UTF-8"),
        ("name,x,y,duration\n".to_owned() + &"a,5,5,90\nb,5,5,90\n".repeat(3), "sort the rows"),
        ("name,x,y,duration\na,0.5,0.4,90".into(), "looks like fractions"),
        ("x,y,duration\n5,4,90".into(), "does not name its pictures"),
        ("name,x,y,duration,note\na,5,5,90,\"oh\na,6,6,90,".into(), "quotation mark is not closed"),
        ("name,fix index,x,y,duration\na,2,5,5,90\na,1,6,6,90".into(), "line 3: the fixations' numbers go"),
        ("name,X,Y,T\na,5,5,250\na,6,6,180".into(), "the times are durations"),
        (sampled(""), "no rows"),
        (sampled("a,0,1,1\na,0.033,1,1\n"), "ms apart"),
        (sampled("a,0,1,1\na,33000,1,1\n"), "ms apart"),
        (sampled("a,1.75469E+18,1,1\n"), "a spreadsheet has rounded"),
        (sampled("a,33,1,1\na,0,1,1\n"), "line 3: time goes backwards"),
        (sampled("a,0,,\na,33,1e8,1e8\n"), "no fixation is left in it (samples lost, as in blinks: 2"),
    ] {
        let error = format!("{:#}", read_scanpaths(table.as_bytes()).unwrap_err());
        assert!(error.contains(cause), "{table}: {error}");
    }
}

#[test]
fn what_a_setting_would_settle_names_that_setting() {
    use Remedy::{Column, DurationUnit, NoColumn, TimeUnit, Units};
    for (table, expected) in [
        ("name,x,y,duration\na,0.5,0.4,90", vec![Units]),
        ("name,x (deg),y,duration\na,5,4,90", vec![Units]),
        ("name,x,X,y,duration\na,5,5,4,90", vec![Column("x".into())]),
        ("name,X,Y,T\na,5,5,250\na,6,6,180", vec![Column("duration".into())]),
        ("name,time,x,y\na,0,1,1\na,0.033,1,1", vec![TimeUnit]),
        ("name,time,x,y\na,0,1,1\na,33000,1,1", vec![TimeUnit]),
        (
            "name,onset,x,y,duration\na,0,5,5,250\na,0.3,6,6,180",
            vec![TimeUnit, DurationUnit, NoColumn("duration".into())],
        ),
    ] {
        assert_eq!(remedies(read_scanpaths(table.as_bytes())), expected, "{table}");
    }
}

#[test]
fn a_row_of_units_may_say_that_there_are_none() {
    let read = |units: &str| {
        gazeprint_import::read_scanpaths(format!("name,x,y,duration\n{units}a.png,5,6,200\n").as_bytes())
            .unwrap()
    };
    assert_eq!(read(",-,-,-\n"), read(""));
}

#[test]
fn a_viewers_fixations_do_not_depend_on_whose_samples_came_before() {
    // Ada's first trial is far steadier than her others, and is the one that fills a batch of 2^19 samples.
    let trial = |viewer: &str, picture: usize, count: usize, reach: usize| {
        let x = |index: usize| 300 + reach * (index / 150 % 2) + index * 7 % 5;
        String::from_iter(
            (0..count).map(|index| format!("{picture},{viewer},{},{},200\n", 2 * index, x(index))),
        )
    };
    let ada = trial("ada", 0, 1500, 12) + &trial("ada", 1, 1500, 900) + &trial("ada", 2, 1500, 900);
    let before = String::from_iter((0..349).map(|picture| trial("bo", picture, 1500, 400)));
    let read = |rows: &str| read_scanpaths(format!("name,subject,time,x,y\n{rows}").as_bytes()).unwrap();
    assert_eq!(read(&(before + &ada))[349..], read(&ada));
}

#[test]
fn a_webcams_samples_are_known_by_their_rate_and_jitter() {
    let quality = |header: &str, ms: usize, noise: usize| {
        let row = |index: usize| {
            let [x, y] = [37, 61].map(|stride| {
                300 + 300 * (index * ms / 500 % 2) + index * index * stride % 101 * noise / 100
            });
            format!("a.png,{},{x},{y}\n", index * ms)
        };
        let study = gaze(format!("{header}\n{}", String::from_iter((0..600).map(row))), &Options::default());
        study.unwrap().place(Placement::default(), None).unwrap().scanpaths[0].webcam
    };
    let plain = "name,time,x,y";
    assert_eq!([quality(plain, 33, 10), quality(plain, 4, 100)], [None; 2]);
    assert_eq!(
        [quality(plain, 33, 100), quality(plain, 66, 100)],
        [Some(Quality::Typical), Some(Quality::Poor)]
    );
    let tobii = "Presented Media name,Recording timestamp [ms],Gaze point X [DACS px],Gaze point Y [DACS px]";
    assert_eq!(quality(tobii, 33, 100), None);
}

#[test]
fn saved_webcam_recordings_of_each_version_are_a_webcams() {
    let samples = |title: &str, cell: &str| {
        let rows = rows_at(&format!("a.png,you,{{t}},{{place}},true{cell}"), &["100,100", "300,200"]);
        format!("name,subject,time,x,y,on_picture{title}\n{rows}")
    };
    let fixations = |more: &str| {
        format!(
            r#"[{{"name":"a.png","subject":"you","X":[300.0],"Y":[200.0],"T":[385.0],"seconds":3.004,"start":[100.0,100.0],"onset":[405.0]{more}}}]"#
        )
    };
    for (file, quality) in [
        (samples("", ""), Quality::Typical),
        (fixations(""), Quality::Typical),
        (samples(",webcam", ",good"), Quality::Good),
        (fixations(r#","webcam":"poor""#), Quality::Poor),
    ] {
        let paths = read_scanpaths(file.as_bytes()).unwrap();
        assert_eq!(paths[0].webcam, Some(quality), "{file}");
        let table = gazeprint_core::fixation_table(&paths).csv().unwrap();
        assert_eq!(read_scanpaths(table.as_bytes()).unwrap()[0].webcam, Some(quality));
    }
    let error = read_scanpaths(samples(",webcam", ",fair").as_bytes()).unwrap_err();
    assert!(format!("{error:#}").contains("fair"), "{error:#}");
}
