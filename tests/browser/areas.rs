//! Areas of interest.

use serde_json::Value;

use crate::site::*;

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
    site.write("saved.csv", table);
    let areas = ["areas", "1.png", "--areas", "saved.csv", "--viewer", "viewer.json", "--json"];
    let ours = site.export_text("json").parse::<Value>().unwrap();
    let expected = native("gazeprint", site.folder.path(), &areas);
    // A rounding error can send the odd draw another way.
    for (figure, tolerance) in [("seen", 0.01), ("first_look_ms", 10.0), ("dwell_share", 0.01)] {
        let all = |rows: &Value| {
            Value::from_iter(
                (0..4).flat_map(|row| ["mean", "low", "high"].map(|part| rows[row][figure][part].clone())),
            )
        };
        assert!(largest_difference(&all(&ours), &all(&expected)) < tolerance, "{ours} {expected}");
    }
    let shown = format!("{:.0}%", 100.0 * ours[0]["seen"]["mean"].as_f64().unwrap());
    assert_eq!(site.evaluate("$('[data-area] td strong').textContent"), shown);
}
