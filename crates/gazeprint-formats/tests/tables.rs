use gazeprint_core::{Fixation, Subject};
use gazeprint_formats::{read_gaze, read_scanpaths, write_scanpaths};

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
    ] {
        assert_eq!(read_scanpaths(saved.as_bytes()).unwrap(), clean, "{saved}");
    }
}

#[test]
fn samples_become_fixations_with_onsets_even_when_viewers_are_interleaved() {
    let rows: String =
        samples("ada", 0).into_iter().zip(samples("bo", 1_700_000)).map(|(a, b)| a + &b).collect();
    let table = format!("name,subject,time,x,y\n{rows}b.png,bo,0,,\n");
    let (found, notes) = read_gaze(table.as_bytes(), None).unwrap();
    assert_eq!(found.len(), 2);
    for path in &found {
        assert_eq!(
            path.fixations,
            [Fixation { x: 100.0, y: 300.5, ms: 375.0 }, Fixation { x: 500.0, y: 300.5, ms: 585.0 }]
        );
        assert_eq!((path.seconds, path.onsets.as_deref()), (Some(1.0), Some(&[0.0, 405.0][..])));
    }
    assert!(notes[1].contains("viewer bo on b.png"), "{notes:?}");
    assert_eq!(read_scanpaths(write_scanpaths(&found).unwrap().as_bytes()).unwrap(), found);
    assert_eq!(read_gaze(table.as_bytes(), Some(1000.0)).unwrap().0[0].fixations.len(), 1);
}

#[test]
fn what_cannot_be_read_for_sure_names_its_cause() {
    let sampled = |rows: &str| format!("name,time,x,y\n{rows}");
    for (table, cause) in [
        (FIXATIONS.replace("10.5", "10,5"), "line 2 has 6 cells"),
        (
            FIXATIONS.replace("300", "\"1,300\"").replace('\n', "\r\n\r\n"),
            "line 5: duration is \"1,300\", which may have",
        ),
        (FIXATIONS.replace("30,", "left,"), "line 3: x is \"left\", not a number"),
        (FIXATIONS.replace("200", "NA"), "line 2 has no duration"),
        (FIXATIONS.replace("00\n", "\n"), "looks like seconds"),
        (FIXATIONS.replace("duration", "duration (s)"), "must be in ms"),
        (FIXATIONS.replace("subject", "X"), "two columns called x"),
        (FIXATIONS.replace("name", "picture"), "needs the columns"),
        (FIXATIONS.replace("b.png", ""), "line 4 has no name"),
        (sampled(""), "no rows"),
        (sampled("a,0,1,1\na,0.033,1,1\n"), "give time in milliseconds"),
        (sampled("a,0,1,1\na,33000,1,1\n"), "give time in milliseconds"),
        (sampled("a,33,1,1\na,0,1,1\n"), "line 3: time goes backwards"),
        (sampled("a,0,1e300,1\n"), "the picture's pixels"),
        (sampled("a,0,,\na,33,,\n"), "no fixation"),
    ] {
        let error = format!("{:#}", read_scanpaths(table.as_bytes()).unwrap_err());
        assert!(error.contains(cause), "{table}: {error}");
    }
}
