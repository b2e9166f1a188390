//! The browser's storage: its versions, and two tabs that share it. Never change the fixtures: visitors' browsers hold them.

use serde_json::{Value, json};

use crate::profiles::wait_for_records;
use crate::site::*;

fn open_with_stored(fixture: &str) -> Site {
    const FILL: &str = "async ({name, version, stores}) => {
        const fill = async value => value?.bytes_of ? (await fetch(value.bytes_of)).bytes()
            : Array.isArray(value) ? Promise.all(value.map(fill))
            : typeof value == 'object' ? Object.fromEntries(await Promise.all(Object.entries(value).map(async ([key, part]) => [key, await fill(part)])))
            : value;
        const filled = await fill(stores), opening = indexedDB.open(name, version);
        opening.onupgradeneeded = () => Object.entries(filled).forEach(([name, records]) => {
            const store = opening.result.createObjectStore(name);
            Object.entries(records).forEach(([key, record]) => store.put(record, key));
        });
        await new Promise(resolve => opening.onsuccess = () => resolve(opening.result.close()));
    }";
    let site = Site::serve(setting("GAZEPRINT_SITE"), Gpu::Absent, &[], |_, body| Some(body));
    site.visit("icon.svg");
    site.evaluate(&format!("await ({FILL})({fixture})"));
    site.visit("");
    site
}

#[test]
fn version_1_of_the_storage_opens_whole() {
    let site = open_with_stored(include_str!("../fixtures/storage-v1.json"));
    let mut old: Value = include_str!("../fixtures/profile-v1.json").parse().unwrap();
    // It is exported in the current format.
    old["version"] = json!(3);
    assert_eq!(site.saved_json("[data-profile]"), old);
    site.wait_for_truth("$('[data-models]')?.textContent.includes('isp-senet-1')");
    site.drawing("astronaut.jpg");

    // Its pictures make it again for the newer model.
    site.click("[data-rebuild]");
    wait_for_records(&site, [2, 2, 1]);
    let new = site.saved_json("[data-profile]");
    assert_eq!(
        [&new["model"]["name"], &new["support"][1]["sha256"]],
        [&json!("gazeprint-2"), &old["support"][1]["sha256"]]
    );
}

#[test]
fn version_2_of_the_storage_opens_whole() {
    let site = open_with_stored(include_str!("../fixtures/storage-v2.json"));
    site.wait_for_truth("$('[data-models] :checked')?.textContent.includes('isp-senet-1')");
    site.click("[data-own] [title='mine.jpg']");
    site.show("areas");
    site.wait_for("[data-area][aria-label=cup]");
    site.wait_for("[data-profile]");
}

#[test]
fn pictures_and_what_was_said_of_them_outlast_a_reload() {
    let site = Site::quick();
    site.write_page("page.png");
    site.choose("input[data-picture]", ["page.png"]);
    site.set("[data-screens] select", "All at once");
    site.show("areas");
    site.click("[data-add-area]");
    site.wait_for("[data-area] table");
    let table = site.export_text("csv");

    site.reload();
    site.click("[data-own] [title='page.png']");
    site.show("areas");
    assert_eq!(site.export_text("csv"), table);
    site.click("[data-remove-picture]");
    site.wait_for_truth("!$('[data-own] button')");
    site.reload();
    site.drawing("astronaut.jpg");
    assert!(!site.has("[data-own] button"));
}

#[test]
fn two_tabs_follow_each_other() {
    let site = Site::quick();
    site.evaluate("void (window.other = open(location.href))");
    let there = |selector: &str| format!("other.document.querySelector({})", json!(selector));
    let names = format!("{}?.textContent", there(".viewers"));
    site.wait_for_truth(&there(".viewers :checked"));

    site.write("old.json", include_str!("../fixtures/profile-v3.json"));
    site.choose("input[data-import]", ["old.json"]);
    site.click("[data-rename]");
    site.set("form input", "Grace");
    site.click("form .primary");
    site.wait_for_truth(&format!("{names}.includes('Grace')"));

    for control in [".viewers label", "[data-delete]", "[data-really-delete]"] {
        site.wait_for_truth(&there(control));
        site.evaluate(&format!("{}.click()", there(control)));
    }
    site.wait_until("the viewer to go", || !site.text().contains("Grace"));
    site.choose("input[data-import]", ["old.json"]);
    wait_for_records(&site, [1, 0, 0]);
    site.wait_for_truth(&format!("{} && !{names}.includes('Grace')", there(".viewers small")));
}
