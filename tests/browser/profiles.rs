//! Profiles and models that the browser keeps.

use serde_json::{Value, json};

use crate::site::*;

/// How many records each store has.
const STORED: &str = "await new Promise(resolve => indexedDB.open('gazeprint').onsuccess = ({target: {result: database}}) => {
    const count = name => new Promise(resolve => database.transaction(name).objectStore(name).count().onsuccess = event => resolve(event.target.result));
    resolve(Promise.all(['profiles', 'pictures', 'models'].map(count)));
    database.close();
})";

pub fn wait_for_records(site: &Site, counts: [u32; 3]) {
    site.wait_until("the records", || site.evaluate(STORED) == json!(counts));
}

#[test]
fn a_profile_is_kept_renamed_exported_deleted_and_imported() {
    let site = Site::quick();
    site.calibrate();
    site.click("[data-rename]");
    site.set("form input", " Grace ");
    site.click("form .primary");
    let drawn = site.drawing("astronaut.jpg");
    wait_for_records(&site, [1, 1, 0]);

    site.reload();
    assert_eq!(site.drawing("astronaut.jpg"), drawn);
    site.wait_until("the telling fixations", || site.count(".telling img") == 5);
    assert_eq!(site.count("[data-report] .gauge"), 4);
    let profile = site.saved("[data-profile][download='Grace.gazeprint.json']");
    site.clicks(["[data-delete]", "[data-really-delete]"]);
    wait_for_records(&site, [0, 0, 0]);
    site.wait_until("the viewer to go", || !site.text().contains("Grace"));

    site.write("grace.json", &profile);
    site.choose("input[data-import]", ["grace.json", "support.json", "grace.json"]);
    site.wait_for_error("support.json");
    assert_eq!((site.saved("[data-profile]"), site.drawing("astronaut.jpg")), (profile, drawn));
    wait_for_records(&site, [1, 0, 0]);
}

#[test]
fn a_model_from_train_is_loaded_and_kept() {
    let site = Site::quick();
    let folder = site.folder.path();
    let mut records = Vec::new();
    std::fs::create_dir_all(folder.join("study/images")).unwrap();
    for (index, split) in
        ["train", "train", "train", "train", "train", "train", "validation", "test"].into_iter().enumerate()
    {
        let name = format!("{index}.png");
        std::fs::copy(folder.join(&name), folder.join("study/images").join(&name)).unwrap();
        records.extend((0..4).map(|subject| json!({"name": name, "subject": subject, "X": [9, 30], "Y": [9, index], "T": [200, 90 * (1 + subject) + index], "split": split})));
    }
    site.write("study/fixations.json", Value::from(records).to_string());
    site.write("tiny.toml", include_str!("../fixtures/tiny.toml"));
    native("gazeprint", folder, &["train", "tiny.toml", "--data", "study", "-o", "mine"]);

    site.choose("input[data-model]", ["mine/model.json"]);
    site.wait_for_error("weights.safetensors together");
    site.choose("input[data-model]", ["mine/model.json", "mine/weights.safetensors"]);
    wait_for_records(&site, [0, 0, 1]);
    site.calibrate();
    assert_eq!(site.requests_for(BACKBONE), 1);
    site.write("profile.json", site.saved("[data-profile]"));
    wait_for_records(&site, [1, 1, 1]);
    site.reload();
    site.choose("input[data-picture]", ["10.png"]);
    let expected =
        native("gazeprint", folder, &["predict", "10.png", "--viewer", "profile.json", "--model", "mine"]);
    assert_eq!(largest_difference(&site.drawing("10.png").1[0], &expected[0]["X"]), 0.0);
}
