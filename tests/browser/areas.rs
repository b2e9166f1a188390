//! Areas of interest.

use serde_json::Value;

use crate::site::*;

/// Returns the page's rows.
fn check_against_the_command(site: &Site, words: &str) -> Value {
    site.write("saved.csv", site.export_text("csv"));
    let ours = site.export_text("json").parse::<Value>().unwrap();
    let words = format!("areas {words} --areas saved.csv --json");
    let expected = native("gazeprint", site.folder.path(), &Vec::from_iter(words.split(' ')));
    // A rounding error can send the odd draw another way.
    for (figure, tolerance) in [("seen", 0.01), ("first_look_ms", 10.0), ("dwell_share", 0.01)] {
        let all = |rows: &Value| {
            let rows = rows.as_array().unwrap().iter();
            Value::from_iter(
                rows.flat_map(|row| ["mean", "low", "high"].map(|part| row[figure][part].clone())),
            )
        };
        assert!(largest_difference(&all(&ours), &all(&expected)) < tolerance, "{ours} {expected}");
    }
    assert_eq!(ours[0]["target"], expected[0]["target"]);
    ours
}

#[test]
fn drawn_and_loaded_areas_get_the_command_lines_figures() {
    let site = Site::quick();
    site.write("viewer.json", site.saved("a[download]"));
    site.choose("input[data-picture]", ["1.png"]);
    site.drawing("1.png");
    site.show("areas");
    site.drag([0.5, 0.75], [0.001, 0.25]);
    site.wait_for("[data-area] table");
    site.write("areas.csv", "Name;X;Y;Width;Height\nright;21;0;21;28\n");
    site.choose("input[data-areas]", ["areas.csv"]);
    site.wait_until("the loaded area", || site.count("[data-area] tbody tr") == 4);

    let table = site.export_text("csv");
    assert!(table.contains("1.png,Area 1,0.0,7.0,21.0,14.0,10,"), "{table}");
    let ours = check_against_the_command(&site, "1.png --viewer viewer.json");
    let shown = format!("{:.0}%", 100.0 * ours[0]["seen"]["mean"].as_f64().unwrap());
    assert_eq!(site.evaluate("$('[data-area] td strong').textContent"), shown);
}

#[test]
fn the_saved_table_has_every_screens_areas_and_names_a_search() {
    let site = Site::quick();
    site.write_page("page.png");
    site.click("[data-viewer=average]");
    site.choose("input[data-picture]", ["page.png"]);
    site.drawing("page.png");
    site.show("areas");
    site.clicks(["[data-add-area]", "[data-next-screen]", "[data-add-area]"]);
    assert_eq!(check_against_the_command(&site, "page.png").as_array().unwrap().len(), 2);

    site.choose("input[data-target]", ["2.png"]);
    site.wait_until("the search", || site.text().to_lowercase().contains("searching for 2.png"));
    assert_eq!(check_against_the_command(&site, "page.png --target-image 2.png")[0]["target"], "2.png");
    assert!(site.export_text("csv").contains(",2.png"));
}
