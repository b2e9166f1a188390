//! Scanpaths as SVG: the one drawing behind the page, and the command line's SVG and PNG.

use std::f64::consts::TAU;

use crate::{Area, Fixation, Size, Viewing, Viewport};

/// Okabe and Ito's colour-blind-safe palette: the colours on which dark numerals read well.
const COLOURS: [&str; 6] = ["#f0e442", "#56b4e9", "#e69f00", "#cc79a7", "#00b386", "#ffffff"];
const INK: &str = "#14181f";
const FONT: &str = r#"font-family="DejaVu Sans, Verdana, sans-serif" font-weight="bold""#;
/// Makes the picture under a map grey and a little darker.
const GREY: &str = r#"<filter id="grey" color-interpolation-filters="sRGB"><feColorMatrix values=".17 .57 .06 0 0 .17 .57 .06 0 0 .17 .57 .06 0 0 0 0 0 1 0"/></filter>"#;
/// The opacity of fixations that a replay has not reached yet.
const UPCOMING_OPACITY: f64 = 0.25;

/// Lengths are in units of a thousandth of the picture's diagonal.
const BADGE_RADIUS: f64 = 13.0;
/// The ring of a 250 ms fixation. Area grows with duration.
const RING_RADIUS: f64 = 27.0;

/// One viewer's scanpaths on the picture. The first is numbered, and the rest are faint lines.
pub struct Layer<'a> {
    pub label: &'a str,
    pub draws: Vec<&'a [Fixation]>,
}

pub struct Drawing<'a> {
    pub viewport: Viewport,
    /// The URL of the viewport's part of the picture.
    pub picture: Option<&'a str>,
    /// The URL of a heatmap's colours.
    pub map: Option<&'a str>,
    /// Several get a legend.
    pub layers: &'a [Layer<'a>],
    pub areas: &'a [Area],
    /// The moment of a replay, in seconds from the picture's appearance.
    pub moment: Option<f64>,
    /// Enlarges the marks of a drawing that is shown small.
    pub mark_scale: f64,
}

impl<'a> Drawing<'a> {
    pub fn new(viewport: Viewport, layers: &'a [Layer<'a>]) -> Self {
        Self { viewport, picture: None, map: None, layers, areas: &[], moment: None, mark_scale: 1.0 }
    }

    /// A document in the picture's pixels. Each numbered fixation is a group with `data-fixation="x,y"`.
    pub fn svg(&self) -> String {
        let Viewport { top, size: size @ Size { width, height } } = self.viewport;
        let mut canvas =
            Canvas { viewport: self.viewport, unit: self.mark_scale * unit(size), badges: Vec::new() };
        let image = |url, filter| {
            format!(
                r#"<image y="{top}" width="{width}" height="{height}" preserveAspectRatio="none"{filter} href="{}"/>"#,
                escape(url)
            )
        };
        let mut parts = vec![format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 {top} {width} {height}" {FONT} stroke-linejoin="round">"#
        )];
        parts.extend(self.picture.map(|url| match self.map {
            Some(_) => GREY.to_owned() + &image(url, r#" filter="url(#grey)""#),
            None => image(url, ""),
        }));
        parts.extend(self.map.map(|url| image(url, "")));
        parts.extend(self.areas.iter().map(|area| canvas.area(area)));

        let coloured = || self.layers.iter().zip(COLOURS.into_iter().cycle());
        let faint = |part: String| format!(r#"<g opacity="{UPCOMING_OPACITY}">{part}</g>"#);
        let mut badges = Vec::new();
        for (layer, colour) in coloured() {
            let Some((first, others)) = layer.draws.split_first() else { continue };
            let elapsed = self.elapsed(first);
            parts.extend(others.iter().map(|draw| canvas.scanpath(draw, colour, false)));
            parts.extend((elapsed != *first).then(|| faint(canvas.scanpath(first, colour, true))));
            parts.push(canvas.scanpath(&elapsed, colour, true));
            for (index, fixation) in first.iter().enumerate() {
                let badge = canvas.badge(fixation, index + 1, colour);
                badges.push(if index < elapsed.len() { badge } else { faint(badge) });
            }
        }
        parts.extend(badges);
        if self.layers.len() > 1 {
            parts.extend(coloured().enumerate().map(|(row, (layer, colour))| {
                let place = [12.0 * canvas.unit, f64::from(top) + (28 + 26 * row) as f64 * canvas.unit];
                canvas.label(place, &format!("● {}", layer.label), colour)
            }));
        }
        parts.push("</svg>\n".into());
        parts.join("\n")
    }

    /// The fixations so far. The one under way is cut at the replay's moment.
    fn elapsed(&self, draw: &[Fixation]) -> Vec<Fixation> {
        let moment = self.moment.unwrap_or(f64::MAX);
        let begun = Viewing::timeline(draw).filter(|(_, time)| time.start <= moment);
        begun.map(|(&at, time)| Fixation { ms: at.ms.min(1000.0 * (moment - time.start)), ..at }).collect()
    }
}

/// One document of drawings of the same `size`, two in a row, each under its caption.
pub fn sheet(size: Size, drawings: &[(&str, String)]) -> String {
    let unit = unit(size);
    let columns = drawings.len().clamp(1, 2);
    let gap = 12.0 * unit;
    let band = 44.0 * unit;
    let (across, down) = (f64::from(size.width) + gap, f64::from(size.height) + band);
    let (width, height) =
        (across * columns as f64 + gap, down * drawings.len().div_ceil(columns) as f64 + gap);
    let cells = drawings.iter().enumerate().map(|(index, (caption, drawing))| {
        format!(
            r##"<g transform="translate({:.2} {:.2})"><text y="{:.2}" font-size="{:.2}" fill="#ffffff">{}</text>{drawing}</g>"##,
            gap + across * (index % columns) as f64,
            band + down * (index / columns) as f64,
            -14.0 * unit,
            17.0 * unit,
            escape(caption)
        )
    });
    format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width:.2}" height="{height:.2}" viewBox="0 0 {width:.2} {height:.2}" {FONT}><rect width="100%" height="100%" fill="{INK}"/>{}</svg>"#,
        String::from_iter(cells)
    )
}

fn unit(size: Size) -> f64 {
    f64::from(size.width).hypot(f64::from(size.height)) / 1000.0
}

struct Canvas {
    viewport: Viewport,
    unit: f64,
    /// Centres of the badges placed so far.
    badges: Vec<(f64, f64)>,
}

impl Canvas {
    /// The saccades as a line and, for a numbered draw, a ring for each duration.
    fn scanpath(&self, draw: &[Fixation], colour: &str, numbered: bool) -> String {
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
        let [radius, edge, drop, font] = [BADGE_RADIUS, 1.5, 5.2, 14.5].map(|length| length * self.unit);
        let baseline = y + drop;
        format!(r#"<g data-fixation="{true_x},{true_y}"><title>Fixation {number}: {ms:.0} ms</title>"#)
            + &format!(
                r#"<circle cx="{x:.2}" cy="{y:.2}" r="{radius:.2}" fill="{colour}" stroke="{INK}" stroke-width="{edge:.2}"/>"#
            )
            + &format!(
                r#"<text x="{x:.2}" y="{baseline:.2}" font-size="{font:.2}" text-anchor="middle" fill="{INK}">{number}</text></g>"#
            )
    }

    /// The nearest place where a badge hides no earlier one: gaze often returns to the same spot.
    fn free_place(&self, fixation: &Fixation) -> (f64, f64) {
        const DIRECTIONS: usize = 12;
        let radius = BADGE_RADIUS * self.unit;
        let Viewport { top, size } = self.viewport;
        let inside = |place: f64, start: u32, extent: u32| {
            place.min(f64::from(start + extent) - radius).max(f64::from(start) + radius)
        };
        (0..10 * DIRECTIONS)
            .map(|step| {
                let reach = step.div_ceil(DIRECTIONS) as f64 * radius / 2.0;
                let (sin, cos) = (step as f64 * TAU / DIRECTIONS as f64).sin_cos();
                (
                    inside(fixation.x + reach * cos, 0, size.width),
                    inside(fixation.y + reach * sin, top, size.height),
                )
            })
            .find(|(x, y)| self.badges.iter().all(|(u, v)| (x - u).hypot(y - v) >= 1.9 * radius))
            .unwrap_or((fixation.x, fixation.y))
    }

    fn area(&self, Area { name, x, y, width, height }: &Area) -> String {
        let outline = |colour: &str, thickness: f64| {
            format!(
                r#"<rect x="{x}" y="{y}" width="{width}" height="{height}" fill="none" stroke="{colour}" stroke-width="{:.2}"/>"#,
                thickness * self.unit
            )
        };
        let corner = [x.max(0.0) + 8.0 * self.unit, y.max(self.viewport.top.into()) + 24.0 * self.unit];
        outline(INK, 6.0) + &outline("#ffffff", 2.5) + &self.label(corner, name, "#ffffff")
    }

    fn label(&self, [x, y]: [f64; 2], text: &str, colour: &str) -> String {
        format!(
            r#"<text x="{x:.2}" y="{y:.2}" font-size="{:.2}" fill="{colour}" stroke="{INK}" stroke-width="{:.2}" paint-order="stroke">{}</text>"#,
            18.0 * self.unit,
            5.0 * self.unit,
            escape(text)
        )
    }
}

/// XML cannot represent most control characters, so they are dropped.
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
        let drawing =
            Drawing::new(SIZE.into(), &[Layer { label: "a", draws: vec![&[SPOT; 3], &[SPOT; 5]] }]).svg();
        assert_eq!(drawing.matches(r#"data-fixation="400.5,300""#).count(), 3);
    }

    #[test]
    fn returns_to_one_spot_keep_their_numbers_apart() {
        let mut canvas = Canvas { viewport: SIZE.into(), unit: 1.0, badges: Vec::new() };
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
        let text = "<script>\u{0}&";
        let layers = [layer(text), layer("b")];
        let areas = [Area { name: text.into(), x: 0.0, y: 0.0, width: 9.0, height: 9.0 }];
        let drawing = Drawing { areas: &areas, ..Drawing::new(SIZE.into(), &layers) }.svg();
        assert_eq!(sheet(SIZE, &[(text, drawing)]).matches("&lt;script&gt;&amp;</text>").count(), 3);
    }

    #[test]
    fn a_replay_grows_the_fixation_under_way() {
        let elapsed = |moment| Drawing { moment, ..Drawing::new(SIZE.into(), &[]) }.elapsed(&[SPOT; 3]);
        assert_eq!((elapsed(Some(0.1)), elapsed(None)), (vec![], vec![SPOT; 3]));
        assert_eq!(Vec::from_iter(elapsed(Some(0.545)).iter().map(|at| at.ms.round())), [200.0, 50.0]);
    }
}
