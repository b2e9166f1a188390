//! Trackers' exports, with their preview and its corrections.

use image::imageops::{FilterType, resize};
use serde_json::{Value, json};

use crate::accessibility::check_with_axe;
use crate::site::*;

fn wait_for_preview(site: &Site, expected: [&str; 2]) {
    let found = || site.evaluate("$$('[data-preview] [data-fixation]').map(mark => mark.dataset.fixation)");
    site.wait_until("the preview", || found() == json!(expected));
}

#[test]
fn an_export_is_previewed_corrected_and_read_as_the_command_line_reads_it() {
    let site = Site::quick();
    let fixture = |name: &str| std::fs::read(in_checkout("tests/fixtures/exports").join(name)).unwrap();
    let previewed = |expected| wait_for_preview(&site, expected);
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
    let flags = "calibrate odd.csv --images . --column x=GX --column y=GY --column duration=Dauer --screen 100x76 --fit centre --subject odd";
    let expected = native("gazeprint", site.folder.path(), &Vec::from_iter(flags.split(' ')));
    assert_eq!(site.saved_json("[data-profile]")["support"], expected["support"]);
}

#[test]
fn a_second_export_has_neither_the_firsts_corrections_nor_its_pictures() {
    const ORIGIN: &str = "[data-setting=origin] select";
    let site = Site::quick();
    for name in ["ann.csv", "bob.csv"] {
        site.write(name, "image,x,y,duration\n1.png,10,4,200\n1.png,30,8,400\n");
    }
    site.choose("input[data-support]", ["ann.csv", "1.png"]);
    wait_for_preview(&site, ["10,4", "30,8"]);
    site.click("[data-starting-fixation]");
    site.set(ORIGIN, "bottom-left");
    wait_for_preview(&site, ["10,24", "30,20"]);
    assert!(site.has("[data-starting-fixation]:checked"));
    site.clicks(["[data-starting-fixation]", "[data-calibrate]"]);
    assert_eq!(site.saved_json("[data-profile]")["subject"], "ann");

    site.choose("input[data-support]", ["bob.csv"]);
    site.wait_for_error("1.png is missing");
    assert!(!site.text().contains("Calibrated"));
    site.click("[data-reuse-pictures]");
    wait_for_preview(&site, ["10,4", "30,8"]);
    assert_eq!(site.evaluate(&format!("$({}).value", json!(ORIGIN))), "Automatic");
}

/// The export was published without its pictures, so these only have their names.
#[test]
#[ignore = "needs GAZEPRINT_EXPORTS"]
fn a_real_fixation_report_gives_the_command_lines_profile_with_exports() {
    let site = Site::quick();
    let export = setting("GAZEPRINT_EXPORTS").join("eyelink_fixation_report/scene_memory.txt");
    site.write("report.txt", std::fs::read(export).unwrap());
    let command = |words: &str| native("gazeprint", site.folder.path(), &Vec::from_iter(words.split(' ')));
    let records = command("convert report.txt --column name=imagetest");
    let names = [0, 1, 2].map(|index| records[index]["name"].as_str().unwrap());
    for (index, name) in (0..).zip(names) {
        resize(&picture(index), 64, 48, FilterType::Nearest).save(site.folder.path().join(name)).unwrap();
    }
    site.drop_for_real(&[&["report.txt"], &names[..]].concat());
    site.set("[data-setting='column name'] select", "imagetest");
    site.set("[data-setting=screen] input", "1024x768");
    site.set("[data-setting=fit] input", "stretch");
    site.click("[data-calibrate]");
    let profile = site.saved_json("[data-profile]");
    let expected: Value = command(
        "calibrate report.txt --images . --column name=imagetest --screen 1024x768 --fit stretch --subject pc05jw --skip-missing",
    );
    assert_eq!(profile["support"], expected["support"]);
    assert!(largest_difference(&profile["tilt"], &expected["tilt"]) < 1e-3);
}
