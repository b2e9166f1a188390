//! A tracker's export, through every command that reads gaze, and whole studies at once.

use serde_json::json;

use crate::workshop::*;

const PLACED: &str = "--screen 200x100 --fit 16,20,168,56";
const CALIBRATE: &str = "calibrate --images study/images";

/// The workshop's study as Data Viewer would report it, with the pictures stretched over a part of the screen.
fn export(workshop: &Workshop, file: &str) {
    let mut table =
        String::from("RECORDING_SESSION_LABEL\tCURRENT_FIX_X\tCURRENT_FIX_Y\tCURRENT_FIX_DURATION\tshown\n");
    for record in workshop.json("study/fixations.json").as_array().unwrap() {
        let [xs, ys, durations] = ["X", "Y", "T"].map(|key| numbers(&record[key]));
        for ((x, y), ms) in xs.into_iter().zip(ys).zip(durations) {
            let name = record["name"].as_str().unwrap().replace("png", "BMP");
            table +=
                &format!("{}\t{}\t{}\t{ms}\t{name}\n", record["subject"], 16.0 + 4.0 * x, 20.0 + 2.0 * y);
        }
    }
    workshop.write(file, table);
}

#[test]
fn an_export_gives_what_its_scanpaths_give() {
    let workshop = Workshop::new();
    export(&workshop, "report.xls");
    workshop.edit_json("study/fixations.json", |records| {
        records.as_array_mut().unwrap().iter_mut().for_each(|record| record["split"] = json!(null))
    });
    workshop.run("predict study/images -o predicted.json --decode sample");
    workshop.edit_json("predicted.json", |records| records[0]["subject"] = json!(1));
    for command in [
        &format!("{CALIBRATE} --subject 1"),
        "likelihood --images study/images --json",
        "convert --images study/images",
        "score --images study/images predicted.json",
    ] {
        workshop.refuses(&format!("{command} report.xls"), "--screen WxH and --fit");
        let expected = workshop.run(&format!("{command} study/fixations.json"));
        assert_eq!(workshop.run(&format!("{command} report.xls {PLACED}")), expected, "{command}");
    }
    workshop.run(&format!("convert report.xls --images study/images {PLACED} --plot check.svg"));
    assert!(String::from_utf8(workshop.read("check-0.svg")).unwrap().contains(r#"data-fixation="8,7""#));

    workshop.write("tiny.toml", include_str!("../fixtures/tiny.toml"));
    workshop.run("train tiny.toml --data study -o first");
    std::fs::remove_file(workshop.path("study/fixations.json")).unwrap();
    workshop.write("study/fixations.xls", workshop.read("report.xls"));
    workshop.run(&format!("train tiny.toml --data study -o second {PLACED}"));
    assert!(workshop.read("first/weights.safetensors") == workshop.read("second/weights.safetensors"));
}

#[test]
fn every_viewer_is_calibrated_and_predicted_whatever_is_wrong_with_a_picture() {
    let workshop = Workshop::new();
    workshop.edit_json("study/fixations.json", |records| {
        for record in records.as_array_mut().unwrap() {
            record["subject"] =
                json!(["../Ada", "../ada", "007", "7"][record["subject"].as_u64().unwrap() as usize]);
        }
    });
    workshop.write("study/images/3.png", "no picture");
    let whole = workshop.read("study/images/4.png");
    workshop.write("study/images/4.png", &whole[..whole.len() - 30]);
    workshop.refuses(&format!("{CALIBRATE} study/fixations.json --subject 7"), "--skip-missing");
    workshop
        .refuses(&format!("{CALIBRATE} study/fixations.json --all -o viewers"), "2 pictures were left out");
    let alone = workshop.run_json(&format!("{CALIBRATE} study/fixations.json --subject 007 --skip-missing"));
    assert_eq!(workshop.json("viewers/007.json")["support"], alone["support"]);
    assert_eq!(alone["support"].as_array().unwrap().len(), 14);
    assert_eq!(workshop.json("viewers/___ada_2.json")["subject"], "../ada");

    workshop.refuses(
        "predict study/images --viewer viewers --decode sample -o all.json",
        "2 of 16 pictures failed",
    );
    assert_eq!(workshop.json("all.json").as_array().unwrap().len(), 14 * 4);
}

#[test]
fn bids_is_read_from_its_folder_or_from_one_recording() {
    let workshop = Workshop::new();
    let bids = in_checkout("tests/fixtures/exports/bids");
    let expected = json!([{"name": "beach.png", "subject": "P01", "X": [300.0, 700.0], "Y": [200.0, 600.0], "T": [200.0, 400.0], "seconds": 0.7, "onset": [0.0, 250.0]}]);
    for path in ["", "sub-P01", "sub-P01/beh/sub-P01_task-view_recording-eye1_physio.tsv.gz"] {
        let converted = succeeds(workshop.command("convert").arg(bids.join(path)));
        assert_eq!(converted.parse::<serde_json::Value>().unwrap(), expected, "{path}");
    }
}
