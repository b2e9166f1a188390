//! Whatever goes wrong shows as an error, and the page goes on working.

use std::sync::atomic::{AtomicUsize, Ordering};

use headless_chrome::protocol::cdp::Storage::OverrideQuotaForOrigin;

use crate::site::*;

/// The header of a picture of 60000x60000.
const HUGE_PNG: &[u8] =
    b"\x89PNG\x0d\x0a\x1a\x0a\0\0\0\x0dIHDR\0\0\xea\x60\0\0\xea\x60\x08\x02\0\0\0\x0f\xb0\xe2\x15\0\0\0\0IDAT\x35\xaf\x06\x1e";

#[test]
fn bad_files_show_their_cause() {
    // Asking for WebGPU where there is none also ends on the CPU.
    let site = Site::open(Gpu::Absent, "?backend=webgpu");
    let photo = std::fs::read(setting("GAZEPRINT_SITE").join("pictures/cat.jpg")).unwrap();
    site.write("half.jpg", &photo[..photo.len() / 2]);
    site.write("text.png", "hello");
    site.write("huge.png", HUGE_PNG);
    let not_whole = "not a whole JPEG";
    for (name, cause) in [("text.png", not_whole), ("half.jpg", not_whole), ("huge.png", "120 megapixels")] {
        site.choose("input[data-picture]", [name]);
        site.wait_for_error(&format!("{name}: "));
        site.wait_for_error(cause);
        assert!(site.has("[data-state=error]") && !site.has("[data-fixation]"));
    }

    let profile =
        std::fs::read_to_string(setting("GAZEPRINT_SITE").join("profiles/gazeprint-2/osie-10.json")).unwrap();
    site.choose("input[data-picture]", ["1.png"]);
    for (contents, cause) in [
        ("[]", "no scanpaths"),
        (r#"[{"name": "0.png", "X": [1, 2], "Y": [1], "T": [90, 90]}]"#, "2, 1 and 2 values"),
        (
            &profile.replace("\"weights_sha256\":\"", "\"weights_sha256\":\"0"),
            "load the right model under “Your own model”",
        ),
        (
            r#"[{"name": "0.png", "X": [900], "Y": [500], "T": [90]}]"#,
            "the picture 0.png is missing; add it with “Choose gaze and pictures”",
        ),
    ] {
        site.write("bad.json", contents);
        site.choose("input[data-support]", ["bad.json"]);
        site.wait_for_error(cause);
    }
    site.choose("input[data-support]", ["0.png"]);
    site.click("[data-calibrate]");
    site.wait_for_error("no fixation lies on the 42x28 picture");

    site.click("[data-viewer=average]");
    site.choose("input[data-picture]", ["2.png"]);
    assert_eq!(site.drawing("2.png").0, "cpu");
}

#[test]
fn broken_downloads_can_be_tried_again() {
    let [engines, models, backbones, modules] = [0; 4].map(AtomicUsize::new);
    let site = Site::open_with(Gpu::Software, "?backend=cpu", move |file, body| {
        let is_first = |requests: &AtomicUsize| requests.fetch_add(1, Ordering::Relaxed) == 0;
        match file {
            "gazeprint-worker_bg.wasm" if is_first(&engines) => None,
            "models/gazeprint-2/weights.safetensors" if is_first(&models) => Some(body[..1000].into()),
            "backbone/model.safetensors" if is_first(&backbones) => None,
            "backbone/relaxed.js" if is_first(&modules) => None,
            "offline.js" => None,
            _ => Some(body),
        }
    });
    for cause in
        ["could not be downloaded", "cut short", "backbone/model.safetensors (the server answered 404)"]
    {
        site.wait_for_error(cause);
        site.click("[data-state=error] [role=status] button");
    }
    assert_eq!(site.drawing("astronaut.jpg").0, "cpu");
}

#[test]
fn a_gpu_that_is_lost_hands_over_to_the_cpu() {
    const SABOTAGE: &str = "const request = GPUAdapter.prototype.requestDevice;
        GPUAdapter.prototype.requestDevice = async function (options) {
            const device = await request.call(this, options);
            const submit = device.queue.submit;
            device.queue.submit = function (work) { device.destroy(); submit.call(this, work); };
            return device;
        };";
    hands_over_to_the_cpu(SABOTAGE);
}

#[test]
fn a_gpu_that_rejects_the_shaders_hands_over_to_the_cpu() {
    hands_over_to_the_cpu(
        "const create = GPUDevice.prototype.createShaderModule;
        GPUDevice.prototype.createShaderModule = function (shader) { return create.call(this, {...shader, code: '?'}); };",
    );
}

fn hands_over_to_the_cpu(sabotage: &'static str) {
    let site = Site::open_with(Gpu::Software, "?backend=webgpu", prepend("worker.js", sabotage));
    assert_eq!(site.drawing("astronaut.jpg").0, "cpu");
    assert_eq!(site.requests_for("worker.js"), 2);
}

#[test]
fn a_worker_that_crashes_in_a_job_is_replaced() {
    const CRASH: &str = "addEventListener('message', event => {
        if (event.data.run?.id != 4) return;
        event.stopImmediatePropagation();
        throw new Error('crash');
    });";
    let starts = AtomicUsize::new(0);
    let crashing = prepend("worker.js", CRASH);
    let site = Site::quick_with(move |file, body| {
        let is_first = file == "worker.js" && starts.fetch_add(1, Ordering::Relaxed) == 0;
        if is_first { crashing(file, body) } else { Some(body) }
    });
    site.choose("input[data-picture]", ["1.png"]);
    assert_ne!(site.drawing("1.png").1[0], serde_json::json!([]));
    assert_eq!(site.requests_for("worker.js"), 2);
}

#[test]
fn full_storage_loses_no_profile() {
    let site = Site::quick();
    let limit = |quota_size| {
        site.window
            .devtools()
            .unwrap()
            .call_method(OverrideQuotaForOrigin { origin: site.server.url(), quota_size })
            .unwrap()
    };
    limit(Some(1.0));
    site.calibrate();
    site.wait_for_error("unless you export the profile: this browser's storage is full");
    let profile = site.saved("[data-profile]");
    site.drawing("astronaut.jpg");

    limit(None);
    site.click("[data-save-again]");
    site.wait_until("the warning to go", || !site.has("[role=alert]"));
    site.reload();
    assert_eq!(site.saved("[data-profile]"), profile);
}
