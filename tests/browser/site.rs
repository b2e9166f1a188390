//! The site under a sub-path of a loopback server, open in a new browser.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use gazeprint_test_server::Server;
use image::{Rgb, RgbImage};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::window::{self, Window};

pub const BACKBONE: &str = "backbone/model.safetensors";
/// Software WebGPU spends minutes compiling shaders on a slow machine.
pub const PATIENCE: Duration = Duration::from_secs(420);
const SUB_PATH: &str = "/some/where/";

pub fn setting(name: &str) -> PathBuf {
    std::env::var_os(name)
        .unwrap_or_else(|| panic!("{name} is not set; run these tests with `cargo xtask test`"))
        .into()
}

/// Runs a native program on the site's own backbone, and returns the JSON or the text that it prints.
pub fn native(program: &str, folder: &Path, arguments: &[&str]) -> Value {
    let mut command = Command::new(setting("GAZEPRINT_PROGRAMS").join(program));
    command
        .env("GAZEPRINT_BACKBONE", setting("GAZEPRINT_SITE").join("backbone"))
        .env("GAZEPRINT_CACHE", folder.join("cache"));
    let output = command.current_dir(folder).args(arguments).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout)
        .unwrap_or_else(|_| String::from_utf8(output.stdout).unwrap().into())
}

pub fn largest_difference(a: &Value, b: &Value) -> f64 {
    let (a, b) = (a.as_array().unwrap(), b.as_array().unwrap());
    assert!(a.len() == b.len() && !a.is_empty(), "{} values against {}", a.len(), b.len());
    a.iter().zip(b).map(|(a, b)| (a.as_f64().unwrap() - b.as_f64().unwrap()).abs()).fold(0.0, f64::max)
}

/// Runs `script` before the file `target`.
pub fn prepend(target: &'static str, script: &'static str) -> impl Fn(&str, Vec<u8>) -> Option<Vec<u8>> {
    move |file, body| Some(if file == target { [script.as_bytes(), &body].concat() } else { body })
}

/// Cuts each picture set down to `count`.
pub fn shortened(file: &str, body: Vec<u8>, count: usize) -> Vec<u8> {
    if !file.ends_with("manifest.json") {
        return body;
    }
    serde_json::to_vec(&serde_json::from_slice::<Vec<Value>>(&body).unwrap()[..count]).unwrap()
}

pub fn in_checkout(path: &str) -> PathBuf {
    setting("CARGO_MANIFEST_DIR").join("../..").join(path)
}

/// A small picture, since a small grid keeps software WebGPU quick.
pub fn picture(index: u32) -> RgbImage {
    RgbImage::from_fn(42, 28, |x, y| {
        Rgb([x * 6 + index * 40, y * 9, (x / 7 + y / 7 + index) % 2 * 200].map(|value| value as u8))
    })
}

#[derive(Clone, Copy, PartialEq)]
pub enum Gpu {
    Software,
    Absent,
}

pub struct Site {
    pub window: Box<dyn Window>,
    pub server: Server,
    /// Holds `0.png` to `10.png`, and `support.json` with one viewer's scanpaths on the first ten.
    pub folder: TempDir,
}

impl Site {
    pub fn open(gpu: Gpu, query: &str) -> Self {
        Self::open_with(gpu, query, |_, body| Some(body))
    }

    /// `tamper` may change or withhold each file that the server sends.
    pub fn open_with(
        gpu: Gpu,
        query: &str,
        tamper: impl Fn(&str, Vec<u8>) -> Option<Vec<u8>> + Send + 'static,
    ) -> Self {
        Self::launch(gpu, query, &[], tamper)
    }

    /// `extra_flags` are Chromium's.
    pub fn launch(
        gpu: Gpu,
        query: &str,
        extra_flags: &[&str],
        tamper: impl Fn(&str, Vec<u8>) -> Option<Vec<u8>> + Send + 'static,
    ) -> Self {
        let site = Self::serve(setting("GAZEPRINT_SITE"), gpu, extra_flags, tamper);
        site.visit(query);
        site.wait_for("input[data-picture]");
        site
    }

    /// On the CPU, with small sample pictures and its first prediction made. It has no service worker,
    /// which would copy the whole site.
    pub fn quick() -> Self {
        Self::quick_with(|file, body| (file != "offline.js").then_some(body))
    }

    pub fn quick_with(tamper: impl Fn(&str, Vec<u8>) -> Option<Vec<u8>> + Send + 'static) -> Self {
        let site = Self::open_with(Gpu::Software, "?backend=cpu", tamper);
        site.drawing("astronaut.jpg");
        site
    }

    pub fn requests_for(&self, file: &str) -> usize {
        self.server.requests().iter().filter(|path| path.strip_prefix(SUB_PATH) == Some(file)).count()
    }

    pub fn visit(&self, page: &str) {
        self.go_to(&format!("{}{SUB_PATH}{page}", self.server.url()));
    }

    /// As a build without OSIE's recordings, which opens on a sample picture's scanpath.
    pub fn serve(
        root: PathBuf,
        gpu: Gpu,
        extra_flags: &[&str],
        tamper: impl Fn(&str, Vec<u8>) -> Option<Vec<u8>> + Send + 'static,
    ) -> Self {
        Self::serve_whole(root, gpu, extra_flags, move |file, body| {
            tamper(file, body).filter(|_| !file.starts_with("recordings/"))
        })
    }

    /// The files under `root`, and a browser that has not yet visited them.
    pub fn serve_whole(
        root: PathBuf,
        gpu: Gpu,
        extra_flags: &[&str],
        tamper: impl Fn(&str, Vec<u8>) -> Option<Vec<u8>> + Send + 'static,
    ) -> Self {
        let folder = tempfile::tempdir().unwrap();
        for index in 0..11 {
            picture(index).save(folder.path().join(format!("{index}.png"))).unwrap();
        }
        let scanpath = |index: u32| json!({"name": format!("{index}.png"), "subject": "<b>Ada</b>", "X": [20, 4 * index, 35], "Y": [14, 20, 2 * index], "T": [300, 280 + index, 410]});
        std::fs::write(
            folder.path().join("support.json"),
            Value::from_iter((0..10).map(scanpath)).to_string(),
        )
        .unwrap();

        let small_picture = std::fs::read(folder.path().join("0.png")).unwrap();
        let server = Server::start(move |path| {
            let file =
                Some(path.strip_prefix(SUB_PATH)?).filter(|file| !file.is_empty()).unwrap_or("index.html");
            let body = std::fs::read(root.join(file)).ok()?;
            // The opening prediction would take software WebGPU minutes at full size.
            tamper(
                file,
                if gpu == Gpu::Software && file.ends_with(".jpg") { small_picture.clone() } else { body },
            )
        });
        let mut flags = extra_flags.to_vec();
        flags.extend((gpu == Gpu::Software).then_some("--enable-unsafe-webgpu"));
        Self { window: window::open(folder.path(), &flags), server, folder }
    }
}
