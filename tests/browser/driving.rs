//! Reading and working an open page.

use std::path::Path;
use std::time::{Duration, Instant};

use headless_chrome::protocol::cdp::Input::{DispatchDragEvent, DispatchKeyEvent};
use image::imageops::{FilterType, resize};
use serde_json::{Value, from_value, json};

use crate::site::{PATIENCE, Site, picture};
use crate::window::Mouse;

/// `$` finds an element, also in the package's shadow trees, and `$$` lists all in the document.
const SELECTORS: &str = "
    const $ = selector => [document, ...[...document.body?.children ?? []].map(child => child.shadowRoot)].map(root => root?.querySelector(selector)).find(Boolean) ?? null;
    const $$ = selector => [...document.querySelectorAll(selector)];";

impl Site {
    /// The value of a JavaScript expression, which may await.
    pub fn evaluate(&self, expression: &str) -> Value {
        let script =
            format!("(async () => {{ {SELECTORS} return JSON.stringify({expression}) ?? 'null' }})()");
        let text = self.window.run(&script).unwrap_or_else(|error| panic!("{expression} threw {error}"));
        serde_json::from_str(text.as_str().unwrap()).unwrap()
    }

    pub fn text(&self) -> String {
        self.evaluate("(document.body?.innerText ?? '') + ($(':host dialog')?.innerText ?? '')")
            .as_str()
            .unwrap()
            .to_owned()
    }

    pub fn has(&self, selector: &str) -> bool {
        self.evaluate(&format!("$({}) !== null", json!(selector))) == true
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

    pub fn wait_for_truth(&self, expression: &str) {
        self.wait_until(expression, || self.evaluate(&format!("!!({expression})")) == true);
    }

    pub fn count(&self, selector: &str) -> u64 {
        self.evaluate(&format!("$$({}).length", json!(selector))).as_u64().unwrap()
    }

    /// Gives a field its value, as a visitor would.
    pub fn set(&self, selector: &str, value: impl ToString) {
        self.wait_for(selector);
        self.evaluate(&format!(
            "(field => (field.value = {}, ['input', 'change'].map(kind => field.dispatchEvent(new Event(kind, {{bubbles: true}})))))($({}))",
            json!(value.to_string()),
            json!(selector)
        ));
    }

    /// Switches the view, and waits for its prediction.
    pub fn show(&self, mode: &str) {
        self.click(&format!("[data-mode={mode}]"));
        self.wait_for(&format!("[data-state=done] [data-mode={mode}][aria-pressed=true]"));
    }

    /// The text of the file behind a link.
    pub fn saved(&self, link: &str) -> String {
        self.wait_for(link);
        self.evaluate(&format!("await (await fetch($({}).href)).text()", json!(link)))
            .as_str()
            .unwrap()
            .into()
    }

    pub fn saved_json(&self, link: &str) -> Value {
        serde_json::from_str(&self.saved(link)).unwrap()
    }

    /// The name and the bytes of the file that an export saves.
    pub fn export(&self, format: &str) -> (String, Vec<u8>) {
        self.evaluate(
            "(window.saved = null, HTMLAnchorElement.prototype.click = function () { window.saved = this })",
        );
        self.click(&format!("[data-export={format}]"));
        self.wait_for_truth("saved");
        from_value(self.evaluate("[saved.download, [...await (await fetch(saved.href)).bytes()]]")).unwrap()
    }

    pub fn export_text(&self, format: &str) -> String {
        String::from_utf8(self.export(format).1).unwrap()
    }

    /// Drops or pastes files from `folder` on the page.
    pub fn drop_or_paste(&self, event: &str, names: &[&str]) {
        let files = names.iter().map(|name| self.file(name));
        let event = match event {
            "drop" => "new DragEvent('drop', {dataTransfer: data, bubbles: true})",
            _ => "new ClipboardEvent('paste', {clipboardData: data, bubbles: true})",
        };
        self.evaluate(&format!(
            "(data => ([{}].forEach(file => data.items.add(file)), document.body.dispatchEvent({event})))(new DataTransfer())",
            Vec::from_iter(files).join(",")
        ));
    }

    /// As from a file manager. Only Chromium can be made to.
    pub fn drop_for_real(&self, names: &[&str]) {
        let files = Vec::from_iter(names.iter().map(|name| self.folder.path().join(name)));
        for kind in ["dragEnter", "dragOver", "drop"] {
            let event = json!({"type": kind, "x": 200, "y": 300, "data": {"items": [], "files": files, "dragOperationsMask": 1}});
            self.window
                .devtools()
                .unwrap()
                .call_method(from_value::<DispatchDragEvent>(event).unwrap())
                .unwrap();
        }
    }

    /// Through the system's clipboard, which calls it `image.png`. Only Chromium can be made to.
    pub fn paste_for_real(&self, png: &str) {
        let tab = self.window.devtools().unwrap();
        tab.bring_to_front().unwrap();
        // Only a page that the visitor has touched may write to it.
        self.window.press_key("a");
        self.evaluate(&format!("await navigator.clipboard.write([new ClipboardItem({{'image/png': new Blob([{}], {{type: 'image/png'}})}})])", self.file(png)));
        tab.call_method(
            from_value::<DispatchKeyEvent>(json!({"type": "keyDown", "commands": ["paste"]})).unwrap(),
        )
        .unwrap();
    }

    /// From `support.json`.
    pub fn calibrate(&self) {
        self.choose(
            "input[data-support]",
            (0..10).map(|index| format!("{index}.png")).chain(["support.json".into()]),
        );
        self.click("[data-calibrate]");
        self.wait_until("the profile", || {
            self.text().contains("Calibrated.") || self.has(".card [role=alert]:not(.viewers ~ *)")
        });
        assert!(self.has("[data-profile]"), "{}", self.text());
    }

    /// As when the visitor goes to another tab, or comes back.
    pub fn set_hidden(&self, is_hidden: bool) {
        self.evaluate(&format!(
            "(Object.defineProperty(document, 'hidden', {{value: {is_hidden}, configurable: true}}), document.dispatchEvent(new Event('visibilitychange', {{bubbles: true}})))"
        ));
    }

    /// The tab's own wait is for an idle network, which a page that loads a model at once may never report.
    pub fn go_to(&self, url: &str) {
        self.replace_page(|| self.window.navigate(url), "document.readyState == 'complete'");
    }

    pub fn reload(&self) {
        self.replace_page(|| self.window.reload(), "document.querySelector('.viewers :checked')");
    }

    fn replace_page(&self, leave: impl FnOnce(), is_ready: &str) {
        self.evaluate("window.isOld = true");
        leave();
        let is_new = || self.window.run(&format!("!window.isOld && !!({is_ready})"));
        self.wait_until("the new page", || is_new() == Ok(true.into()));
    }

    pub fn wait_for(&self, selector: &str) {
        self.wait_until(selector, || self.has(selector));
    }

    pub fn wait_for_error(&self, cause: &str) {
        let alerts = "$$('[role=alert]').map(alert => alert.textContent).join()";
        self.wait_until(cause, || self.evaluate(alerts).as_str().unwrap().contains(cause));
        assert!(!self.text().contains("--"), "a flag is on the page:\n{}", self.text());
    }

    /// Waits for the drawing on `image`, and returns its backend and its fixations' `[xs, ys]`.
    pub fn drawing(&self, image: &str) -> (Value, Value) {
        self.wait_for(&format!("[data-image='{image}']:not([data-state=working])"));
        assert!(self.has("[data-state=done]"), "{}", self.text());
        let places = "[0, 1].map(axis => $$('[data-state] svg [data-fixation]').map(mark => +mark.dataset.fixation.split(',')[axis]))";
        (self.evaluate("$('[data-state]').dataset.backend"), self.evaluate(places))
    }

    pub fn click(&self, selector: &str) {
        let enabled = json!(format!("{selector}:not(:disabled)"));
        let click = format!("(control => (control?.click(), control !== null))($({enabled}))");
        self.wait_until(selector, || self.evaluate(&click) == true);
    }

    /// A real drag, between two places given as shares of the picture.
    pub fn drag(&self, from: [f64; 2], to: [f64; 2]) {
        let frame = self.evaluate("$('.pad').getBoundingClientRect()");
        let place = |share: f64, start: &str, length: &str| {
            frame[start].as_f64().unwrap() + share * frame[length].as_f64().unwrap()
        };
        for (action, [x, y]) in [(Mouse::Press, from), (Mouse::Drag, to), (Mouse::Release, to)] {
            self.window.mouse(action, [place(x, "x", "width"), place(y, "y", "height")]);
        }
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

    /// Three phone screens of 42x84.
    pub fn write_page(&self, name: &str) {
        resize(&picture(1), 42, 252, FilterType::Nearest).save(self.folder.path().join(name)).unwrap();
    }

    pub fn choose(&self, input: &str, names: impl IntoIterator<Item: AsRef<Path>>) {
        let paths: Vec<_> = names.into_iter().map(|name| self.folder.path().join(name)).collect();
        self.window.choose(input, &paths);
    }

    /// An expression for a `File` in `folder`.
    pub fn file(&self, name: &str) -> String {
        let bytes = std::fs::read(self.folder.path().join(name)).unwrap();
        format!("new File([new Uint8Array({bytes:?})], {})", json!(name))
    }
}
