//! What a visitor keeps when the site changes, the connection dies or the browser tidies up.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::json;

use crate::site::*;

const RELEASED_WORKER: &[u8] = include_bytes!("../fixtures/released/offline.js");
/// Both scripts of the site say which version they are of.
const VERSIONS: &str =
    "[window.version, (await (await fetch('worker.js')).text()).match(/version = (\\d)/)?.[1]].join()";

/// Version 0 has the last release's service worker, and states no version. Version 2 lacks a file that the site needs.
fn changing_site() -> (Site, Arc<AtomicUsize>) {
    let version = Arc::new(AtomicUsize::new(0));
    let current = version.clone();
    let site = Site::quick_with(move |file, body| match (file, current.load(Ordering::SeqCst)) {
        ("version.txt", 0) | ("face/mesh.safetensors", 2) => None,
        ("offline.js", 0) => Some(RELEASED_WORKER.into()),
        // The server's ETag is a file's length.
        ("version.txt", version) => Some("a".repeat(version).into()),
        ("start.js" | "worker.js", version) => {
            Some([format!("self.version = {version};{}", " ".repeat(version)).into(), body].concat())
        }
        _ => Some(body),
    });
    (site, version)
}

#[test]
fn a_visit_never_mixes_versions_and_an_update_is_used_offline_only_when_whole() {
    let (site, version) = changing_site();
    let revisit = || {
        site.reload();
        site.drawing("astronaut.jpg");
        site.evaluate(VERSIONS)
    };
    let caches = "(await caches.keys()).filter(name => name.startsWith('gazeprint ')).map(name => name.split('/').pop())";
    site.wait_for_truth("await caches.match('backbone/model.safetensors')");

    version.store(1, Ordering::SeqCst);
    let sent = site.server.sent_bytes();
    site.evaluate("await new Promise(async done => (navigator.serviceWorker.oncontrollerchange = done, (await navigator.serviceWorker.ready).update()))");
    assert_eq!(revisit(), "1,1");
    site.wait_for("html[data-offline]");
    assert_eq!(site.evaluate(caches), json!(["a"]));
    assert!(site.server.sent_bytes() - sent < 15 << 20, "the backbone or the worker was downloaded again");

    version.store(2, Ordering::SeqCst);
    assert_eq!(site.evaluate(VERSIONS), "1,1");
    assert_eq!(site.evaluate("(await fetch('models/isp-senet-2/model.json')).status"), 503);
    site.wait_for_truth("$('.outdated').checkVisibility()");
    assert_eq!(revisit(), "2,2");

    site.server.fall_silent();
    assert_eq!(revisit(), "1,1");
}

#[test]
fn storage_is_protected_once_there_is_a_profile_and_a_refusal_is_told() {
    const REFUSE: &str = "window.asked = 0; navigator.storage.persist = async () => (asked += 1, false);";
    let site = Site::quick_with(|file, body| {
        prepend("start.js", REFUSE)(file, body).filter(|_| file != "offline.js")
    });
    assert_eq!(site.evaluate("asked"), 0);
    site.calibrate();
    site.wait_for_truth("asked == 1 && $('.unprotected').checkVisibility()");
    assert!(site.saved("footer a").contains("DINOv2"));
}
