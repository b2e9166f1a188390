//! What is drawn on the picture. Nothing opaque covers a place that is looked at.

use super::numbers::FreeSpace;
use super::{INK, escape, unit};
use crate::live::Peak;
use crate::{Area, Fixation, Viewport};

const WHITE: &str = "#ffffff";
/// That of a 250 ms fixation. Area grows with duration.
const RING_RADIUS: f64 = 22.0;
const NUMBER_SIZE: f64 = 17.0;
/// With more fixations than this, the marks get finer, down to a share of their size.
const UNCROWDED: f64 = 12.0;
const FINEST: f64 = 0.5;

pub struct Marks {
    viewport: Viewport,
    unit: f64,
    /// The factor on lines and rings.
    fineness: f64,
    space: FreeSpace,
}

impl Marks {
    /// `numbered` has every fixation that gets a number.
    pub fn new(viewport: Viewport, scale: f64, numbered: &[Fixation]) -> Self {
        let unit = scale * unit(viewport.size);
        let fineness = (UNCROWDED / numbered.len() as f64).sqrt().clamp(FINEST, 1.0);
        Self { viewport, unit, fineness, space: FreeSpace::around(numbered, viewport, unit) }
    }

    /// The saccades as a line, and a ring for each duration.
    pub fn scanpath(&self, draw: &[Fixation], colour: &str) -> String {
        let rings = draw.iter().map(|at| circle([at.x, at.y], self.ring_radius(at)));
        self.edged(&String::from_iter(rings), colour, 1.6 * self.fineness)
            + &self.edged(&polyline(draw), colour, 2.2 * self.fineness)
    }

    /// One of `count`, which are the fainter the more they are.
    pub fn faint_scanpath(&self, draw: &[Fixation], colour: &str, count: usize) -> String {
        self.stroked(&polyline(draw), colour, 1.5, (9.0 / count as f64).clamp(0.35, 0.6))
    }

    /// It stands clear of every fixation, with a dotted line to its own if that is not near.
    pub fn number(&mut self, fixation: &Fixation, number: usize, colour: &str) -> String {
        let Fixation { x, y, ms } = *fixation;
        let size = NUMBER_SIZE * self.fineness.sqrt();
        let text = number.to_string();
        let place @ [u, v] = self.space.take_near([x, y], text.len(), size);
        let distance = (u - x).hypot(v - y);
        let [from, to] = [self.ring_radius(fixation), distance - 0.7 * size * self.unit]
            .map(|along| [x + (u - x) * along / distance, y + (v - y) * along / distance]);
        let is_far = distance > self.ring_radius(fixation) + size * self.unit;
        let leader = is_far.then(|| {
            let dash = 2.0 * self.unit;
            let line = format!(
                r#"<path d="M{:.1} {:.1}L{:.1} {:.1}" stroke-dasharray="{dash:.2}"/>"#,
                from[0], from[1], to[0], to[1]
            );
            self.stroked(&line, colour, 0.9, 0.8)
        });
        format!(
            r#"<g data-fixation="{x},{y}"><title>Fixation {number}: {ms:.0} ms</title>{}{}</g>"#,
            leader.unwrap_or_default(),
            self.centred_label(place, &text, colour, size)
        )
    }

    pub fn peak(&mut self, &Peak { x, y, probability }: &Peak) -> String {
        let radius = Peak::RADIUS * self.viewport.size.diagonal();
        let text = format!("{:.0}%", 100.0 * probability);
        let place =
            self.space.take_near([x, y - radius - 0.7 * NUMBER_SIZE * self.unit], text.len(), NUMBER_SIZE);
        format!(
            r#"<g data-peak="{x},{y}"><g stroke-dasharray="{:.2}">{}</g>{}</g>"#,
            6.0 * self.unit,
            self.edged(&circle([x, y], radius), WHITE, 1.6),
            self.centred_label(place, &text, WHITE, NUMBER_SIZE)
        )
    }

    /// A cross with a hole in its middle.
    pub fn eye(&self, [x, y]: [f64; 2]) -> String {
        let [gap, arm] = [5.0, 10.0].map(|length| length * self.unit);
        let [across, down] = [x, y].map(|middle| middle - gap - arm);
        let hole = 2.0 * gap;
        let cross = format!(
            r#"<path data-eye="" d="M{across:.1} {y:.1}h{arm:.1}m{hole:.1} 0h{arm:.1}M{x:.1} {down:.1}v{arm:.1}m0 {hole:.1}v{arm:.1}"/>"#
        );
        self.edged(&cross, WHITE, 3.0)
    }

    pub fn area(&self, Area { name, x, y, width, height }: &Area) -> String {
        let outline = format!(r#"<rect x="{x}" y="{y}" width="{width}" height="{height}"/>"#);
        let (top, right) = (f64::from(self.viewport.top), f64::from(self.viewport.size.width));
        // The name stands above its area if there is room, and runs towards the picture's middle.
        let row =
            if y - top > 26.0 * self.unit { y - 8.0 * self.unit } else { y.max(top) + 24.0 * self.unit };
        let margin = 4.0 * self.unit;
        // Few letters are wider than this.
        let letter = 0.62 * 18.0 * self.unit;
        let room = ((right - 2.0 * margin) / letter).max(2.0) as usize;
        let name = &match name.chars().count() > room {
            true => String::from_iter(name.chars().take(room - 1).chain(['…'])),
            false => name.clone(),
        };
        let length = letter * name.chars().count() as f64;
        let (column, anchor) = match *x > right / 2.0 {
            true => (((x + width).min(right) - margin).max(length + margin), "end"),
            false => ((x.max(0.0) + margin).min(right - margin - length), "start"),
        };
        self.stroked(&outline, INK, 6.0, 1.0)
            + &self.stroked(&outline, WHITE, 2.5, 1.0)
            + &self.label([column, row], name, WHITE, 18.0, anchor)
    }

    fn ring_radius(&self, fixation: &Fixation) -> f64 {
        RING_RADIUS * self.unit * self.fineness.sqrt() * (fixation.ms / 250.0).sqrt()
    }

    /// The dark edge shows them on a light picture.
    fn edged(&self, shapes: &str, colour: &str, width: f64) -> String {
        self.stroked(shapes, INK, 2.0 * width, 0.5) + &self.stroked(shapes, colour, width, 1.0)
    }

    fn stroked(&self, shapes: &str, colour: &str, width: f64, opacity: f64) -> String {
        let width = width * self.unit;
        format!(
            r#"<g fill="none" stroke="{colour}" stroke-width="{width:.3}" stroke-opacity="{opacity}">{shapes}</g>"#
        )
    }

    fn centred_label(&self, [x, y]: [f64; 2], text: &str, colour: &str, size: f64) -> String {
        self.label([x, y + 0.36 * size * self.unit], text, colour, size, "middle")
    }

    fn label(&self, [x, y]: [f64; 2], text: &str, colour: &str, size: f64, anchor: &str) -> String {
        format!(
            r#"<text x="{x:.2}" y="{y:.2}" font-size="{:.2}" text-anchor="{anchor}" fill="{colour}" stroke="{INK}" stroke-width="{:.2}" paint-order="stroke">{}</text>"#,
            size * self.unit,
            0.25 * size * self.unit,
            escape(text)
        )
    }
}

fn circle([x, y]: [f64; 2], radius: f64) -> String {
    format!(r#"<circle cx="{x:.1}" cy="{y:.1}" r="{radius:.2}"/>"#)
}

fn polyline(draw: &[Fixation]) -> String {
    let points = Vec::from_iter(draw.iter().map(|at| format!("{:.1},{:.1}", at.x, at.y)));
    format!(r#"<polyline points="{}"/>"#, points.join(" "))
}
