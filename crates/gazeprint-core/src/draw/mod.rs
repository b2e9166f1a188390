//! Scanpaths, maps and forecasts as SVG: the one drawing behind the page, and the command line's SVG and PNG.

mod key;
mod marks;
mod numbers;
#[cfg(test)]
mod tests;

pub use key::scale_svg;

use crate::live::Peak;
use crate::{Area, Fixation, Scale, Size, Viewing, Viewport};
use key::Key;
use marks::Marks;

const INK: &str = "#14181f";
pub const FONT: &str = r#"font-family="DejaVu Sans, Verdana, sans-serif" font-weight="bold""#;
/// Makes the picture under a difference grey and a little darker, so that its only colours are the map's.
const GREY: &str = r#"<filter id="grey" color-interpolation-filters="sRGB"><feColorMatrix values=".17 .57 .06 0 0 .17 .57 .06 0 0 .17 .57 .06 0 0 0 0 0 1 0"/></filter>"#;
/// The opacity of fixations that a replay has not reached yet.
const UPCOMING_OPACITY: f64 = 0.25;
const PEAKS_SHOWN: usize = 3;
/// A less likely peak is ringed only if it is the first.
const LEAST_PEAK_SHOWN: f64 = 0.03;

/// One viewer's scanpaths on the picture. The first is numbered, and the rest are faint lines.
pub struct Layer<'a> {
    pub label: &'a str,
    pub draws: Vec<&'a [Fixation]>,
}

#[derive(Clone, Copy)]
pub struct Map<'a> {
    /// Of its colours. Without one, whoever shows the drawing lays them on the picture.
    pub url: Option<&'a str>,
    pub scale: Scale,
    /// Whose it is, and of what.
    pub caption: &'a str,
}

#[derive(Clone, Copy)]
pub struct Drawing<'a> {
    pub viewport: Viewport,
    /// The URL of the viewport's part of the picture.
    pub picture: Option<&'a str>,
    pub map: Option<Map<'a>>,
    pub layers: &'a [Layer<'a>],
    pub areas: &'a [Area],
    pub peaks: &'a [Peak],
    /// Where the eye is now.
    pub eye: Option<[f64; 2]>,
    /// The moment of a replay, in seconds from the picture's appearance.
    pub moment: Option<f64>,
    /// Enlarges the marks of a drawing that is shown small.
    pub mark_scale: f64,
    /// A map's scale and a legend of several layers go in a band below the picture. A drawing that is laid over its
    /// picture has no room for one.
    pub has_key: bool,
}

impl<'a> Drawing<'a> {
    pub fn new(viewport: Viewport, layers: &'a [Layer<'a>]) -> Self {
        Self {
            viewport,
            picture: None,
            map: None,
            layers,
            areas: &[],
            peaks: &[],
            eye: None,
            moment: None,
            mark_scale: 1.0,
            has_key: true,
        }
    }

    /// With any key.
    pub fn height(&self) -> f64 {
        f64::from(self.viewport.size.height) + self.key().height()
    }

    /// A document in the picture's pixels. Each numbered fixation is a group with `data-fixation="x,y"`.
    pub fn svg(&self) -> String {
        let Viewport { top, size: Size { width, height } } = self.viewport;
        let image = |url, filter| {
            format!(
                r#"<image y="{top}" width="{width}" height="{height}" preserveAspectRatio="none"{filter} href="{}"/>"#,
                escape(url)
            )
        };
        let whole = self.height();
        let mut parts = vec![format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{whole}" viewBox="0 {top} {width} {whole}" {FONT} stroke-linejoin="round">"#
        )];
        parts.extend(self.picture.map(|url| match self.map.map(|map| map.scale) {
            Some(Scale::Difference) => GREY.to_owned() + &image(url, r#" filter="url(#grey)""#),
            _ => image(url, ""),
        }));
        parts.extend(self.map.and_then(|map| map.url).map(|url| image(url, "")));
        parts.extend(self.marks());
        parts.push(self.key().svg(f64::from(top + height)));
        parts.push("</svg>\n".into());
        parts.join("\n")
    }

    fn key(&self) -> Key {
        let mut key = Key::new(self.viewport.size.width);
        if self.has_key {
            self.map.iter().for_each(|map| key.add_map(map));
            if self.layers.len() > 1 {
                key.add_legend(self.coloured().map(|(layer, colour)| (layer.label, colour)));
            }
        }
        key
    }

    fn marks(&self) -> Vec<String> {
        let numbered = Vec::from_iter(self.layers.iter().filter_map(|layer| layer.draws.first().copied()));
        let mut marks = Marks::new(self.viewport, self.mark_scale, &numbered.concat());
        let mut parts = Vec::from_iter(self.areas.iter().map(|area| marks.area(area)));
        let likely = self.peaks.iter().filter(|peak| peak.probability >= LEAST_PEAK_SHOWN).count();
        let peaks = self.peaks.iter().take(likely.clamp(1, PEAKS_SHOWN));
        let mut on_top = Vec::from_iter(peaks.map(|peak| marks.peak(peak)));
        let faint = |part: String| format!(r#"<g opacity="{UPCOMING_OPACITY}">{part}</g>"#);
        for (layer, colour) in self.coloured() {
            let Some((first, others)) = layer.draws.split_first() else { continue };
            let elapsed = self.elapsed(first);
            parts.extend(others.iter().map(|draw| marks.faint_scanpath(draw, &colour, others.len())));
            parts.extend((elapsed != *first).then(|| faint(marks.scanpath(first, &colour))));
            parts.push(marks.scanpath(&elapsed, &colour));
            for (index, fixation) in first.iter().enumerate() {
                let number = marks.number(fixation, index + 1, &colour);
                on_top.push(if index < elapsed.len() { number } else { faint(number) });
            }
        }
        parts.extend(on_top);
        parts.extend(self.eye.map(|place| marks.eye(place)));
        parts
    }

    fn coloured(&self) -> impl Iterator<Item = (&Layer<'a>, String)> {
        self.layers.iter().enumerate().map(|(index, layer)| (layer, colour(index, self.layers.len())))
    }

    /// The fixations so far. The one under way is cut at the replay's moment.
    fn elapsed(&self, draw: &[Fixation]) -> Vec<Fixation> {
        let moment = self.moment.unwrap_or(f64::MAX);
        let begun = Viewing::timeline(draw).filter(|(_, time)| time.start <= moment);
        begun.map(|(&at, time)| Fixation { ms: at.ms.min(1000.0 * (moment - time.start)), ..at }).collect()
    }
}

/// One document of drawings of one viewport, two in a row, each under its caption.
pub fn sheet(drawings: &[(&str, Drawing)]) -> String {
    let size = drawings.first().map_or(Size::new(1, 1), |(_, drawing)| drawing.viewport.size);
    let tallest = drawings.iter().map(|(_, drawing)| drawing.height()).fold(1.0, f64::max);
    let unit = unit(size);
    let columns = drawings.len().clamp(1, 2);
    let gap = 12.0 * unit;
    let band = 44.0 * unit;
    let (across, down) = (f64::from(size.width) + gap, tallest + band);
    let (width, height) =
        (across * columns as f64 + gap, down * drawings.len().div_ceil(columns) as f64 + gap);
    let cells = drawings.iter().enumerate().map(|(index, (caption, drawing))| {
        format!(
            r##"<g transform="translate({:.2} {:.2})"><text y="{:.2}" font-size="{:.2}" fill="#ffffff">{}</text>{}</g>"##,
            gap + across * (index % columns) as f64,
            band + down * (index / columns) as f64,
            -14.0 * unit,
            17.0 * unit,
            escape(caption),
            drawing.svg()
        )
    });
    format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width:.2}" height="{height:.2}" viewBox="0 0 {width:.2} {height:.2}" {FONT}><rect width="100%" height="100%" fill="{INK}"/>{}</svg>"#,
        String::from_iter(cells)
    )
}

/// Marks are measured in thousandths of the picture's diagonal.
fn unit(size: Size) -> f64 {
    size.diagonal() / 1000.0
}

/// Of one of `count` viewers. All are light, since every mark has a dark edge.
fn colour(index: usize, count: usize) -> String {
    /// From Okabe and Ito's colour-blind-safe palette.
    const FEW: [&str; 6] = ["#f0e442", "#56b4e9", "#e69f00", "#cc79a7", "#00b386", "#ffffff"];
    if count <= FEW.len() {
        return FEW[index].into();
    }
    // Neighbouring hues differ in their paleness too.
    let paleness = [0.1, 0.6, 0.35][index % 3];
    let hue = colorous::SINEBOW.eval_continuous(index as f64 / count as f64).as_array();
    let [red, green, blue] = hue.map(|full| full + (paleness * f64::from(255 - full)) as u8);
    format!("#{red:02x}{green:02x}{blue:02x}")
}

/// XML cannot represent most control characters, so they are dropped.
pub fn escape(text: &str) -> String {
    text.replace(char::is_control, "")
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
}
