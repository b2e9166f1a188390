//! Chromium, through its DevTools protocol.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use headless_chrome::protocol::cdp::Input::DispatchMouseEvent;
use headless_chrome::types::Bounds;
use headless_chrome::{Browser, LaunchOptions, Tab};
use serde_json::{Value, json};

use crate::site::{PATIENCE, setting};
use crate::window::{Mouse, Window};

pub struct Chromium {
    tab: Arc<Tab>,
    _browser: Browser,
}

impl Chromium {
    pub fn launch(folder: &Path, flags: &[&str]) -> Self {
        let flags = [&["--disable-quic", "--disable-component-update"], flags].concat();
        let options = LaunchOptions {
            path: Some(setting("CHROME")),
            sandbox: !is_root(folder),
            user_data_dir: Some(folder.join("browser")),
            window_size: Some((1280, 1000)),
            args: flags.into_iter().map(OsStr::new).collect(),
            idle_browser_timeout: PATIENCE,
            ignore_certificate_errors: false,
            ..Default::default()
        };
        let browser = Browser::new(options).unwrap();
        Self { tab: browser.new_tab().unwrap(), _browser: browser }
    }
}

impl Window for Chromium {
    fn run(&self, expression: &str) -> Result<Value, String> {
        let result = self.tab.evaluate(expression, true).map_err(|error| error.to_string())?;
        result.value.ok_or(result.description.unwrap_or_default())
    }

    fn navigate(&self, url: &str) {
        self.tab.navigate_to(url).unwrap();
    }

    fn reload(&self) {
        self.tab.reload(false, None).unwrap();
    }

    fn choose(&self, input: &str, paths: &[PathBuf]) {
        let paths = Vec::from_iter(paths.iter().map(|path| path.to_str().unwrap()));
        self.tab.find_element(input).unwrap().set_input_files(&paths).unwrap();
    }

    fn press_key(&self, key: &str) {
        self.tab.press_key(key).unwrap();
    }

    fn mouse(&self, action: Mouse, [x, y]: [f64; 2]) {
        let (kind, button) = match action {
            Mouse::Move => ("mouseMoved", "none"),
            Mouse::Press => ("mousePressed", "left"),
            Mouse::Drag => ("mouseMoved", "left"),
            Mouse::Release => ("mouseReleased", "left"),
        };
        let event = json!({"type": kind, "x": x, "y": y, "button": button, "clickCount": 1});
        self.tab.call_method(serde_json::from_value::<DispatchMouseEvent>(event).unwrap()).unwrap();
    }

    fn set_width(&self, width: u32) {
        let bounds = Bounds::Normal { left: None, top: None, width: Some(width.into()), height: None };
        self.tab.set_bounds(bounds).unwrap();
    }

    fn devtools(&self) -> Option<&Tab> {
        Some(&self.tab)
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
