//! The first visit and the second, on a plain host and a strict one.

use serde_json::json;

use crate::site::*;

#[test]
fn the_page_comes_before_the_model_and_shows_its_download() {
    const WATCH: &str = "window.shares = [];
        new MutationObserver(() => {
            const bar = document.querySelector('[data-state=working]:has(.view img) progress');
            if (bar?.ariaLabel.startsWith('Downloading the vision network')) shares.push(bar.value);
            window.hasPlayed ||= document.querySelector('[data-play]')?.textContent == 'Pause';
        }).observe(document, {subtree: true, childList: true, attributes: true, characterData: true});";
    let site = Site::quick_with(prepend("start.js", WATCH));
    let shares: Vec<f64> = serde_json::from_value(site.evaluate("[...new Set(shares)]")).unwrap();
    assert!(shares.len() > 1 && shares.is_sorted() && shares[0] < 1.0, "{shares:?}");
    assert_eq!(site.evaluate("$$('.primary').filter(button => button.checkVisibility()).length"), 1);
    site.wait_for_truth("hasPlayed");
}

#[test]
fn later_visits_download_nothing_and_work_offline() {
    let site = Site::quick_with(|_, body| Some(body));
    let first = site.drawing("astronaut.jpg");
    site.wait_for("html[data-offline]");
    let sent = site.server.sent_bytes();
    site.reload();
    site.drawing("astronaut.jpg");
    // The browser may fetch the tab's icon for itself.
    let icon = std::fs::read(setting("GAZEPRINT_SITE").join("icon.svg")).unwrap().len();
    assert!(site.server.sent_bytes() - sent <= icon, "{} bytes", site.server.sent_bytes() - sent);

    site.server.go_down();
    site.reload();
    assert_eq!(site.evaluate("await fetch('missing').then(() => 'online', () => 'offline')"), "offline");
    assert_eq!(site.drawing("astronaut.jpg"), first);
    site.calibrate();
    site.click("[data-webcam]");
    site.wait_for("dialog[open] [data-begin]");
}

/// A header binds the workers too, which the page's own policy does not.
#[test]
fn the_documented_policy_breaks_nothing() {
    const WATCH: &str = "window.refused = []; addEventListener('securitypolicyviolation', event => refused.push(event.effectiveDirective));";
    let page = std::fs::read_to_string(setting("GAZEPRINT_SITE").join("index.html")).unwrap();
    let manual = std::fs::read_to_string(in_checkout("docs/hosting.md")).unwrap();
    let policy = manual.lines().find_map(|line| line.strip_prefix("Content-Security-Policy: ")).unwrap();
    assert!(page.contains(policy));

    let site = Site::serve(setting("GAZEPRINT_SITE"), Gpu::Software, &[], prepend("start.js", WATCH));
    site.server.add_header("Content-Security-Policy", policy);
    // A software adapter is slower than the CPU, so the site passes it over.
    site.visit("");
    assert_eq!(site.drawing("astronaut.jpg").0, "cpu");
    site.wait_for("html[data-offline]");
    site.calibrate();
    for mode in ["areas", "heatmap"] {
        site.show(mode);
        site.export("png");
    }
    assert_eq!(site.evaluate("refused"), json!([]));
}

#[test]
fn only_an_old_browser_is_told_so() {
    for (script, is_old) in [("", false), ("CSS.supports = rule => !rule.includes('light-dark');", true)] {
        let site = Site::quick_with(move |file, body| {
            prepend("start.js", script)(file, body).filter(|_| file != "offline.js")
        });
        assert_eq!(site.text().contains("This browser is too old"), is_old);
    }
}
