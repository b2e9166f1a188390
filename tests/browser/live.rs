//! The Live view from clicks and from recordings.

use std::time::Duration;

use serde_json::{Value, json};

use crate::accessibility::{check_with_axe, prefer};
use crate::site::*;

/// The x of each element that has this attribute.
fn across(site: &Site, attribute: &str) -> Value {
    site.evaluate(&format!(
        "$$('.result [data-{attribute}]').map(mark => parseFloat(mark.dataset.{attribute}))"
    ))
}

/// Whether the words under the picture stay as they are for longer than any beat.
fn stands_still(site: &Site) -> bool {
    let words = || site.evaluate("$('.result [data-words]').textContent + $$('[data-fixation]').length");
    let before = words();
    std::thread::sleep(Duration::from_millis(1200));
    words() == before
}

#[test]
fn clicks_and_keys_move_the_forecast_as_the_command_does() {
    let site = Site::quick();
    site.write("coffee.jpg", std::fs::read(in_checkout("public/pictures/coffee.jpg")).unwrap());
    site.choose("input[data-picture]", ["coffee.jpg"]);
    site.drawing("coffee.jpg");
    site.click("[data-mode=live]");
    site.wait_for("[data-source=clicks][aria-pressed=true]");
    site.wait_for("[data-image='coffee.jpg'][data-state=done] [data-peak]");
    let first = across(&site, "peak");
    let map = || site.evaluate("$('.board canvas').toDataURL()");
    let (first_map, words) = (map(), site.evaluate("$('[data-words]').textContent.match(/(\\d+) ms/)[1]"));

    site.drag([0.2, 0.7], [0.2, 0.7]);
    site.wait_until("the forecast to move", || across(&site, "peak") != first && map() != first_map);
    let after = format!(
        "{},{}",
        site.evaluate("$('[data-fixation]').dataset.fixation").as_str().unwrap(),
        words.as_str().unwrap()
    );
    let [picture, viewer] =
        ["public/pictures/coffee.jpg", "public/profiles/gazeprint-2/osie-10.json"].map(in_checkout);
    let arguments = [
        "next",
        picture.to_str().unwrap(),
        "--viewer",
        viewer.to_str().unwrap(),
        "--after",
        &after,
        "--json",
    ];
    let expected = native("gazeprint", site.folder.path(), &arguments)["peaks"][0]["x"].as_f64().unwrap();
    assert!((across(&site, "peak")[0].as_f64().unwrap() - expected).abs() < 1.0, "{expected}");

    for key in ["ArrowRight", "ArrowRight", "Enter"] {
        site.window.press_key(key);
    }
    let laid = across(&site, "fixation");
    assert!((laid[1].as_f64().unwrap() - laid[0].as_f64().unwrap() - 36.0).abs() < 0.2, "{laid}");
    site.click("[data-continue]");
    site.wait_until("continuations", || {
        site.count(".result [data-fixation]") > 2 && site.count(".board polyline") > 15
    });
    site.window.press_key("Backspace");
    site.click("[data-undo]");
    site.wait_until("the first forecast", || across(&site, "peak") == first && map() == first_map);

    site.click("[data-likeliest]");
    site.wait_until("a fixation on the peak", || across(&site, "fixation")[0] == first[0]);
    site.window.set_width(500);
    for source in ["clicks", "webcam"] {
        site.click(&format!("[data-source={source}]"));
        check_with_axe(&site);
        assert_eq!(site.evaluate("document.documentElement.scrollWidth <= innerWidth"), true, "{source}");
    }
}

#[test]
fn an_exports_recording_is_learnt_as_it_plays_and_waits_for_less_motion() {
    let site = Site::quick();
    prefer(&site, "prefers-reduced-motion", "reduce");
    site.clicks(["[data-mode=live]", "[data-source=recording]"]);
    site.wait_for_error("the sample recordings are not available");
    site.show("scanpath");
    site.calibrate();
    site.click("[data-mode=live]");
    let first = site.saved_json("[data-profile]")["support"][0]["X"][0].as_f64();
    site.wait_for("[data-image='0.png'][data-state=done] [data-peak]");
    assert!(
        stands_still(&site)
            && site.count(".result [data-fixation]") == 0
            && site.text().contains("cannot tell yet")
    );
    site.click("[data-step]");
    site.wait_until("the first fixation", || across(&site, "fixation")[0].as_f64() == first);
    check_with_axe(&site);

    site.clicks(["[data-quick]", "[data-live-play]"]);
    site.wait_for("[data-tally='2']");
    site.set_hidden(true);
    std::thread::sleep(Duration::from_secs(2));
    assert!(stands_still(&site));
    site.set_hidden(false);
    site.wait_for("[data-again]");
    assert!(site.has("[data-tally='10']") && site.text().contains("Picture 10 of 10"), "{}", site.text());
}

#[test]
#[ignore = "needs GAZEPRINT_OSIE"]
fn a_first_visit_opens_on_a_sample_viewers_recording_also_offline_with_osie() {
    let site = Site::serve_whole(setting("GAZEPRINT_SITE"), Gpu::Absent, &[], |_, body| Some(body));
    site.visit("");
    site.wait_for("[data-state=done][data-backend=cpu] [data-peak]");
    site.click("[data-live-play]");
    let records: Vec<Value> =
        serde_json::from_slice(&std::fs::read(setting("GAZEPRINT_OSIE").join("fixations.json")).unwrap())
            .unwrap();
    let name = site.evaluate("$('[data-image]').dataset.image");
    let real = records.iter().find(|record| record["name"] == name && record["subject"] == 10).unwrap();
    assert_eq!(real["split"], "test");
    site.wait_until("two fixations", || {
        site.click("[data-step]");
        site.count(".result [data-fixation]") == 2
    });
    assert_eq!(largest_difference(&across(&site, "fixation"), &json!([real["X"][0], real["X"][1]])), 0.0);
    check_with_axe(&site);
    site.clicks(["[data-quick]", "[data-live-play]"]);
    site.wait_until("a verdict", || site.text().contains("Better than chance"));

    site.wait_for("html[data-offline]");
    site.server.go_down();
    site.reload();
    site.wait_for("[data-state=done] [data-fixation]");
    // Whoever adds a picture wants its prediction.
    site.choose("input[data-picture]", ["3.png"]);
    assert!(site.drawing("3.png").1[0][0].is_number() && site.has("[data-mode=scanpath][aria-pressed=true]"));
}
