use gazeprint_core::{Fixation, Split, write_scanpaths};
use gazeprint_import::read_scanpaths;

const CLEAN: &str = r#"[{"name": "é.jpg", "subject": 7, "X": [1.5, 30], "Y": [2, 40], "T": [100, 250]}]"#;

#[test]
fn every_field_survives_writing() {
    let full = r#"[{"name": "a.jpg", "subject": "007", "X": 1.5, "Y": 2, "T": 100, "task": "cup", "split": "valid", "seconds": 5, "onset": [20], "length": 1}]"#;
    let read = read_scanpaths(full.as_bytes()).unwrap();
    assert_eq!(read[0].fixations, [Fixation { x: 1.5, y: 2.0, ms: 100.0 }]);
    assert_eq!(
        (read[0].task.as_deref(), read[0].split, read[0].seconds),
        (Some("cup"), Some(Split::Validation), Some(5.0))
    );
    let written = write_scanpaths(&read).unwrap();
    assert!(written.contains(r#""subject":"007""#) && written.contains(r#""onset":[20.0]"#));
    assert_eq!(read_scanpaths(written.as_bytes()).unwrap(), read);
    assert!(write_scanpaths(&read_scanpaths(CLEAN.as_bytes()).unwrap()).unwrap().contains(r#""subject":7,"#));
}

#[test]
fn files_as_people_save_them_read_like_a_clean_one() {
    let clean = read_scanpaths(CLEAN.as_bytes()).unwrap();
    let utf16: Vec<u8> = format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let variants = [
        format!("\u{feff}{CLEAN}\r\n"),
        CLEAN.replace("\"X\"", "\"x\"").replace("name", "Name"),
        CLEAN.replace("1.5", "\"1.5\"").replace(": 7", ": 7.0"),
        CLEAN.replace("\"T\"", r#""task": "none", "split": null, "T""#),
        CLEAN[1..CLEAN.len() - 1].to_owned(),
        format!(r#"{{"version": 2, "data": {CLEAN}}}"#),
    ];
    for bytes in variants.map(String::into_bytes).into_iter().chain([utf16]) {
        assert_eq!(read_scanpaths(&bytes).unwrap(), clean);
    }
}

#[test]
fn bad_files_are_refused_with_their_cause() {
    let long = format!("[{}20]", "20,".repeat(2000));
    for (text, cause) in [
        (String::new(), "no scanpaths"),
        ("[]".into(), "no scanpaths"),
        (CLEAN[..40].into(), "not whole JSON"),
        ("[".repeat(10_000), "recursion limit"),
        (format!("{CLEAN}\n[1]"), "record 2: expected an object"),
        (r#"{"colour": "red"}"#.into(), "expected a list of"),
        (CLEAN.replace("[2, 40]", "[2]"), "record 1 (\"é.jpg\"): X, Y and T have 2, 1 and 2 values"),
        (r#"[{"name": "a", "X": [], "Y": [], "T": []}]"#.into(), "no fixations"),
        (CLEAN.replace("40", "null"), "value 2 of Y is null"),
        (CLEAN.replace("40", "\"NaN\""), "not a number"),
        (CLEAN.replace("250", "-250"), "negative"),
        (CLEAN.replace("250", "1e6"), "ten minutes"),
        (CLEAN.replace("[100, 250]", "[0.1, 0.25]"), "looks like seconds"),
        (CLEAN.replace("\"T\"", "\"duration\""), "no \"T\""),
        (CLEAN.replace("\"T\"", "\"x\": 1, \"T\""), "keep one"),
        (format!(r#"{{"name": "a", "X": {long}, "Y": {long}, "T": {long}}}"#), "the limit is 2000"),
    ] {
        let message = format!("{:#}", read_scanpaths(text.as_bytes()).unwrap_err());
        assert!(message.contains(cause), "{message}");
    }
}
