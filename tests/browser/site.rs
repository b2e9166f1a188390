//! The site under a sub-path of a loopback server, open in a new browser.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::time::{Duration, Instant};

use gazeprint_test_server::Server;
use headless_chrome::{Browser, LaunchOptions, Tab};
use image::{Rgb, RgbImage};
use serde_json::{Value, json};
use tempfile::TempDir;

/// Software WebGPU spends minutes compiling shaders on a slow machine.
const PATIENCE: Duration = Duration::from_secs(420);
const SUB_PATH: &str = "/some/where/";

pub fn setting(name: &str) -> PathBuf {
    std::env::var_os(name)
        .unwrap_or_else(|| panic!("{name} is not set; run these tests with `cargo xtask test`"))
        .into()
}

/// Runs a native program on the site's own backbone, and returns the JSON that it prints.
pub fn native(program: &str, folder: &Path, arguments: &[&str]) -> Value {
    let mut command = Command::new(setting("GAZEPRINT_PROGRAMS").join(program));
    command
        .env("GAZEPRINT_BACKBONE", setting("GAZEPRINT_SITE").join("backbone"))
        .env("GAZEPRINT_CACHE", folder.join("cache"));
    let output = command.current_dir(folder).args(arguments).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

pub fn largest_difference(a: &Value, b: &Value) -> f64 {
    let (a, b) = (a.as_array().unwrap(), b.as_array().unwrap());
    assert!(a.len() == b.len() && !a.is_empty(), "{} values against {}", a.len(), b.len());
    a.iter().zip(b).map(|(a, b)| (a.as_f64().unwrap() - b.as_f64().unwrap()).abs()).fold(0.0, f64::max)
}

/// A small picture, since a small grid keeps software WebGPU quick.
fn picture(index: u32) -> RgbImage {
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
    pub tab: Arc<Tab>,
    pub server: Server,
    _browser: Browser,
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
            let body = std::fs::read(setting("GAZEPRINT_SITE").join(file)).ok()?;
            // The opening prediction would take software WebGPU minutes at full size.
            tamper(
                file,
                if gpu == Gpu::Software && file.ends_with(".jpg") { small_picture.clone() } else { body },
            )
        });
        let mut flags = [&["--disable-quic", "--disable-component-update"], extra_flags].concat();
        flags.extend((gpu == Gpu::Software).then_some("--enable-unsafe-webgpu"));
        let options = LaunchOptions {
            path: Some(setting("CHROME")),
            sandbox: !is_root(folder.path()),
            user_data_dir: Some(folder.path().join("browser")),
            window_size: Some((1280, 1000)),
            args: flags.into_iter().map(OsStr::new).collect(),
            idle_browser_timeout: PATIENCE,
            ignore_certificate_errors: false,
            ..Default::default()
        };
        let browser = Browser::new(options).unwrap();
        let tab = browser.new_tab().unwrap();
        tab.navigate_to(&format!("{}{SUB_PATH}{query}", server.url())).unwrap();
        let site = Self { tab, server, folder, _browser: browser };
        site.wait_for("input[data-picture]");
        site
    }

    /// The value of a JavaScript expression, which may await.
    pub fn evaluate(&self, expression: &str) -> Value {
        let result = self
            .tab
            .evaluate(&format!("(async () => JSON.stringify({expression}) ?? 'null')()"), true)
            .unwrap();
        let text = result.value.unwrap_or_else(|| panic!("{expression} threw {:?}", result.description));
        serde_json::from_str(text.as_str().unwrap()).unwrap()
    }

    pub fn text(&self) -> String {
        self.evaluate("document.body?.innerText ?? ''").as_str().unwrap().to_owned()
    }

    pub fn has(&self, selector: &str) -> bool {
        self.evaluate(&format!("document.querySelector({}) !== null", json!(selector))) == true
    }

    pub fn wait_until(&self, what: &str, condition: impl Fn() -> bool) {
        let started = Instant::now();
        while !condition() {
            assert!(
                started.elapsed() < PATIENCE,
                "gave up waiting for {what}; the page says:\n{}",
                self.text()
            );
            std::thread::sleep(Duration::from_millis(100));
        }
    }

    pub fn wait_for(&self, selector: &str) {
        self.wait_until(selector, || self.has(selector));
    }

    pub fn wait_for_error(&self, cause: &str) {
        let alerts = "[...document.querySelectorAll('[role=alert]')].map(alert => alert.textContent).join()";
        self.wait_until(cause, || self.evaluate(alerts).as_str().unwrap().contains(cause));
    }

    /// Waits for the drawing on `image`, and returns its backend and its fixations' `[xs, ys]`.
    pub fn drawing(&self, image: &str) -> (Value, Value) {
        self.wait_for(&format!("[data-image='{image}']:not([data-state=working])"));
        assert!(self.has("[data-state=done]"), "{}", self.text());
        let places = "[0, 1].map(axis => [...document.querySelectorAll('[data-state] svg [data-fixation]')].map(mark => +mark.dataset.fixation.split(',')[axis]))";
        (self.evaluate("document.querySelector('[data-state]').dataset.backend"), self.evaluate(places))
    }

    pub fn click(&self, selector: &str) {
        let enabled = json!(format!("{selector}:not(:disabled)"));
        let click =
            format!("(control => (control?.click(), control !== null))(document.querySelector({enabled}))");
        self.wait_until(selector, || self.evaluate(&click) == true);
    }

    pub fn clicks<const N: usize>(&self, selectors: [&str; N]) {
        selectors.into_iter().for_each(|selector| self.click(selector));
    }

    /// Of a calibration. A pause that nobody caused fails at once.
    pub fn wait_for_page(&self, page: &str) {
        self.wait_until(page, || {
            assert!(!self.has("[data-page=guide] [role=alert]"), "{}", self.text());
            self.has(&format!("dialog[open][data-page={page}]"))
        });
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::write(self.folder.path().join(name), contents).unwrap();
    }

    pub fn choose(&self, input: &str, names: impl IntoIterator<Item: AsRef<Path>>) {
        let paths: Vec<_> = names.into_iter().map(|name| self.folder.path().join(name)).collect();
        let paths: Vec<_> = paths.iter().map(|path| path.to_str().unwrap()).collect();
        self.tab.find_element(input).unwrap().set_input_files(&paths).unwrap();
    }

    /// An expression for the bytes of a file in `folder`.
    pub fn bytes(&self, name: &str) -> String {
        format!("new Uint8Array({:?})", std::fs::read(self.folder.path().join(name)).unwrap())
    }
}

/// Chromium's sandbox cannot start as root. `own` is a file that this process made.
#[cfg(unix)]
fn is_root(own: &Path) -> bool {
    std::os::unix::fs::MetadataExt::uid(&own.metadata().unwrap()) == 0
}

#[cfg(not(unix))]
fn is_root(_own: &Path) -> bool {
    false
}
