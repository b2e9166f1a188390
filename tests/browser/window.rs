//! What the tests need of a browser.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::chromium::Chromium;
use crate::webdriver::WebDriver;

#[derive(Clone, Copy)]
pub enum Mouse {
    Move,
    Press,
    Drag,
    Release,
}

pub trait Window {
    /// What a JavaScript expression settles to, if that is a string or a truth value, or else why not.
    fn run(&self, expression: &str) -> Result<Value, String>;
    /// It may return before the page has changed, as `reload` may.
    fn navigate(&self, url: &str);
    fn reload(&self);
    fn choose(&self, input: &str, paths: &[PathBuf]);
    /// By its name in `KeyboardEvent.key`.
    fn press_key(&self, key: &str);
    fn mouse(&self, action: Mouse, place: [f64; 2]);
    fn set_width(&self, width: u32);

    /// For what WebDriver has no command for.
    fn devtools(&self) -> Option<&headless_chrome::Tab> {
        None
    }
}

/// Of the browser in `GAZEPRINT_BROWSER`, which keeps its data under `folder`. Only Chromium takes the `flags`.
pub fn open(folder: &Path, flags: &[&str]) -> Box<dyn Window> {
    match std::env::var("GAZEPRINT_BROWSER").as_deref() {
        Ok("firefox") => Box::new(WebDriver::firefox(folder)),
        Ok("webkit") => Box::new(WebDriver::webkit(folder)),
        Ok("chromium") | Err(_) => Box::new(Chromium::launch(folder, flags)),
        Ok(other) => panic!("GAZEPRINT_BROWSER is {other}, not chromium, firefox or webkit"),
    }
}
