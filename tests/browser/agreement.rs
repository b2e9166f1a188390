use std::io::Write;

use serde_json::json;

use crate::site::*;

#[test]
fn native_wasm_cpu_and_webgpu_agree() {
    let site = without_a_prediction();
    for backend in ["cpu", "webgpu"] {
        start_worker(&site, backend);
        for model in ["gazeprint-2", "isp-senet-1"] {
            assert_agrees(&site, backend, model, "4.png");
        }
    }
}

#[test]
#[ignore = "software WebGPU takes minutes on a whole picture"]
fn webgpu_agrees_at_the_real_size_in_few_dispatches() {
    let site = without_a_prediction();
    site.write("cat.jpg", std::fs::read(in_checkout("public/pictures/cat.jpg")).unwrap());
    start_worker(&site, "webgpu");
    assert_agrees(&site, "webgpu", "gazeprint-2", "cat.jpg");
    assert!(site.evaluate("reply.done.answer.trace[1][0].length / 768").as_u64().unwrap() > 750);
}

/// The page's own worker gets no picture, and so stays out of the way.
fn without_a_prediction() -> Site {
    const COUNT: &str =
        "addEventListener('message', () => setInterval(() => postMessage({gpuCalls}), 200), {once: true});";
    Site::open_with(Gpu::Software, "", |file, body| {
        prepend("worker.js", COUNT)(file, body).filter(|_| file != "pictures/manifest.json")
    })
}

fn start_worker(site: &Site, backend: &str) {
    site.evaluate(&format!(
        "await new Promise(resolve => {{
            window.worker?.terminate();
            window.worker = new Worker('worker.js', {{type: 'module'}});
            worker.postMessage({{model: {{backend: '{backend}', files: {{folder: new URL('.', location).href, moved: {{}}}}}}}});
            worker.onerror = error => resolve(window.reply = {{crashed: error.message}});
            worker.onmessage = ({{data}}) => {{
                if (data === 'listening') resolve();
                else if (data.gpuCalls) window.dispatches = data.gpuCalls.dispatches;
                else if (!data.progress) [window.reply, window.dispatches] = [data, null];
            }};
            window.counted = 0;
        }})",
    ));
}

fn assert_agrees(site: &Site, backend: &str, model: &str, name: &str) {
    let fixations =
        json!([{"x": 20, "y": 14, "ms": 180}, {"x": 3, "y": 25, "ms": 420}, {"x": 39, "y": 2, "ms": 90}])
            .to_string();
    let expected = native("examples/trace", site.folder.path(), &[backend, model, name, &fixations]);
    let picture = format!("{{name: '{name}', url: URL.createObjectURL({})}}", site.file(name));
    let job = format!("{{trace: {{picture: {picture}, fixations: {fixations}}}}}");
    let models = json!({"chosen": model, "is_required": true, "own": []});
    site.evaluate(&format!(
        "(window.reply = null, worker.postMessage({{run: {{id: 1, models: {models}, job: {job}}}}}))"
    ));
    site.wait_for_truth("window.reply !== null && window.dispatches !== null");
    let reply = site.evaluate("window.reply");
    let trace = &reply["done"]["answer"]["trace"];
    assert_eq!(trace[0], backend, "{:.500}", reply.to_string());
    for (index, part) in ["features", "embedding", "predictor"].into_iter().enumerate() {
        let difference = largest_difference(&trace[1][index], &expected[index]);
        // Written past the test harness, so that every run records it.
        writeln!(std::io::stderr().lock(), "{model} on {backend} against native, {part}: {difference:.1e}")
            .unwrap();
        assert!(difference < 1e-3);
    }
    let dispatches = site.evaluate("-counted + (counted = dispatches)").as_u64().unwrap();
    writeln!(std::io::stderr().lock(), "{model} on {backend}: {dispatches} dispatches").unwrap();
    assert!(dispatches <= 250);
}
