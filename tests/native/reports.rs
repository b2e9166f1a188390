//! `study`: its tables, its report, and what it survives.

use std::collections::HashMap;

use gazeprint_core::metrics::correlation;
use serde_json::{Value, json};

use crate::workshop::*;

const STUDY: &str = "study --images study/images";
const HOSTILE: &str = "=<img src=x onerror=\"alert(1)\">";

fn column(rows: &[HashMap<String, String>], title: &str) -> Vec<f64> {
    rows.iter().map(|row| row[title].parse().unwrap()).collect()
}

#[test]
fn a_study_finds_how_its_viewers_differ_and_keeps_their_names_as_text() {
    let workshop = Workshop::new();
    workshop.edit_json("study/fixations.json", |records| {
        let threes = records.as_array_mut().unwrap().iter_mut().filter(|record| record["subject"] == 3);
        threes.for_each(|record| record["subject"] = json!(HOSTILE));
    });
    workshop.run(&format!("{STUDY} study/fixations.json --seconds 3 -o out"));
    let viewers = workshop.table("out/viewers.csv");
    assert_eq!(
        Vec::from_iter(viewers.iter().map(|row| &row["subject"][..])),
        ["0", "1", "2", &format!("'{HOSTILE}")]
    );
    // Each is held against one of their own kind, and two whose fixations are three times as long or as short.
    let apart = 2.0 / 3.0 * 3_f64.ln();
    assert!(
        largest_difference(&column(&viewers, "dwell"), &[-apart, apart, -apart, apart]) < 0.05,
        "{viewers:?}"
    );
    assert!(column(&viewers, "dwell_high")[0] < 0.0 && column(&viewers, "dwell_low")[1] > 0.0);
    assert!(column(&viewers, "coverage").iter().all(|coverage| coverage.abs() < 0.05), "{viewers:?}");
    let trials = workshop.table("out/trials.csv");
    assert!(
        (column(&trials[..16], "dwell").iter().sum::<f64>() / 16.0 - column(&viewers, "dwell")[0]).abs()
            < 1e-3
    );
    assert!(trials.len() == 64 && column(&workshop.table("out/reliability.csv"), "reliability")[0] > 0.99);

    workshop.run("calibrate study/fixations.json --images study/images --seconds 3 --all -o all");
    assert!(workshop.read("out/profiles/1.json") == workshop.read("all/1.json"));

    let report = String::from_utf8(workshop.read("out/report.html")).unwrap();
    assert!(
        report.contains("=&lt;img src=x onerror=&quot;")
            && !report.contains("<img")
            && !report.contains("<script")
    );
    assert!(
        report
            .split("href=\"")
            .skip(1)
            .all(|address| address.starts_with("data:") || address.starts_with('#'))
    );
    // Each viewer has a twin.
    assert!(report.contains("right viewer 50% of the time, where chance gives 25%"), "{}", &report[..4000]);
}

#[test]
fn a_bad_file_viewer_or_picture_stops_nothing_else_and_is_listed_first() {
    let workshop = Workshop::new();
    for subject in 0..4 {
        let mut records = workshop.json("study/fixations.json").as_array().unwrap().clone();
        records.retain(|record| record["subject"] == subject);
        records.truncate(if subject == 2 { 5 } else { 16 });
        workshop.write(&format!("exports/{subject}.json"), Value::from(records).to_string());
    }
    workshop.write("exports/cut.json", &workshop.read("exports/0.json")[..200]);
    workshop.write("exports/off.csv", "name,x,y,duration\n0.png,900,900,200\n0.png,950,900,200\n");
    workshop.write("exports/notes.txt", "Room 4, with the blinds down");
    workshop.write("study/images/9.png", "no picture");
    workshop.refuses(&format!("{STUDY} exports -o out"), "1 of 5 viewers failed, and the rest are done");

    let viewers = workshop.table("out/viewers.csv");
    assert_eq!(column(&viewers[..4], "pictures"), [15.0, 15.0, 5.0, 15.0]);
    assert!(viewers[2]["concerns"].contains("5 of the usual 15 pictures") && viewers[4]["dwell"].is_empty());
    assert!(
        workshop.path("out/profiles/3.json").exists() && !workshop.path("out/profiles/off.json").exists()
    );
    let report = String::from_utf8(workshop.read("out/report.html")).unwrap();
    let places =
        ["cut.json is left out", "9.png", "No profile was made", "usual 15 pictures", "Time in fixations"];
    assert!(places.map(|words| report.find(words).expect(words)).is_sorted());

    std::fs::remove_file(workshop.path("exports/off.csv")).unwrap();
    workshop.refuses(&format!("{STUDY} exports -o out --skip-missing"), "1 file could not be read");
    workshop.write("kept/viewers.csv", "name,subject,x,y,duration\n0.png,a,9,9,200\n");
    workshop.refuses(&format!("{STUDY} kept/viewers.csv -o kept"), "also an input");
}

#[test]
fn a_study_too_small_to_compare_says_so() {
    let workshop = Workshop::new();
    workshop.edit_json("study/fixations.json", |records| records.as_array_mut().unwrap().truncate(2));
    for flags in ["", "--model isp-senet", "--webcam good"] {
        workshop.run(&format!("{STUDY} study/fixations.json {flags}"));
        assert!(
            String::from_utf8(workshop.read("study-results/report.html"))
                .unwrap()
                .contains("No trait could be compared")
        );
        assert_eq!(workshop.table("study-results/viewers.csv").len(), 2);
    }
}

#[test]
#[ignore = "needs GAZEPRINT_FIWI"]
fn with_fiwi_traits_repeat_on_other_pictures_as_the_report_says() {
    let (workshop, fiwi) = (Workshop::new(), data("GAZEPRINT_FIWI"));
    let all = scanpaths_in(&fiwi.join("fixations.json")).unwrap();
    let names = Vec::from_iter(std::collections::BTreeSet::from_iter(all.iter().map(|path| &path.name)));
    // One of these pages was shown at another size.
    let first = names.iter().position(|name| *name == "imdb_hc.jpg").unwrap();
    let [a, b] = [0, 1].map(|half| {
        let chosen = Vec::from_iter(names.iter().cycle().skip(first + half).step_by(2).take(30));
        let own = Vec::from_iter(all.iter().filter(|path| chosen.contains(&&&path.name)).cloned());
        workshop.write("half.json", gazeprint_core::write_scanpaths(&own).unwrap());
        succeeds(workshop.command(&format!("study half.json -o {half} --images")).arg(fiwi.join("images")));
        ["viewers", "reliability"].map(|table| workshop.table(&format!("{half}/{table}.csv")))
    });
    let found = Vec::from_iter(a[1].iter().map(|row| {
        correlation(column(&a[0], &row["trait"]).into_iter().zip(column(&b[0], &row["trait"]))).unwrap()
    }));
    let stated = [column(&a[1], "reliability"), column(&b[1], "reliability")].concat();
    println!("correlations {found:.2?}, stated reliabilities {stated:.2?}");
    assert!(found.iter().filter(|&&each| each >= 0.6).count() >= 5);
    assert!((found.iter().sum::<f64>() / 8.0 - stated.iter().sum::<f64>() / 16.0).abs() < 0.1);
}
