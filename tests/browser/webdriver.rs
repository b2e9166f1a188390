//! Firefox and WebKit, through W3C WebDriver.

use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use serde_json::{Value, json};
use ureq::Agent;

use crate::site::{PATIENCE, setting};
use crate::window::{Mouse, Window};

pub struct WebDriver {
    driver: Child,
    client: Agent,
    /// Of the session, once there is one.
    url: String,
}

impl WebDriver {
    pub fn firefox(folder: &Path) -> Self {
        let prefs =
            json!({"media.navigator.streams.fake": true, "media.navigator.permission.disabled": true});
        let options = json!({"args": ["-headless"], "prefs": prefs});
        let mut driver = Command::new(setting("GECKODRIVER"));
        Self::start(driver.arg("--profile-root").arg(folder), json!({"moz:firefoxOptions": options}))
    }

    pub fn webkit(folder: &Path) -> Self {
        let homes = ["XDG_CACHE_HOME", "XDG_DATA_HOME"].map(|name| (name, folder.join("browser")));
        let options = json!({"args": ["--automation", "--enable-mock-capture-devices=true"]});
        Self::start(Command::new("WebKitWebDriver").envs(homes), json!({"webkitgtk:browserOptions": options}))
    }

    fn start(driver: &mut Command, mut capabilities: Value) -> Self {
        let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        driver.arg(format!("--port={}", address.port())).stdout(Stdio::null()).stderr(Stdio::null());
        let client = Agent::config_builder().proxy(None).http_status_as_error(false);
        let mut browser = Self {
            driver: driver.spawn().unwrap_or_else(|error| panic!("{driver:?}: {error}")),
            client: client.timeout_global(Some(PATIENCE)).build().into(),
            url: format!("http://{address}/session"),
        };
        while TcpStream::connect(address).is_err() {
            assert!(browser.driver.try_wait().unwrap().is_none(), "{driver:?} has ended");
            std::thread::sleep(Duration::from_millis(50));
        }
        capabilities["timeouts"] = json!({"script": PATIENCE.as_millis()});
        let session = browser.post("", json!({"capabilities": {"alwaysMatch": capabilities}})).unwrap();
        browser.url += &format!("/{}", session["sessionId"].as_str().unwrap());
        browser.set_width(1280);
        browser
    }

    fn post(&self, path: &str, body: Value) -> Result<Value, String> {
        let request = self.client.post(self.url.clone() + path).content_type("application/json");
        let response = request.send(body.to_string()).unwrap();
        let is_done = response.status().is_success();
        let value =
            serde_json::from_reader::<_, Value>(response.into_body().into_reader()).unwrap()["value"].take();
        if is_done { Ok(value) } else { Err(value["message"].to_string()) }
    }

    fn act(&self, device: &str, actions: Value) {
        self.post("/actions", json!({"actions": [{"type": device, "id": device, "actions": actions}]}))
            .unwrap();
    }
}

impl Window for WebDriver {
    fn run(&self, expression: &str) -> Result<Value, String> {
        self.post("/execute/sync", json!({"script": format!("return ({expression})"), "args": []}))
    }

    fn navigate(&self, url: &str) {
        self.post("/url", json!({"url": url})).unwrap();
    }

    fn reload(&self) {
        // Firefox's own command passes by the service worker.
        self.run("!!setTimeout(() => location.reload())").unwrap();
    }

    fn choose(&self, input: &str, paths: &[PathBuf]) {
        let found = self.post("/element", json!({"using": "css selector", "value": input})).unwrap();
        let id = found.as_object().unwrap().values().next().unwrap().as_str().unwrap();
        let paths = Vec::from_iter(paths.iter().map(|path| path.to_str().unwrap()));
        self.post(&format!("/element/{id}/value"), json!({"text": paths.join("\n")})).unwrap();
    }

    fn press_key(&self, key: &str) {
        let value = match key {
            "Backspace" => "\u{e003}",
            "Tab" => "\u{e004}",
            "Enter" => "\u{e006}",
            "Escape" => "\u{e00c}",
            "ArrowLeft" => "\u{e012}",
            "ArrowUp" => "\u{e013}",
            "ArrowRight" => "\u{e014}",
            "ArrowDown" => "\u{e015}",
            character => character,
        };
        self.act("key", json!([{"type": "keyDown", "value": value}, {"type": "keyUp", "value": value}]));
    }

    fn mouse(&self, action: Mouse, [x, y]: [f64; 2]) {
        // Rounding up would miss an element's last pixel.
        let to = json!({"type": "pointerMove", "x": x as i32, "y": y as i32});
        let actions = match action {
            Mouse::Move | Mouse::Drag => json!([to]),
            Mouse::Press => json!([to, {"type": "pointerDown", "button": 0}]),
            Mouse::Release => json!([to, {"type": "pointerUp", "button": 0}]),
        };
        self.act("pointer", actions);
    }

    fn set_width(&self, width: u32) {
        self.post("/window/rect", json!({"width": width, "height": 1000})).unwrap();
    }
}

impl Drop for WebDriver {
    fn drop(&mut self) {
        // Ending the session closes the browser, which would outlive its driver.
        drop(self.client.delete(&self.url).call());
        drop(self.driver.kill().and_then(|()| self.driver.wait()));
    }
}
