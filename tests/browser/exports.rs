//! Trackers' exports, with their preview and its corrections.

use image::imageops::{FilterType, resize};
use serde_json::json;

use crate::accessibility::check_with_axe;
use crate::site::*;

#[test]
fn an_export_is_previewed_corrected_and_read_as_the_command_line_reads_it() {
    let site = Site::quick();
    let fixture = |name: &str| std::fs::read(in_checkout("tests/fixtures/exports").join(name)).unwrap();
    let previewed = |expected: [&str; 2]| {
        let found =
            || site.evaluate("$$('[data-preview] [data-fixation]').map(mark => mark.dataset.fixation)");
        site.wait_until("the preview", || found() == json!(expected));
    };
    resize(&picture(1), 400, 300, FilterType::Nearest).save(site.folder.path().join("beach.png")).unwrap();
    site.write("plain.xlsx", fixture("workbook/plain.xlsx"));
    site.choose("input[data-support]", ["plain.xlsx", "beach.png"]);
    previewed(["100,50", "300,250"]);
    site.write("glasses.csv", fixture("table/pro-lab-glasses.csv"));
    site.drop_or_paste("drop", &["glasses.csv"]);
    site.wait_for_error("scene camera");

    site.write("odd.csv", "Bild;GX;GY;Dauer\n1.PNG;30;24;200\n1.PNG;;;90\n1.PNG;70,5;44;400\n");
    site.choose("input[data-support]", ["odd.csv", "1.png"]);
    site.wait_for_error("no export that Gazeprint knows");
    site.wait_for_error("choose the column for “Across”");
    for (role, title) in [("x", "GX"), ("y", "GY"), ("duration", "Dauer")] {
        site.set(&format!("[data-corrections][open] [data-setting='column {role}'] select"), title);
    }
    site.set("[data-setting=screen] input", "100x76");
    site.wait_for_error("set “Picture on it”");
    site.set("[data-setting=fit] input", "centre");
    previewed(["1,0", "41.5,20"]);
    assert!(site.text().contains("without a place or a duration: 1"), "{}", site.text());
    check_with_axe(&site);

    site.click("[data-calibrate]");
    let flags = "calibrate odd.csv --images . --column x=GX --column y=GY --column duration=Dauer --screen 100x76 --fit centre";
    let expected = native("gazeprint", site.folder.path(), &Vec::from_iter(flags.split(' ')));
    assert_eq!(site.saved_json("[data-profile]")["support"], expected["support"]);
}
