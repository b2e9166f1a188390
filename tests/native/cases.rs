//! Small exports that are easily misread. Each folder's `cases.json` has their right results, and the reasons.

use std::path::Path;

use serde_json::Value;

use crate::workshop::*;

fn agrees(expected: &Value, found: &Value, tolerance: &Value) -> bool {
    expected.as_object().unwrap().iter().all(|(key, value)| {
        let most = match &key[..] {
            "X" | "Y" => tolerance["px"].as_f64().unwrap_or(1.0),
            "T" => tolerance["ms"].as_f64().unwrap_or(2.0),
            _ => return found[key].to_string().trim_matches('"') == value.to_string().trim_matches('"'),
        };
        let [wanted, got] = [value, &found[key]].map(numbers);
        wanted.len() == got.len() && largest_difference(&wanted, &got) <= most
    })
}

fn check(folder: &Path) {
    let workshop = Workshop::new();
    let cases: Vec<Value> =
        serde_json::from_slice(&std::fs::read(folder.join("cases.json")).unwrap()).unwrap();
    assert!(!cases.is_empty());
    for case in cases {
        // The result goes to standard output, and not into the fixtures.
        let arguments = case["args"].as_array().unwrap().iter().map(|word| word.as_str().unwrap());
        let mut command = workshop.command("");
        command.args(arguments.take_while(|word| *word != "-o")).current_dir(folder);
        if let Some(words) = case["expect"]["error_mentions"].as_array() {
            words.iter().for_each(|word| fails_with(&mut command, word.as_str().unwrap()));
            continue;
        }
        let found: Vec<Value> = serde_json::from_str(&succeeds(&mut command)).unwrap();
        let expected = case["expect"]["records"].as_array().unwrap();
        let is_found = |record| found.iter().any(|each| agrees(record, each, &case["tolerance"]));
        assert!(found.len() == expected.len() && expected.iter().all(is_found), "{case}: {found:?}");
    }
}

#[test]
fn exports_follow_their_makers_formats() {
    check(&in_checkout("tests/fixtures/cases/formats"));
}

#[test]
fn exports_read_as_they_were_saved() {
    check(&in_checkout("tests/fixtures/cases/reports"));
}
