//! A study and two designs on the site, and their reports opened from disk.

use serde_json::{Value, json};

use crate::accessibility::check_with_axe;
use crate::site::*;

const HOSTILE: &str = "</svg><img src=x onerror=alert(1)>";

fn column(table: &str, title: &str) -> Value {
    let index = table.lines().next().unwrap().split(',').position(|own| own == title).unwrap();
    table.lines().skip(1).map(|row| row.split(',').nth(index).unwrap().parse::<f64>().unwrap()).collect()
}

/// It asks for nothing, shows a hostile name as text, and each figure's link holds a drawing.
fn check_from_disk(site: &Site, report: &str, figures: u64) {
    site.write("report.html", report);
    site.go_to(&format!("file://{}", site.folder.path().join("report.html").display()));
    site.wait_for("h2");
    assert!(site.text().contains(HOSTILE));
    assert_eq!(
        site.evaluate("[performance.getEntriesByType('resource'), $$('img, script')]"),
        json!([[], []])
    );
    let drawn = "(await Promise.all($$('a[download]').map(({href}) => Object.assign(new Image(), {src: href}).decode()))).length";
    assert_eq!(site.evaluate(drawn), figures);
    check_with_axe(site);
}

#[test]
fn a_study_gives_the_commands_table_and_a_report() {
    let site = Site::quick();
    for (viewer, subject) in (0_u32..).zip(["a", "b", HOSTILE]) {
        let scanpath = |index: u32| json!({"name": format!("{index}.png"), "subject": subject, "X": [20, 4 * index + viewer, 35], "Y": [14, 20, 2 * index], "T": [300, 200 + 90 * viewer + index * viewer, 410]});
        site.write(&format!("exports-{viewer}.json"), Value::from_iter((0..4).map(scanpath)).to_string());
    }
    site.write("exports-cut.json", r#"[{"name": "0.png", "X": [1"#);
    let exports = ["0", "1", "2", "cut"].map(|viewer| format!("exports-{viewer}.json"));
    site.choose("input[data-support]", (0..4).map(|index| format!("{index}.png")).chain(exports.clone()));
    site.wait_for_error("exports-cut.json is left out");
    site.click("[data-study]");
    let ours = site.saved("[data-study-file='viewers.csv']");
    check_with_axe(&site);

    let folder = site.folder.path();
    std::fs::create_dir(folder.join("exports")).unwrap();
    exports[..3]
        .iter()
        .for_each(|file| std::fs::rename(folder.join(file), folder.join("exports").join(file)).unwrap());
    native("gazeprint", folder, &["study", "exports", "--images", ".", "-o", "out"]);
    let expected = std::fs::read_to_string(folder.join("out/viewers.csv")).unwrap();
    for title in ["dwell", "dwell_high", "crowd_following", "exploration", "gain"] {
        assert!(
            largest_difference(&column(&ours, title), &column(&expected, title)) < 2e-3,
            "{ours}\n{expected}"
        );
    }
    let zip = site.saved("[data-study-file='study.zip']");
    assert!(zip.starts_with("PK") && zip.contains("profiles/b.json") && zip.contains(&ours));
    let viewers = site.count("[data-viewer]");
    site.click("[data-add-viewers]");
    site.wait_until("the study's viewers", || site.count("[data-viewer]") == viewers + 3);

    let report = site.saved("[data-study-file='report.html']");
    site.click("[data-starting-fixation]");
    site.wait_until("the outdated report to go", || !site.has("[data-study-file]"));
    check_from_disk(&site, &report, 8 + 2 * 3);
}

#[test]
fn two_designs_get_the_commands_figures_and_a_report() {
    let site = Site::quick();
    site.choose("input[data-picture]", ["1.png", "2.png"]);
    site.drawing("1.png");
    site.show("designs");
    site.set("[data-who]", "A population of new viewers");
    site.drag([0.5, 0.75], [0.001, 0.25]);
    site.set("[data-area] input[type=text]", HOSTILE);
    site.click("[data-move-area]");
    site.drag([0.999, 0.999], [0.5, 0.5]);
    site.wait_for_truth("$('[data-area] input[type=number]').value == 21");
    site.wait_until("the figures", || site.count("[data-state=done] [data-area] tbody tr") == 6);
    check_with_axe(&site);

    let ours = site.export_text("csv");
    assert_eq!(
        [column(&ours, "x"), column(&ours, "y")],
        [json!([21.0, 21.0, 0.0, 0.0]), json!([14.0, 14.0, 7.0, 7.0])]
    );
    site.write("saved.csv", &ours);
    let areas = [
        "areas",
        "1.png",
        "2.png",
        "--areas",
        "saved.csv",
        "--population",
        "prior",
        "--differences",
        "changes.csv",
    ];
    let expected = native("gazeprint", site.folder.path(), &areas);
    // A rounding error can send the odd draw another way.
    for (title, tolerance) in [("seen", 0.01), ("until_seen_ms", 15.0), ("dwell_share_low", 0.01)] {
        assert!(
            largest_difference(&column(&ours, title), &column(expected.as_str().unwrap(), title)) < tolerance
        );
    }
    let changes = std::fs::read_to_string(site.folder.path().join("changes.csv")).unwrap();
    let shown = site.evaluate(
        "parseFloat($('[data-area] tbody tr:last-child strong').textContent.replace('−', '-')) / 100",
    );
    assert!(
        (shown.as_f64().unwrap() - column(&changes, "seen")[0].as_f64().unwrap()).abs() < 0.02,
        "{shown} {changes}"
    );
    check_from_disk(&site, &site.export_text("html"), 3);
}
