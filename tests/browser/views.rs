//! The views of a prediction, and saving them.

use crate::site::*;

/// Sends the test each step that the worker reports.
const BROADCAST_STEPS: &str = "{ const post = postMessage, channel = new BroadcastChannel('steps');
    self.postMessage = reply => (channel.postMessage(reply.progress?.doing), post(reply)); }";

#[test]
fn every_control_changes_the_drawing_and_none_encodes_again() {
    let site = Site::quick_with(prepend("worker.js", BROADCAST_STEPS));
    site.evaluate("(window.steps = new Set(), (window.channel = new BroadcastChannel('steps')).onmessage = ({data}) => steps.add(data))");
    let fixations = || site.drawing("astronaut.jpg").1;
    for control in ["[data-draw-again]", "[data-draw-again]", "[data-typical]", "[data-viewer=sample-14]"] {
        let before = fixations();
        site.click(control);
        assert_ne!(fixations(), before, "{control}");
    }

    site.show("heatmap");
    let map = || site.evaluate("$('.view svg image').getAttribute('href')");
    let whole = map();
    site.set("[data-window='1']", 10);
    assert_ne!(map(), whole);
    site.show("draws");
    assert!(site.count(".view polyline") > 48);

    site.show("scanpath");
    let before = site.count("[data-fixation]");
    site.set("[data-state] [data-seconds]", 10);
    fixations();
    assert!(site.count("[data-fixation]") > 2 * before);

    assert_eq!(
        site.evaluate("[steps.has('Drawing scanpaths'), steps.has('Looking at the picture')]").to_string(),
        "[true,false]"
    );
    site.choose("input[data-picture]", ["3.png"]);
    site.wait_for_truth("steps.has('Looking at the picture')");
}

#[test]
fn the_replay_can_be_scrubbed_and_rings_grow_with_duration() {
    let site = Site::quick();
    // On the tiny pictures, a scanpath is over within a second.
    site.write("photo.jpg", std::fs::read(in_checkout("public/pictures/coffee.jpg")).unwrap());
    site.choose("input[data-picture]", ["photo.jpg"]);
    site.drawing("photo.jpg");
    let rings = || {
        site.evaluate("$$('.view svg > [stroke=\"#f0e442\"] circle').map(ring => +ring.getAttribute('r'))")
    };
    site.set("[data-scrubber]", 1);
    let early = rings().as_array().unwrap().len() as u64;
    let all = site.count("[data-fixation]");
    assert!((1..all).contains(&early), "{early} of {all}");
    site.click("[data-play]");
    site.wait_for_truth("$('[data-scrubber]').value > 1 && $('[data-play]').textContent == 'Replay'");

    let saved = site.export_text("json").parse::<serde_json::Value>().unwrap();
    let rings = rings();
    let area_per_ms =
        |index: usize| rings[index].as_f64().unwrap().powi(2) / saved[0]["T"][index].as_f64().unwrap();
    assert!((0..all as usize).all(|index| (area_per_ms(index) / area_per_ms(0) - 1.0).abs() < 0.05));
    assert_eq!(
        site.evaluate("$$('[data-fixation] text').every((badge, index) => badge.textContent == index + 1)"),
        true
    );
}

#[test]
fn viewers_stand_beside_the_average_with_a_map_of_the_difference() {
    let site = Site::quick();
    let captions = || site.evaluate("$$('.canvas figcaption').map(caption => caption.textContent).join('|')");
    let map = || site.evaluate("$('.view svg image').getAttribute('href')");
    site.show("compare");
    assert_eq!(captions(), "Sample viewer 10|Average viewer|Orange: Sample viewer 10. Blue: Average viewer");
    let from_average = map();
    site.set("[data-rival]", "sample-14");
    site.show("compare");
    assert_eq!(site.count(".view:has([data-fixation])"), 3);
    assert!(captions().as_str().unwrap().ends_with("Blue: Sample viewer 14") && map() != from_average);
}

#[test]
fn exports_hold_what_is_on_show() {
    let site = Site::quick();
    let drawn = site.drawing("astronaut.jpg").1;
    for format in ["csv", "json"] {
        let (name, bytes) = site.export(format);
        site.write(&name, bytes);
        let read = native("gazeprint", site.folder.path(), &["convert", &name]);
        assert_eq!(
            [largest_difference(&read[0]["X"], &drawn[0]), largest_difference(&read[0]["Y"], &drawn[1])],
            [0.0; 2]
        );
    }
    let svg = site.export_text("svg");
    assert!(
        svg.contains("data:image/jpeg")
            && svg.matches("data-fixation").count() as u64 == site.count("[data-fixation]")
    );
    let (name, png) = site.export("png");
    let png = image::load_from_memory(&png).unwrap().into_rgb8();
    assert_eq!((&name[..], png.width()), ("astronaut-scanpath.png", 1200));
    assert!(png.pixels().any(|pixel| pixel.0 == [0xf0, 0xe4, 0x42]), "no mark is on it");

    // A click that ends the typing of a viewing time comes before its prediction.
    site.evaluate("$('[data-export=json]').addEventListener('click', () => (field => (field.value = 7, field.dispatchEvent(new Event('change', {bubbles: true}))))($('[data-state] [data-seconds]')), {capture: true})");
    assert_eq!(site.export_text("json").parse::<serde_json::Value>().unwrap()[0]["seconds"], 7.0);
}

#[test]
fn names_stay_text() {
    const MARKUP: &str = "<img src=x onerror=alert(1)>";
    let site = Site::quick();
    site.calibrate();
    for (file, viewer) in [(MARKUP, "=1+1"), ("=1+1", MARKUP)] {
        site.click("[data-rename]");
        site.set("form input", viewer);
        site.click("form .primary");
        std::fs::copy(site.folder.path().join("1.png"), site.folder.path().join(file)).unwrap();
        site.show("compare");
        site.choose("input[data-picture]", [file]);
        site.drawing(file);
        assert!(site.text().contains(MARKUP) && site.text().contains("=1+1") && !site.has("img[src=x]"));
        let svg = site.export_text("svg");
        assert!(!svg.contains("<img") && svg.contains(&viewer.replace('<', "&lt;").replace('>', "&gt;")));
        assert!(site.export_text("csv").contains("'=1+1,"));

        site.show("areas");
        site.click("[data-add-area]");
        site.set("[data-area] [type=text]", MARKUP);
        site.wait_for_truth("$('.view svg text').textContent.startsWith('<img')");
        let table = site.export_text("csv");
        assert!(
            table.contains("'=1+1,")
                && !table.contains(",=")
                && !table.contains("\n=")
                && !site.has("img[src=x]")
        );
    }
}
