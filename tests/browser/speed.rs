//! The site's benchmark view, and `cargo xtask bench`'s measurements through it.

use serde_json::json;

use crate::accessibility::check_with_axe;
use crate::site::*;

const ONNXRUNTIME_MS: &str = "await (async file => {
    const ort = await import('./node_modules/onnxruntime-web/dist/ort.wasm.min.mjs');
    ort.env.wasm.numThreads = 1;
    const session = (window[file] ??= await ort.InferenceSession.create(file));
    const pixels = new ort.Tensor(Float32Array.from({length: 3 * 336 * 448}, Math.random), [1, 3, 336, 448]);
    const times = [];
    while (times.length < 6) {
        const started = performance.now();
        await session.run({pixels});
        times.push(performance.now() - started);
    }
    return times.slice(1).sort((a, b) => a - b)[2];
})";

/// The first backend's figures in these rows.
fn measure<const N: usize>(site: &Site, rows: [&str; N]) -> [f64; N] {
    site.click("[data-measure]");
    site.wait_for("[data-measure]:disabled");
    site.wait_for("[data-measure]:enabled");
    assert!(!site.has("[role=alert]"), "{}", site.text());
    rows.map(|row| site.evaluate(&format!("+$('[data-speed={row}] td').textContent")).as_f64().unwrap())
}

#[test]
fn the_benchmark_view_measures_the_cpu() {
    let site = Site::quick();
    site.evaluate("$$('details').forEach(details => details.open = true)");
    let figures = measure(&site, ["first", "picture", "viewer", "memory", "fixation", "sample"]);
    assert!(figures.iter().all(|&figure| figure > 0.0) && figures[3] < 500.0, "{figures:?}");
    assert!(!site.has("[data-speed=dispatches]"));
    check_with_axe(&site);
}

#[test]
#[ignore = "a benchmark"]
fn prediction_in_wasm_beside_onnxruntime() {
    let folder = setting("GAZEPRINT_BENCH");
    let site = Site::open(Gpu::Absent, "");
    site.wait_for("html[data-offline]");
    site.choose("input[data-picture]", [folder.join("picture.jpg")]);
    site.drawing("picture.jpg");
    let peer = Site::serve(folder.clone(), Gpu::Absent, &[], |_, body| Some(body));
    peer.visit("");
    let round = |_| {
        let [picture, viewer, memory, fixation, sample] =
            measure(&site, ["picture", "viewer", "memory", "fixation", "sample"]);
        let [floats, integers] = ["dinov2.onnx", "dinov2-int8.onnx"]
            .map(|file| peer.evaluate(&format!("{ONNXRUNTIME_MS}('{file}')")));
        json!([picture, viewer, memory, floats, fixation, sample, integers])
    };
    std::fs::write(folder.join("rounds.json"), serde_json::Value::from_iter((0..5).map(round)).to_string())
        .unwrap();
}
