//! Using the site without a pointer, with less motion, in the dark and on a phone.

use headless_chrome::protocol::cdp::Emulation::{MediaFeature, SetEmulatedMedia};
use serde_json::json;

use crate::site::*;

/// Only Chromium can be made to.
pub fn prefer(site: &Site, name: &str, value: &str) {
    let features = Some(vec![MediaFeature { name: name.into(), value: value.into() }]);
    if let Some(tab) = site.window.devtools() {
        tab.call_method(SetEmulatedMedia { media: None, features }).unwrap();
    }
}

/// Of whatever is on show, in both themes.
pub fn check_with_axe(site: &Site) {
    if site.evaluate("'axe' in window") == false {
        let axe = std::fs::read_to_string(in_checkout("node_modules/axe-core/axe.min.js")).unwrap();
        site.evaluate(&format!("(() => {{ {axe}\n }})()"));
    }
    for theme in ["dark", "light"] {
        prefer(site, "prefers-color-scheme", theme);
        let found = site.evaluate(
            "(await axe.run({preload: false})).violations.filter(({impact}) => ['serious', 'critical'].includes(impact)).map(({id, nodes}) => [id, nodes.map(node => node.html.slice(0, 200))])",
        );
        assert_eq!(found, json!([]), "in the {theme} theme");
    }
}

#[test]
fn every_view_passes_axe_and_fits_a_narrow_window() {
    let site = Site::quick();
    site.calibrate();
    site.evaluate("$$('details').forEach(details => details.open = true)");
    site.window.set_width(500);
    for mode in ["scanpath", "heatmap", "draws", "compare", "areas", "designs"] {
        site.show(mode);
        if mode == "areas" {
            site.clicks(["[data-add-area]", "[data-rename]"]);
        }
        check_with_axe(&site);
        assert_eq!(site.evaluate("document.documentElement.scrollWidth <= innerWidth"), true, "{mode}");
    }
}

#[test]
fn the_keyboard_is_enough_and_reduced_motion_is_respected() {
    let site = Site::quick();
    let tab_to = |selector: &str| {
        let is_there = |_| {
            site.window.press_key("Tab");
            site.evaluate(&format!("document.activeElement.matches({})", json!(selector))) == true
        };
        assert!((0..80).any(is_there), "Tab does not reach {selector}");
    };
    prefer(&site, "prefers-reduced-motion", "reduce");
    tab_to("[title]:nth-child(2)");
    site.window.press_key("Enter");
    let before = site.drawing("photographer.jpg");
    assert_eq!(site.evaluate("$('[data-play]').textContent"), "Replay");

    tab_to(".viewers input");
    site.window.press_key("ArrowDown");
    assert_ne!(site.drawing("photographer.jpg"), before);
    for control in ["[data-mode=areas]", "[data-add-area]"] {
        tab_to(control);
        site.window.press_key("Enter");
    }
    site.wait_for("[data-area] table");
    tab_to("input[data-picture]");
}
