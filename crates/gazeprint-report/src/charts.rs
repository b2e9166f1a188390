//! Charts, each a whole SVG document.

use std::ops::Range;

use gazeprint_core::draw::escape;
use gazeprint_core::{Interval, SeenBy};

use crate::html::Unit;

const WIDTH: f64 = 480.0;
const LEFT: f64 = 46.0;
const RIGHT: f64 = WIDTH - 12.0;
const TOP: f64 = 34.0;
const BOTTOM: f64 = 194.0;
const GREY: &str = "#6b7380";
/// Okabe and Ito's darker colours.
const COLOURS: [&str; 6] = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#000000"];
/// With more, their names would overlap, and show only on pointing.
const MOST_NAMED: usize = 36;
const LONGEST_NAME: usize = 12;
const LEGEND_LINE: f64 = 17.0;

/// A white document. `label` says what it shows, to a screen reader.
pub fn svg(width: f64, height: f64, label: &str, parts: &[String]) -> String {
    format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0}" height="{height:.0}" viewBox="0 0 {width:.0} {height:.0}" role="img" aria-label="{}" font-family="sans-serif" font-size="12" fill="#14181f"><rect width="100%" height="100%" fill="#ffffff"/>{}</svg>"##,
        escape(label),
        parts.concat()
    )
}

pub fn heading([x, y]: [f64; 2], words: &str) -> String {
    format!(r#"<text x="{x:.1}" y="{y:.1}" font-size="14" font-weight="bold">{}</text>"#, escape(words))
}

/// Each viewer's interval, from the lowest to the highest. Those that leave out zero are filled.
pub fn ranked(title: &str, unit: Unit, mut viewers: Vec<(String, Interval)>) -> String {
    viewers.sort_by(|a, b| a.1.mean.total_cmp(&b.1.mean));
    let ends = viewers.iter().flat_map(|(_, figure)| [figure.low, figure.high]);
    let span = ends.fold(-1e-3..1e-3, |span: Range<f64>, end| span.start.min(end)..span.end.max(end));
    let (mut parts, y_of) = frame(title, span, unit, true);
    let step = (RIGHT - LEFT) / viewers.len() as f64;
    let is_named = viewers.len() <= MOST_NAMED;
    let longest = viewers.iter().map(|(name, _)| name.chars().count()).max().unwrap_or(0).min(LONGEST_NAME);
    let is_upright = 7.5 * longest as f64 <= step;
    for (index, (name, figure)) in viewers.iter().enumerate() {
        let x = LEFT + step * (index as f64 + 0.5);
        let [y, low, high] = [figure.mean, figure.low, figure.high].map(&y_of);
        let (stroke, fill) =
            if figure.excludes_zero() { (COLOURS[0], COLOURS[0]) } else { (GREY, "#ffffff") };
        let radius = (step / 3.0).clamp(1.0, 3.5);
        parts.push(format!(
            r#"<g stroke="{stroke}" stroke-width="{:.1}"><title>{}</title><path d="M{x:.1} {low:.1}V{high:.1}"/><circle cx="{x:.1}" cy="{y:.1}" r="{radius:.1}" fill="{fill}"/></g>"#,
            radius / 2.5,
            escape(name),
        ));
        let name = shortened(name, LONGEST_NAME);
        parts.extend(is_named.then(|| match is_upright {
            true => format!(r#"<text x="{x:.1}" y="{}" text-anchor="middle">{name}</text>"#, BOTTOM + 16.0),
            false => format!(
                r#"<text transform="translate({:.1} {}) rotate(-90)" text-anchor="end" font-size="11">{name}</text>"#,
                x + 4.0,
                BOTTOM + 6.0
            ),
        }));
    }
    let below = if is_named && !is_upright { 12.0 + 7.0 * longest as f64 } else { 24.0 };
    svg(WIDTH, BOTTOM + below, title, &parts)
}

/// The share who have seen something by each time, with its interval as a band.
pub fn over_time(title: &str, curves: &[(&str, &[SeenBy])]) -> String {
    let points = || curves.iter().flat_map(|(_, curve)| *curve);
    let seconds = points().map(|by| by.seconds).fold(f64::MIN_POSITIVE, f64::max);
    let top = points().map(|by| by.seen.high).fold(0.05, f64::max);
    let (mut parts, y_of) = frame(title, 0.0..(1.1 * top).min(1.0), Unit::PERCENT, false);
    let x_of = |time: f64| LEFT + (RIGHT - LEFT) * time / seconds;
    parts.extend(ticks(&(0.0..seconds)).into_iter().map(|time| {
        let label = gazeprint_core::rounded(time, 2);
        format!(r#"<text x="{:.1}" y="{}" text-anchor="middle">{label} s</text>"#, x_of(time), BOTTOM + 16.0)
    }));
    for (index, (name, curve)) in curves.iter().enumerate() {
        let colour = COLOURS[index % COLOURS.len()];
        let dashes = if (index / COLOURS.len()).is_multiple_of(2) { "none" } else { "5 3" };
        let line = |value: fn(&Interval) -> f64| {
            let points = curve.iter().map(move |by| (by.seconds, value(&by.seen)));
            Vec::from_iter(
                [(0.0, 0.0)]
                    .into_iter()
                    .chain(points)
                    .map(|(x, y)| format!("{:.1},{:.1} ", x_of(x), y_of(y))),
            )
        };
        let band = String::from_iter(
            line(|seen| seen.high).into_iter().chain(line(|seen| seen.low).into_iter().rev()),
        );
        let legend = BOTTOM + 38.0 + LEGEND_LINE * index as f64;
        parts.push(format!(
            r#"<polygon points="{band}" fill="{colour}" opacity="0.15"/><g fill="none" stroke="{colour}" stroke-width="2" stroke-dasharray="{dashes}"><polyline points="{}"/><path d="M{LEFT} {}h22"/></g><text x="{}" y="{legend}">{}</text>"#,
            line(|seen| seen.mean).concat(),
            legend - 4.0,
            LEFT + 28.0,
            shortened(name, 56),
        ));
    }
    svg(WIDTH, BOTTOM + 30.0 + LEGEND_LINE * curves.len() as f64, title, &parts)
}

/// The title and the vertical axis, and each value's height.
fn frame(title: &str, span: Range<f64>, unit: Unit, is_signed: bool) -> (Vec<String>, impl Fn(f64) -> f64) {
    let marks = ticks(&span);
    let step = unit.scale * (marks[1] - marks[0]);
    let unit = Unit { places: (-step.log10() - 1e-6).ceil().max(0.0) as usize, ..unit };
    let y_of = move |value: f64| BOTTOM - (BOTTOM - TOP) * (value - span.start) / (span.end - span.start);
    let lines = marks.into_iter().map(|value| {
        let (y, stroke) = (y_of(value), if value == 0.0 { GREY } else { "#e3e6ea" });
        format!(
            r#"<path d="M{LEFT} {y:.1}H{RIGHT}" stroke="{stroke}"/><text x="{}" y="{:.1}" text-anchor="end">{}{}</text>"#,
            LEFT - 5.0,
            y + 4.0,
            unit.digits(value, is_signed),
            if unit.suffix == "%" { "%" } else { "" }
        )
    });
    let parts = [heading([0.0, 16.0], &shortened_text(title, 58))].into_iter().chain(lines).collect();
    (parts, y_of)
}

/// From two to seven round values.
fn ticks(Range { start, end }: &Range<f64>) -> Vec<f64> {
    let least = (end - start) / 6.0;
    let power = 10_f64.powf(least.log10().floor());
    let step = power * [1.0, 2.0, 5.0].into_iter().find(|step| step * power >= least).unwrap_or(10.0);
    ((start / step).ceil() as i64..=(end / step + 1e-9).floor() as i64)
        .map(|count| count as f64 * step)
        .collect()
}

fn shortened(name: &str, longest: usize) -> String {
    escape(&shortened_text(name, longest))
}

/// Names often differ only at their ends, so the middle goes.
fn shortened_text(name: &str, longest: usize) -> String {
    let letters = Vec::from_iter(name.chars());
    match letters.len() > longest {
        true => letters[..(longest - 1) / 2]
            .iter()
            .chain(&['…'])
            .chain(&letters[letters.len() - longest / 2..])
            .collect(),
        false => name.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_axis_has_a_few_round_values_whatever_its_span() {
        assert_eq!(ticks(&(0.0..3.0)), [0.0, 0.5, 1.0, 1.5, 2.0, 2.5, 3.0]);
        assert_eq!(ticks(&(-12.0..31.0)), [-10.0, 0.0, 10.0, 20.0, 30.0]);
        for size in (0..400).map(|step| 1e-3 * 1.04_f64.powi(step)) {
            assert!((2..=7).contains(&ticks(&(-0.3 * size..size)).len()), "{size}");
        }
    }

    #[test]
    fn a_long_name_keeps_both_its_ends() {
        assert_eq!(shortened("participant_<007>", 12), "parti…_&lt;007&gt;");
    }
}
