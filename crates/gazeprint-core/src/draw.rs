//! Scanpaths as SVG: the one drawing behind the page, and the command line's SVG and PNG.

use std::f64::consts::TAU;

use crate::{Fixation, Size};

/// Okabe and Ito's colour-blind-safe palette: the colours on which dark numerals read well.
const COLOURS: [&str; 6] = ["#f0e442", "#56b4e9", "#e69f00", "#cc79a7", "#00b386", "#ffffff"];
const INK: &str = "#14181f";

/// Lengths are in units of a thousandth of the picture's diagonal.
const BADGE_RADIUS: f64 = 13.0;
/// The ring of a 250 ms fixation. Area grows with duration.
const RING_RADIUS: f64 = 27.0;

/// One viewer's scanpaths on the picture. The first is numbered, and the rest are faint lines.
pub struct Layer<'a> {
    pub label: &'a str,
    pub draws: Vec<&'a [Fixation]>,
}

/// An SVG document in the picture's pixels. `picture` is a URL to draw underneath.
/// Several layers get a legend. Each numbered fixation is a group with `data-fixation="x,y"`.
pub fn svg(size: Size, picture: Option<&str>, layers: &[Layer]) -> String {
    let Size { width, height } = size;
    let mut canvas =
        Canvas { size, unit: f64::from(width).hypot(f64::from(height)) / 1000.0, badges: Vec::new() };
    let mut parts = vec![format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" font-family="DejaVu Sans, Verdana, sans-serif" font-weight="bold" stroke-linejoin="round">"#
    )];
    parts.extend(
        picture.map(|url| format!(r#"<image width="{width}" height="{height}" href="{}"/>"#, escape(url))),
    );
    let coloured = || layers.iter().zip(COLOURS.into_iter().cycle());
    for (layer, colour) in coloured() {
        for (index, draw) in layer.draws.iter().enumerate().rev() {
            parts.push(canvas.route(draw, colour, index == 0));
        }
    }
    for (layer, colour) in coloured() {
        for (index, fixation) in layer.draws.iter().take(1).copied().flatten().enumerate() {
            parts.push(canvas.badge(fixation, index + 1, colour));
        }
    }
    if layers.len() > 1 {
        parts.extend(
            coloured().enumerate().map(|(row, (layer, colour))| canvas.legend(row, layer.label, colour)),
        );
    }
    parts.push("</svg>\n".into());
    parts.join("\n")
}

struct Canvas {
    size: Size,
    unit: f64,
    /// Centres of the badges placed so far.
    badges: Vec<(f64, f64)>,
}

impl Canvas {
    /// The saccades as a line and, for a numbered draw, a ring for each duration.
    fn route(&self, draw: &[Fixation], colour: &str, numbered: bool) -> String {
        let points: Vec<_> = draw.iter().map(|at| format!("{:.1},{:.1}", at.x, at.y)).collect();
        let line = |colour: &str, width: f64, opacity: f64| {
            format!(
                r#"<polyline points="{}" fill="none" stroke="{colour}" stroke-width="{:.2}" stroke-opacity="{opacity}"/>"#,
                points.join(" "),
                width * self.unit
            )
        };
        if !numbered {
            return line(colour, 1.5, 0.35);
        }
        let rings = draw.iter().map(|at| {
            format!(
                r#"<circle cx="{:.1}" cy="{:.1}" r="{:.2}" fill="{colour}" fill-opacity="0.16" stroke="{colour}" stroke-width="{:.2}"/>"#,
                at.x,
                at.y,
                RING_RADIUS * self.unit * (at.ms / 250.0).sqrt(),
                1.5 * self.unit
            )
        });
        rings.chain([line(INK, 5.5, 0.55), line(colour, 3.0, 1.0)]).collect()
    }

    fn badge(&mut self, fixation: &Fixation, number: usize, colour: &str) -> String {
        let (x, y) = self.free_place(fixation);
        self.badges.push((x, y));
        let Fixation { x: true_x, y: true_y, ms } = *fixation;
        format!(
            concat!(
                r#"<g data-fixation="{true_x},{true_y}"><title>Fixation {number}: {ms:.0} ms</title>"#,
                r#"<circle cx="{x:.2}" cy="{y:.2}" r="{radius:.2}" fill="{colour}" stroke="{ink}" stroke-width="{edge:.2}"/>"#,
                r#"<text x="{x:.2}" y="{baseline:.2}" font-size="{font:.2}" text-anchor="middle" fill="{ink}">{number}</text></g>"#
            ),
            true_x = true_x,
            true_y = true_y,
            number = number,
            ms = ms,
            x = x,
            y = y,
            colour = colour,
            ink = INK,
            radius = BADGE_RADIUS * self.unit,
            edge = 1.5 * self.unit,
            baseline = y + 5.2 * self.unit,
            font = 14.5 * self.unit,
        )
    }

    /// The nearest place where a badge hides no earlier one: gaze often returns to the same spot.
    fn free_place(&self, fixation: &Fixation) -> (f64, f64) {
        const DIRECTIONS: usize = 12;
        let radius = BADGE_RADIUS * self.unit;
        let inside = |place: f64, extent: u32| place.min(f64::from(extent) - radius).max(radius);
        (0..10 * DIRECTIONS)
            .map(|step| {
                let reach = step.div_ceil(DIRECTIONS) as f64 * radius / 2.0;
                let (sin, cos) = (step as f64 * TAU / DIRECTIONS as f64).sin_cos();
                (
                    inside(fixation.x + reach * cos, self.size.width),
                    inside(fixation.y + reach * sin, self.size.height),
                )
            })
            .find(|(x, y)| self.badges.iter().all(|(u, v)| (x - u).hypot(y - v) >= 1.9 * radius))
            .unwrap_or((fixation.x, fixation.y))
    }

    fn legend(&self, row: usize, label: &str, colour: &str) -> String {
        format!(
            r#"<text x="{:.2}" y="{:.2}" font-size="{:.2}" fill="{colour}" stroke="{INK}" stroke-width="{:.2}" paint-order="stroke">● {}</text>"#,
            12.0 * self.unit,
            (28 + 26 * row) as f64 * self.unit,
            18.0 * self.unit,
            5.0 * self.unit,
            escape(label)
        )
    }
}

/// XML has no spelling for most control characters, so they are dropped.
fn escape(text: &str) -> String {
    text.replace(char::is_control, "")
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
}

#[cfg(test)]
mod tests {
    use super::*;

    const SPOT: Fixation = Fixation { x: 400.5, y: 300.0, ms: 200.0 };
    const SIZE: Size = Size::new(800, 600);

    #[test]
    fn only_the_first_draw_is_numbered() {
        let drawing = svg(SIZE, None, &[Layer { label: "a", draws: vec![&[SPOT; 3], &[SPOT; 5]] }]);
        assert_eq!(drawing.matches(r#"data-fixation="400.5,300""#).count(), 3);
    }

    #[test]
    fn returns_to_one_spot_keep_their_numbers_apart() {
        let mut canvas = Canvas { size: SIZE, unit: 1.0, badges: Vec::new() };
        for number in 1..=10 {
            canvas.badge(&SPOT, number, INK);
        }
        assert_eq!(canvas.badges[0], (SPOT.x, SPOT.y));
        for (index, (x, y)) in canvas.badges.iter().enumerate() {
            assert!(canvas.badges[..index].iter().all(|(u, v)| (x - u).hypot(y - v) > 1.8 * BADGE_RADIUS));
        }
    }

    #[test]
    fn labels_stay_text() {
        let layer = |label| Layer { label, draws: vec![&[SPOT]] };
        let drawing = svg(SIZE, None, &[layer("<script>\u{0}&"), layer("b")]);
        assert!(drawing.contains("&lt;script&gt;&amp;</text>"));
    }
}
