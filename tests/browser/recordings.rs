//! What becomes of a calibration that is left, deleted, started over or fails.

use serde_json::json;

use crate::actor::point_through_a_picture;
use crate::package::{example, shared_project};
use crate::profiles::wait_for_records;
use crate::site::*;

const ASKS_BEFORE_LEAVING: &str = "!dispatchEvent(new Event('beforeunload', {cancelable: true}))";

/// With `count` pictures to calibrate on, and `script` before the worker's own.
fn open(count: usize, script: &'static str) -> Site {
    Site::open_with(Gpu::Absent, "", move |file, body| {
        prepend("worker.js", script)(file, shortened(file, body, count)).filter(|_| file != "offline.js")
    })
}

fn leave_after_a_picture(site: &Site) {
    point_through_a_picture(site);
    site.window.press_key("Escape");
    site.wait_for_truth("!$('dialog[open]')");
}

#[test]
fn a_recording_is_discarded_only_when_asked_and_goes_with_its_profile() {
    let site = open(2, "");
    assert_eq!(site.evaluate(ASKS_BEFORE_LEAVING), false);
    site.clicks(["[data-pointer]", "dialog[open] [data-begin]"]);
    leave_after_a_picture(&site);
    assert_eq!(site.evaluate(ASKS_BEFORE_LEAVING), true);

    // The next person starts afresh.
    site.clicks(["[data-pointer]", "dialog[open] [data-start-over]"]);
    assert!(site.has("dialog[open] [data-finish]"));
    site.clicks(["dialog[open] [data-discard]", "dialog[open] [data-begin]"]);
    leave_after_a_picture(&site);
    site.click("[data-pointer]");
    site.wait_until("the pause", || site.text().contains("Finish with 1 picture"));
    site.click("[data-finish]");
    wait_for_records(&site, [1, 1, 0]);
    assert_eq!(site.evaluate(ASKS_BEFORE_LEAVING), false);

    site.click("dialog[open] [data-start-over]");
    site.wait_for("[data-discard]");
    assert_eq!(site.count("[data-recorded]"), 1);
    site.clicks(["[data-done]", "[data-delete]", "[data-really-delete]"]);
    wait_for_records(&site, [0, 0, 0]);
    site.click("[data-pointer]");
    site.wait_for_page("intro");
    assert!(!site.has("[data-recorded], [data-profile]"));
}

#[test]
fn a_profile_that_fails_after_done_says_so_and_can_be_made_again() {
    /// The model's download waits for the page's word, which says whether it succeeds.
    const GATE: &str = "{ const get = fetch, gate = new BroadcastChannel('gate');
        let isOpen = new Promise(resolve => gate.onmessage = ({data}) => resolve(isOpen = data));
        self.fetch = async (url, options) => !String(url).includes('weights') || await isOpen ? get(url, options) : new Response('', {status: 503}); }";
    let site = open(1, GATE);
    site.clicks(["[data-pointer]", "dialog[open] [data-begin]"]);
    point_through_a_picture(&site);
    site.click("[data-done]");
    site.wait_for(".next-step progress");
    site.evaluate("new BroadcastChannel('gate').postMessage(false)");
    site.wait_for_truth("$('.next-step [role=alert]')?.textContent.includes('503')");
    assert_eq!(site.evaluate(ASKS_BEFORE_LEAVING), true);

    site.evaluate("new BroadcastChannel('gate').postMessage(true)");
    site.click(".next-step [data-build-again]");
    wait_for_records(&site, [1, 1, 0]);
}

#[test]
fn the_package_offers_the_pointer_and_keeps_pictures_that_were_added_before_escape() {
    let site = example("plain.html", shared_project(), 3);
    site.evaluate("addEventListener('profile', event => window.result = event.detail)");
    site.clicks(["[part=button]", "[data-begin]", "[data-use-pointer]"]);
    site.wait_until("the try-out", || site.text().contains("a try-out"));
    site.click("[data-begin]");
    point_through_a_picture(&site);
    site.set_hidden(true);
    site.set_hidden(false);
    site.click("[data-finish]");
    site.wait_for("[data-built]");

    site.click("[data-more]");
    point_through_a_picture(&site);
    site.window.press_key("Escape");
    site.wait_for_truth("window.result");
    let counts = "[result.profile.pointer, result.profile.support.length, result.scanpaths.length]";
    assert_eq!(site.evaluate(counts), json!([true, 2, 2]));
}
