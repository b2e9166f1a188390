//! Giving the viewer a target, and calibrating on searches.

use serde_json::{Value, json};

use crate::package::{call_package, installed};
use crate::profiles::wait_for_records;
use crate::site::*;

#[test]
fn a_target_gives_the_command_lines_search_until_it_is_dropped() {
    let site = Site::quick();
    site.choose("input[data-picture]", ["1.png"]);
    let free = site.drawing("1.png").1;

    site.choose("input[data-target]", ["2.png"]);
    site.wait_for("[data-stand-in]");
    let searching = site.drawing("1.png").1;
    let expected = native("gazeprint", site.folder.path(), &["predict", "1.png", "--target-image", "2.png"]);
    for (axis, key) in ["X", "Y"].into_iter().enumerate() {
        assert!(largest_difference(&searching[axis], &expected[0][key]) < 0.1, "{searching} {expected}");
    }

    let saved = || site.export_text("json").parse::<Value>().unwrap()[0].take();
    assert_eq!([&saved()["target_image"], &expected[0]["target_image"]], ["2.png"; 2]);
    assert_eq!(site.export("csv").0, "1-for-2-scanpath.csv");
    assert!(site.export_text("csv").contains(",2.png"));

    site.click("[data-pick-target]");
    site.wait_for("[data-target-pad]");
    site.drag([0.8, 0.6], [0.8, 0.6]);
    site.wait_for_truth("$('[data-target-chosen] svg').getAttribute('viewBox') == '32 15 3 3'");
    site.wait_for(".view svg rect[x='32']");
    assert_ne!(site.drawing("1.png").1, searching);
    assert_eq!(
        [&saved()["target_image"], &saved()["bbox"]],
        [&json!("1.png#xywh=32,15,3,3"), &json!([32.0, 15.0, 3.0, 3.0])]
    );

    site.choose("input[data-target]", ["support.json"]);
    site.wait_for_error("not a whole JPEG");
    site.click("[data-stop-searching]");
    site.wait_for_truth("!$('[data-stand-in]') && !$('[data-target-chosen]')");
    assert_eq!(site.drawing("1.png").1, free);
    assert_eq!(site.requests_for(BACKBONE), 1);

    site.click("[data-search]");
    site.wait_for("[data-target-pad]:focus");
    ["ArrowLeft", "Enter"].into_iter().for_each(|key| site.window.press_key(key));
    site.wait_for("[data-target-chosen]");
    site.window.press_key("Escape");
    site.wait_for("[data-search][aria-pressed=false]:focus");
    assert_eq!(site.drawing("1.png").1, free);
}

/// Writes `searches.json`, on `0.png` and `1.png` for `8.png` and `9.png`, and the command's `searcher.json`.
/// Returns that profile, and its search for `2.png` on `10.png`.
fn the_commands_searcher(site: &Site) -> [Value; 2] {
    let record = |index: u32| json!({"name": format!("{index}.png"), "subject": "Sam", "target_image": format!("{}.png", 8 + index), "X": [20, 4 + index, 35], "Y": [14, 20, 6], "T": [300, 280, 410]});
    site.write("searches.json", json!([0, 1].map(record)).to_string());
    let command = |words: &str| native("gazeprint", site.folder.path(), &Vec::from_iter(words.split(' ')));
    let profile = command("calibrate searches.json --images . --targets .");
    assert_eq!(profile["model"]["name"], "search-2");
    site.write("searcher.json", profile.to_string());
    [profile, command("predict 10.png --viewer searcher.json --target-image 2.png")[0].take()]
}

fn check_searcher(profile: &Value, expected: &Value) {
    assert_eq!(
        [&profile["model"], &profile["support"][1]["target_image"]],
        [&expected["model"], &json!("9.png")]
    );
    let difference = largest_difference(&profile["tilt"], &expected["tilt"]);
    assert!(difference < 1e-3, "{difference}");
}

#[test]
fn an_imported_searcher_leaves_free_viewing_to_the_average_viewer() {
    let site = Site::quick();
    let [_, expected] = the_commands_searcher(&site);
    site.click("[data-viewer=average]");
    let average = site.drawing("astronaut.jpg");
    site.choose("input[data-import]", ["searcher.json"]);
    wait_for_records(&site, [1, 0, 0]);
    site.reload();
    assert_eq!(site.drawing("astronaut.jpg"), average);
    assert!(site.has("[data-profile]") && site.text().contains("is of search"), "{}", site.text());

    site.choose("input[data-target]", ["2.png"]);
    site.wait_for("[data-target-chosen]");
    site.choose("input[data-picture]", ["10.png"]);
    assert!(largest_difference(&site.drawing("10.png").1[0], &expected["X"]) < 0.1);
    assert!(!site.has("[data-stand-in]") && site.text().contains("Sam, searching"));
}

#[test]
fn the_site_calibrates_on_pictured_targets_and_keeps_them_for_rebuilding() {
    let site = Site::quick();
    let [mut expected, _] = the_commands_searcher(&site);
    site.choose("input[data-support]", ["searches.json", "0.png", "1.png", "8.png"]);
    site.click("[data-calibrate]");
    site.wait_for_error("9.png is missing; add the targets' pictures with “Choose gaze and pictures”");
    site.choose("input[data-support]", ["9.png"]);
    site.wait_for_truth("!$('[data-calibration] progress')");
    site.click("[data-calibrate]");
    check_searcher(&site.saved_json("[data-profile]"), &expected);
    wait_for_records(&site, [1, 1, 0]);

    // The same network, in a file with another hash.
    let model = setting("GAZEPRINT_SITE").join("models/search-2");
    let mut weights = std::fs::read(model.join("weights.safetensors")).unwrap();
    let last = weights.len() - 4;
    weights[last] ^= 1;
    site.write("weights.safetensors", weights);
    let hash = site.evaluate(&format!(
        "new Uint8Array(await crypto.subtle.digest('SHA-256', await {}.bytes())).toHex()",
        site.file("weights.safetensors")
    ));
    let config = std::fs::read_to_string(model.join("model.json")).unwrap();
    site.write(
        "model.json",
        config.replace(expected["model"]["weights_sha256"].as_str().unwrap(), hash.as_str().unwrap()),
    );
    site.reload();
    site.choose("input[data-model]", ["model.json", "weights.safetensors"]);
    wait_for_records(&site, [1, 1, 1]);
    site.clicks([".viewers label", "[data-rebuild]"]);
    wait_for_records(&site, [2, 2, 1]);
    expected["model"]["weights_sha256"] = hash;
    check_searcher(&site.saved_json("[data-profile]"), &expected);
}

#[test]
fn the_package_calibrates_on_pictured_targets_and_searches() {
    let site = installed();
    let [profile, search] = the_commands_searcher(&site);
    let [first, second, key, other_key, room, target] =
        [0, 1, 8, 9, 10, 2].map(|index| site.file(&format!("{index}.png")));
    let searches = std::fs::read_to_string(site.folder.path().join("searches.json")).unwrap();
    let outcome = call_package(&site, &format!(
        "const gazeprint = await load(), searches = {searches}, pictures = [{first}, {second}];
        const viewer = await gazeprint.calibrate(searches, pictures, {{targets: {{'8.png': {key}, '9.png': URL.createObjectURL({other_key})}}}});
        const {{scanpaths}} = await gazeprint.predict({room}, {{viewer, target: {target}}});
        return [viewer, scanpaths[0], await why(gazeprint.calibrate(searches, pictures)), await why(gazeprint.predict(pictures[0], {{viewer}}))];"
    ));
    check_searcher(&outcome[0], &profile);
    assert!(
        largest_difference(&outcome[1]["X"], &search["X"]) < 0.1 && outcome[1]["target_image"] == "2.png"
    );
    for (index, option) in [(2, "`targets`"), (3, "`target`")] {
        assert!(outcome[index].to_string().contains(option), "{}", outcome[index]);
    }
}
