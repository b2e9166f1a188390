//! The Live view with a fake camera.

use std::time::{Duration, Instant};

use serde_json::Value;

use crate::accessibility::check_with_axe;
use crate::actor::Actor;
use crate::site::*;

const LIVE: &str = "dialog[open][aria-label='Live prediction']";
/// Each wasm module's memory is broadcast, by its name.
const BROADCAST_MEMORY: &str = "{ const start = WebAssembly.instantiateStreaming, channel = new BroadcastChannel('memory'), id = self.document ? 'page' : 'worker ' + Math.round(performance.timeOrigin) % 1e6;
    WebAssembly.instantiateStreaming = async (...values) => {
        const started = await start(...values);
        setInterval(() => channel.postMessage([id, started.instance.exports.memory.buffer.byteLength / 1e6]), 1000);
        return started;
    }; }";
const WATCH: &str = "(window.memory = {}, window.gaps = [], window.forecasts = 0,
    (window.channel = new BroadcastChannel('memory')).onmessage = ({data: [id, megabytes]}) => memory[id] = Math.round(megabytes),
    CanvasRenderingContext2D.prototype.putImageData = (put => function (...values) { forecasts += 1; put.apply(this, values) })(CanvasRenderingContext2D.prototype.putImageData),
    (function frame(last) { requestAnimationFrame(now => (gaps.push(now - last), frame(now))) })(performance.now()))";
const MINUTE: &str = "(gc(), gaps.sort((a, b) => a - b), (figures => (gaps = [], forecasts = 0, figures))({
    wasm_mb: memory, heap_mb: Math.round(performance.memory.usedJSHeapSize / 1e5) / 10, elements: $$('*').length, pictures: $('[data-tally]')?.dataset.tally,
    frames: gaps.length, frame_ms: [0.5, 0.99, 1].map(share => Math.round(gaps[Math.floor(share * (gaps.length - 1))])), forecasts}))";

fn click(site: &Site, control: &str) {
    site.click(&format!("{LIVE} {control}"));
}

/// From the review of a calibration on twelve pictures, with the sample pictures still unseen.
pub fn predict_the_actor(actor: &Actor) {
    let calibrated = actor.saved_json("[data-profile]");
    let [pictures, viewer] = ["public/pictures", "public/profiles/gazeprint-2/osie-12.json"].map(in_checkout);
    let replay_viewer_on = |name: &str| {
        let picture = pictures.join(name);
        let arguments = [
            "predict",
            picture.to_str().unwrap(),
            "--viewer",
            viewer.to_str().unwrap(),
            "--decode",
            "sample",
        ];
        actor.replay(
            &native("gazeprint", actor.folder.path(), &arguments)[0],
            image::image_dimensions(&picture).unwrap(),
        );
    };
    let look = || {
        actor.wait_for(&format!("{LIVE} .stage.showing"));
        assert!(!actor.has(&format!("{LIVE} canvas")), "a scored picture shows its forecast");
        actor.wait_for(&format!("{LIVE} [data-peak]"));
        click(actor, "[data-live-play]");
    };
    replay_viewer_on("astronaut.jpg");
    actor.click("dialog[open] [data-go-live]");
    click(actor, "[data-resume]");
    look();
    actor.wait_for(&format!("{LIVE} [data-tally='1']"));
    check_with_axe(actor);
    replay_viewer_on("photographer.jpg");
    click(actor, "[data-live-play]");

    actor.wait_for(&format!("{LIVE}[data-page=stage]"));
    actor.play("empty");
    actor.wait_for_error("out of view");
    actor.play("alone");
    click(actor, "[data-resume]");
    actor.wait_for(&format!("{LIVE}[data-page=stage]"));
    actor.set_hidden(true);
    actor.wait_until("hiding to release the camera", || actor.is_released());
    actor.set_hidden(false);
    actor.wait_for_error("hidden");
    click(actor, "[data-camera]");
    click(actor, "[data-resume]");
    look();

    // A finished picture counts, even if the visitor leaves before it is scored.
    actor.window.press_key("Escape");
    actor.wait_for("[data-keep]:enabled");
    assert!(
        actor.is_released()
            && actor.has("[data-tally='2']")
            && actor.saved_json("[data-profile]") == calibrated
    );
    let hits = actor.evaluate("parseFloat($('[data-verdict=undecided] dd').textContent)");
    assert!(hits.as_f64() > Some(25.0), "{}", actor.text());
    follow_unscored(actor);

    actor.click("[data-keep]");
    actor.wait_until("the profile", || actor.text().contains("It is kept in the profile “You”"));
    let kept = actor.saved_json("[data-profile]");
    assert_eq!(kept["support"].as_array().unwrap().len(), 14);
    check_against_the_command(actor, &kept);
}

fn follow_unscored(actor: &Actor) {
    actor.clicks(["[name=unscored]", "[data-start-live]"]);
    click(actor, "[data-resume]");
    actor.wait_for("[data-unscored] [data-peak]");
    let first = actor.evaluate("$('[data-unscored] [data-peak]').dataset.peak");
    actor.wait_for_truth(&format!("$('[data-unscored] [data-peak]').dataset.peak != {first}"));
    assert!(actor.text().contains("Unscored"));
    actor.window.set_width(1200);
    actor.wait_for_error("changed its size");
    click(actor, "[data-leave]");
    actor.wait_for("[data-keep]:enabled");
    assert!(actor.is_released() && actor.has("[data-tally='2']"));
}

fn check_against_the_command(site: &Site, kept: &Value) {
    for record in kept["support"].as_array().unwrap() {
        let name = record["name"].as_str().unwrap();
        let read = |folder| std::fs::read(setting("GAZEPRINT_SITE").join(folder).join(name));
        site.write(name, read("calibration").or_else(|_| read("pictures")).unwrap());
    }
    site.write("kept.json", kept.to_string());
    let expected = native("gazeprint", site.folder.path(), &["calibrate", "kept.json", "--images", "."]);
    let difference = largest_difference(&kept["tilt"], &expected["tilt"]);
    assert!(difference < 0.02, "{difference}");
}

/// Prints each minute's memory, frames and forecasts.
fn run_for_ten_minutes(is_unscored: bool) {
    let site = Site::launch(
        Gpu::Absent,
        "",
        &["--js-flags=--expose-gc", "--enable-precise-memory-info"],
        |file, body| match file {
            "start.js" | "worker.js" => Some([BROADCAST_MEMORY.as_bytes(), &body].concat()),
            _ => (file != "offline.js").then_some(body),
        },
    );
    site.drawing("astronaut.jpg");
    let actor = Actor::enter(&site);
    // The site's own pictures last for only eight minutes.
    let pictures = std::fs::read_dir(setting("GAZEPRINT_OSIE").join("images")).unwrap();
    site.choose("input[data-picture]", pictures.take(100).map(|file| file.unwrap().path()));
    site.wait_for_truth("$$('[data-own] button').length == 100");
    site.evaluate(WATCH);
    site.clicks(["[data-mode=live]", "[data-source=webcam]", "[name=own]"]);
    if is_unscored {
        site.click("[name=unscored]");
    }
    site.click("[data-start-live]");
    click(&site, "[data-resume]");
    site.wait_for_page("accuracy");
    click(&site, "[data-resume]");
    site.evaluate(MINUTE);
    let started = Instant::now();
    for minute in 1..=10 {
        std::thread::sleep(Duration::from_secs(60 * minute).saturating_sub(started.elapsed()));
        println!("{minute}: {}", site.evaluate(MINUTE));
        assert!(!actor.is_released() && !site.has("[role=alert]"), "{}", site.text());
    }
}

#[test]
#[ignore = "a benchmark"]
fn ten_minutes_scored() {
    run_for_ten_minutes(false);
}

#[test]
#[ignore = "a benchmark"]
fn ten_minutes_unscored() {
    run_for_ten_minutes(true);
}
