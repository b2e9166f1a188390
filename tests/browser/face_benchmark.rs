//! Measurements, not tests: `cargo xtask bench face` runs them.

use std::process::Command;
use std::time::{Duration, Instant};

use crate::actor::Actor;
use crate::site::*;

/// From copying a frame to receiving its observation, one frame at a time. The detector's turns are included.
const MEAN_FRAME_MS: &str = "await (async () => {
    const worker = new Worker('worker.js', {type: 'module'});
    worker.postMessage({faces: {detector: 'face/detector.safetensors', mesh: 'face/mesh.safetensors'}});
    const reply = () => new Promise(resolve => worker.onmessage = ({data}) => data.progress || resolve(data));
    await reply();
    const times = [];
    while (times.length < 660) {
        actor.paint();
        (await createImageBitmap(actor.canvas)).close();
        const started = performance.now(), bitmap = await createImageBitmap(actor.canvas);
        worker.postMessage([bitmap, started], [bitmap]);
        if (!(await reply()).tracked.observation.Face) throw 'no face';
        times.push(performance.now() - started);
    }
    return times.slice(60).reduce((sum, ms) => sum + ms) / 600;
})()";

fn idle_site() -> Site {
    let site = Site::open(Gpu::Absent, "");
    site.wait_for("html[data-offline]");
    site
}

#[test]
#[ignore = "a benchmark"]
fn a_frame_in_wasm_beside_the_mesh_in_native_tflite() {
    let ours = Actor::enter(&idle_site()).evaluate(MEAN_FRAME_MS).as_f64().unwrap();
    println!("A 1280x720 frame takes {ours:.1} ms in wasm: {:.0} frames a second", 1000.0 / ours);
    let peer = Command::new("python3").arg("../peers/tflite_mesh.py").output().unwrap();
    let theirs: f64 = String::from_utf8_lossy(&peer.stdout).trim().parse().unwrap_or_else(|_| {
        panic!("tflite_mesh.py needs its packages: {}", String::from_utf8_lossy(&peer.stderr))
    });
    println!("The mesh alone takes {theirs:.2} ms in native TFLite: a ratio of {:.1}", ours / theirs);
}

#[test]
#[ignore = "a benchmark"]
fn memory_over_ten_minutes_of_calibrating() {
    let site = idle_site();
    let megabytes = || {
        let processes = Command::new("ps").args(["-A", "-ww", "-o", "rss=,args="]).output().unwrap().stdout;
        let processes = String::from_utf8_lossy(&processes);
        let folder = site.folder.path().to_string_lossy();
        let own = processes.lines().filter(|line| line.contains(&*folder));
        own.filter_map(|line| line.split_whitespace().next()?.parse::<u64>().ok()).sum::<u64>() / 1024
    };
    println!("Idle, the browser holds {} MB", megabytes());
    Actor::enter(&site).clicks(["[data-webcam]", "[data-begin]"]);
    let started = Instant::now();
    while started.elapsed() < Duration::from_secs(600) {
        site.click("[data-resume]");
        site.wait_for_page("accuracy");
        let accuracy = site.evaluate("document.querySelector('[data-error]').textContent");
        println!("{:.0?}: the browser holds {} MB. {accuracy}", started.elapsed(), megabytes());
        site.click("[data-recalibrate]");
    }
}
