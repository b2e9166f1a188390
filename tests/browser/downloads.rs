//! What a visit downloads, and where the backbone then runs.

use serde_json::{Value, json};

use crate::site::*;

const METERED: &str = "Object.defineProperty(navigator, 'connection', {value: {type: 'cellular'}});";
/// Makes the software adapter pass for a GPU.
const HARDWARE: &str =
    "Object.defineProperty(GPUAdapterInfo.prototype, 'isFallbackAdapter', {value: false});";

fn has_asked_for(site: &Site, part: &str) -> bool {
    site.server.requests().iter().any(|path| path.contains(part))
}

fn places(record: &Value) -> [Vec<f64>; 3] {
    ["X", "Y", "T"].map(|key| serde_json::from_value(record[key].clone()).unwrap())
}

#[test]
fn the_sites_own_pictures_need_no_backbone_and_give_the_commands_scanpaths() {
    let site = Site::open_with(Gpu::Absent, "", prepend("start.js", METERED));
    let viewer = in_checkout("public/profiles/gazeprint-2/osie-10.json");
    let expected = |name: &str| {
        let picture = in_checkout("public/pictures").join(name);
        native(
            "gazeprint",
            site.folder.path(),
            &["predict", picture.to_str().unwrap(), "--viewer", viewer.to_str().unwrap()],
        )
    };
    let shown = |name: &str| {
        site.drawing(name);
        places(&site.export_text("json").parse::<Value>().unwrap()[0])
    };
    assert_eq!(shown("astronaut.jpg"), places(&expected("astronaut.jpg")[0]));
    assert!(!has_asked_for(&site, "cat.jpg"));
    site.clicks(["[data-more-samples]", "[title='A cat']"]);
    assert_eq!(shown("cat.jpg"), places(&expected("cat.jpg")[0]));
    for part in [BACKBONE, "plain", "relaxed", "webgpu", "reader"] {
        assert!(!has_asked_for(&site, part), "{part}");
    }

    site.choose("input[data-picture]", ["1.png"]);
    site.drawing("1.png");
    let features = site.server.requests().iter().filter(|path| path.contains("features/")).count();
    assert_eq!((site.requests_for(BACKBONE), features, has_asked_for(&site, "webgpu")), (1, 2, false));
}

#[test]
fn damaged_features_and_a_browser_without_relaxed_simd_change_no_result() {
    let usual = Site::open_with(Gpu::Absent, "", prepend("start.js", METERED)).drawing("astronaut.jpg");
    let site = Site::open_with(Gpu::Absent, "", |file, mut body| {
        if file.starts_with("features/") {
            body[100] ^= 1;
        }
        prepend("worker.js", "WebAssembly.validate = () => false;")(file, body)
            .filter(|_| file != "offline.js")
    });
    assert_eq!(site.drawing("astronaut.jpg"), usual);
    assert!(has_asked_for(&site, "backbone/plain") && !has_asked_for(&site, "backbone/relaxed"));
}

#[test]
fn an_idle_page_fetches_the_backbone_once() {
    let site = Site::open(Gpu::Absent, "");
    site.wait_until("the backbone", || site.requests_for(BACKBONE) > 0);
    site.choose("input[data-picture]", ["1.png"]);
    site.drawing("1.png");
    site.wait_for("html[data-offline]");
    let size = |path: &str| std::fs::metadata(setting("GAZEPRINT_SITE").join(path)).unwrap().len() as usize;
    let each_once = site
        .server
        .requests()
        .iter()
        .collect::<std::collections::HashSet<_>>()
        .into_iter()
        .filter_map(|path| {
            Some(size(
                path.strip_prefix("/some/where/")
                    .filter(|path| setting("GAZEPRINT_SITE").join(path).is_file())?,
            ))
        })
        .sum::<usize>();
    assert!(site.server.sent_bytes() < each_once + size(BACKBONE) / 2);
}

#[test]
fn a_gpu_is_tried_on_the_second_picture_and_kept_only_if_quicker_on_webgpu() {
    /// The CPU's second picture takes an hour by the worker's clock.
    const SLOW_CPU: &str = "
        let pictures = 0;
        const [now, finish] = [Date.now, Encoding.prototype.finish];
        Encoding.prototype.finish = function () {
            if (++pictures == 2) Date.now = () => now() + 3.6e6;
            return finish.call(this);
        };";
    const TELL: &str = "
        let passes = 0;
        const finish = Encoding.prototype.finish;
        Encoding.prototype.finish = function () {
            return finish.call(this).finally(() => ++passes == 2 && void setTimeout(() => fetch('tried')));
        };";
    for (slowing, backend) in [("", "cpu"), (SLOW_CPU, "webgpu")] {
        let site = Site::open_with(Gpu::Software, "", move |file, body| match file {
            "offline.js" => None,
            "backbone/relaxed.js" => Some([&body, slowing.as_bytes()].concat()),
            "backbone/webgpu.js" => Some([&body, TELL.as_bytes()].concat()),
            _ => prepend("worker.js", HARDWARE)(file, body),
        });
        assert_eq!(site.drawing("astronaut.jpg").0, "cpu");
        assert!(!has_asked_for(&site, "webgpu"));
        site.choose("input[data-picture]", ["1.png"]);
        site.wait_until("the GPU's trial", || has_asked_for(&site, "tried"));
        site.click("[data-draw-again]");
        site.wait_for("[data-typical][aria-pressed=false]");
        site.wait_for_truth(&format!("$('[data-state=done]')?.dataset.backend == {}", json!(backend)));
    }
}

/// All that the server was asked for when the page announced its first prediction, after one on a picture of the visitor's,
/// and in a visit that keeps its offline copy.
#[test]
#[ignore = "a benchmark"]
fn files_of_a_visit() {
    let visit = |script: &'static str| {
        let site =
            Site::serve_whole(setting("GAZEPRINT_SITE"), Gpu::Absent, &[], prepend("start.js", script));
        site.visit("");
        site
    };
    let asked = |site: &Site| {
        let paths = site.server.requests().into_iter().map(|path| path.replace("/some/where/", ""));
        Vec::from_iter(paths.chain(["index.html".into()]))
    };
    let site = visit("Object.defineProperty(navigator, 'connection', {value: {type: 'cellular'}});
        const watch = new MutationObserver(() => document.querySelector('[data-state=done]') && (fetch('predicted'), watch.disconnect()));
        watch.observe(document, {subtree: true, attributes: true});");
    site.wait_until("the first prediction", || has_asked_for(&site, "predicted"));
    let first = Vec::from_iter(
        asked(&site).into_iter().take_while(|path| path != "predicted").chain(["index.html".into()]),
    );
    site.choose("input[data-picture]", ["1.png"]);
    site.drawing("1.png");
    let whole = visit("");
    whole.wait_for("html[data-offline]");
    std::fs::write(
        setting("GAZEPRINT_BENCH").join("visits.json"),
        json!([first, asked(&site), asked(&whole)]).to_string(),
    )
    .unwrap();
}
