//! A fake camera with a face in it: a photograph, with painted irises that follow what the page shows.

use std::cell::Cell;
use std::ops::Deref;

use serde_json::{Value, json};

use crate::site::*;
use crate::window::Mouse;

/// Where the actor looks on each picture, as shares of it, for 600 ms each.
pub const ROUTE: [[f64; 2]; 5] = [[0.5, 0.5], [0.2, 0.25], [0.8, 0.25], [0.75, 0.8], [0.25, 0.75]];

/// `actor.scene` is `alone`, `pair`, `empty` or `frozen`. `getUserMedia` waits for `actor.permission`.
const SCRIPT: &str = "async (route, portrait) => {
    const photo = await createImageBitmap(await (await fetch(portrait)).blob());
    const face = await createImageBitmap(photo, 105, 25, 240, 180, {resizeWidth: 640, resizeHeight: 480, resizeQuality: 'high'});
    const canvas = Object.assign(document.createElement('canvas'), {width: 1280, height: 720});
    const pen = canvas.getContext('2d', {alpha: false});
    let seed = 1, since = 0;
    const random = () => (seed = seed * 16807 % 2147483647) / 2147483647;
    const grain = await createImageBitmap(new ImageData(Uint8ClampedArray.from({length: 4 * 400 * 200}, (_, index) => index % 4 == 3 ? 14 : 255 * random()), 400));

    const target = now => {
        const dot = $('[data-dot]'), picture = $('.stage.showing img');
        if (!picture) since = now;
        if (dot) return [dot.offsetLeft / innerWidth, dot.offsetTop / innerHeight];
        if (!picture) return [0.5, 0.5];
        const scale = Math.min(innerWidth / picture.naturalWidth, innerHeight / picture.naturalHeight);
        let left = (now - since) % actor.route.reduce((sum, [, , ms = 600]) => sum + ms, 0);
        const [x, y] = actor.route.find(([, , ms = 600]) => (left -= ms) < 0) ?? actor.route[0];
        return [0.5 + (x - 0.5) * scale * picture.naturalWidth / innerWidth, 0.5 + (y - 0.5) * scale * picture.naturalHeight / innerHeight];
    };
    const oval = (x, y, width, height, colour) => (pen.fillStyle = colour, pen.beginPath(), pen.ellipse(x, y, width, height, 0, 0, 7), pen.fill());
    const person = (left, [across, down]) => {
        pen.drawImage(face, left, 120);
        for (const [x, y] of [[left + 263, 326], [left + 380, 330]]) {
            pen.save();
            oval(x, y, 23, 10, '#d8cfc8');
            pen.clip();
            oval(x - 16 * (across - 0.5), y + 8 * (down - 0.5), 9, 9, '#4a3a2c');
            oval(x - 16 * (across - 0.5), y + 8 * (down - 0.5), 4, 4, '#080808');
            pen.restore();
        }
    };
    window.actor = {scene: 'alone', route, tracks: [], canvas, paint() {
        const gaze = target(performance.now());
        if (actor.scene == 'frozen') return;
        pen.fillStyle = '#9a968e';
        pen.fillRect(0, 0, 1280, 720);
        for (const left of {alone: [320], pair: [40, 600], empty: []}[actor.scene]) person(left, gaze);
        pen.drawImage(grain, Math.floor(80 * random()), Math.floor(80 * random()), 320, 120, 480, 270, 320, 120);
    }};
    MediaDevices.prototype.getUserMedia = async () => {
        await actor.permission;
        // Without a rate, WebKitGTK sends only the first frame.
        const stream = canvas.captureStream(60);
        stream.getTracks()[0].getSettings = () => ({deviceId: 'actor'});
        actor.tracks.push(...stream.getTracks());
        actor.timer ??= setInterval(actor.paint, 33);
        return stream;
    };
}";

/// Follows the dots and then the route with the pointer, until there is a profile.
pub fn point_along_the_route(site: &Site) {
    point_until(site, || site.has("[data-built]"));
}

/// The same, until the next picture has been recorded.
pub fn point_through_a_picture(site: &Site) {
    point_until(site, || site.has(".stage.showing"));
    point_until(site, || site.has("[data-dot]") || !site.has(".stage"));
}

fn point_until(site: &Site, is_done: impl Fn() -> bool) {
    let [width, height]: [f64; 2] =
        serde_json::from_value(site.evaluate("[innerWidth, innerHeight]")).unwrap();
    let moves = Cell::new(0);
    site.wait_until("the pictures", || {
        let [x, y] = if site.has("[data-dot]") {
            ROUTE[0]
        } else {
            ROUTE[moves.replace(moves.get() + 1) / 6 % ROUTE.len()]
        };
        site.window.mouse(Mouse::Move, [x * width, y * height]);
        is_done()
    });
}

pub struct Actor<'a>(&'a Site);

impl Deref for Actor<'_> {
    type Target = Site;

    fn deref(&self) -> &Site {
        self.0
    }
}

impl<'a> Actor<'a> {
    pub fn enter(site: &'a Site) -> Self {
        Self::enter_from(site, "pictures/astronaut.jpg")
    }

    pub fn enter_from(site: &'a Site, portrait: &str) -> Self {
        site.evaluate(&format!("await ({SCRIPT})({}, {})", json!(ROUTE), json!(portrait)));
        Self(site)
    }

    /// Has it look as this scanpath does, on pictures of this size.
    pub fn replay(&self, scanpath: &Value, (width, height): (u32, u32)) {
        self.evaluate(&format!(
            "actor.route = (({{X, Y, T}}) => [[0.5, 0.5, 250], ...X.map((x, index) => [x / {width}, Y[index] / {height}, T[index] + 45])])({scanpath})"
        ));
    }

    pub fn play(&self, scene: &str) {
        self.evaluate(&format!("actor.scene = '{scene}'"));
    }

    /// Whether it has been used, and every use has ended.
    pub fn is_released(&self) -> bool {
        self.evaluate("actor.tracks.length > 0 && actor.tracks.every(track => track.readyState == 'ended')")
            == true
    }
}
