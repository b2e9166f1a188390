//! One viewer's part of a study's report.

use gazeprint_core::draw::{Drawing, Layer, escape};

use super::{Gaze, TRAITS, Viewer};
use crate::charts::{heading, svg};
use crate::html::{Unit, columns, figure, note, paragraph, table, text};

const GAZE_WIDTH: f64 = 340.0;
/// A long page would otherwise fill many pages of the report.
const GAZE_HEIGHT: f64 = 420.0;
const PATCH: f64 = 76.0;
const GAP: f64 = 6.0;
const HEADING: f64 = 24.0;

pub fn of(index: usize, viewer: &Viewer) -> String {
    let Viewer { subject, recording, traits, gain, gaze, patches, .. } = viewer;
    let file = subject.file_stem();
    let mut parts = vec![format!(r#"<article id="viewer-{index}"><h3>Viewer {}</h3>"#, text(subject))];
    parts.extend((!viewer.concerns.is_empty()).then(|| paragraph(&concerns(viewer))));
    parts.extend(gaze.as_ref().map(|gaze| {
        let made = if gaze.is_held_out { "without" } else { "with" };
        let caption = format!("{}. The profile was made {made} this picture.", text(&gaze.name));
        figure(&gaze_svg(index, gaze), &caption, &format!("{file}-gaze"))
    }));
    let rows = TRAITS.iter().zip(traits).filter_map(|(each, figure)| {
        Some(vec![each.label.into(), each.unit.difference((*figure)?.map(each.shown))])
    });
    let gain = gain
        .map(|gain| vec!["Personal gain".into(), Unit { suffix: " bits", ..Unit::PLAIN }.difference(gain)]);
    let favoured =
        (!patches[0].is_empty()).then(|| figure(&patches_svg(patches), "", &format!("{file}-patches")));
    parts.push(columns(
        [table(&["Trait", "Against the others"], rows.chain(gain))].into_iter().chain(favoured),
    ));
    if let Some(recording) = recording {
        let setup = recording.setup.iter().map(|(label, line)| format!("{label}: {}.", text(line)));
        let warnings = recording.warnings.iter().map(|warning| format!("Warning: {}.", text(warning)));
        parts.push(note(&Vec::from_iter(setup.chain(warnings)).join(" ")));
    }
    parts.join("\n") + "</article>"
}

pub fn concerns(viewer: &Viewer) -> String {
    format!(r#"<span class="concern">{}</span>"#, text(viewer.concerns.join(" ")))
}

/// The picture is dimmed, so that the marks show on a white page. It is in it once, under an id that `index` makes the page's only one.
fn gaze_svg(index: usize, Gaze { size, picture, scanpaths, .. }: &Gaze) -> String {
    let [width, height] = size.sides();
    let scale = f64::min(GAZE_WIDTH / width, GAZE_HEIGHT / height);
    let mut parts = vec![format!(
        r#"<defs><image id="picture-{index}" width="{width}" height="{height}" preserveAspectRatio="none" href="{}"/></defs>"#,
        escape(picture)
    )];
    let labels = ["Real", "Predicted for this viewer", "Predicted for the average viewer"];
    for (column, (label, scanpath)) in labels.into_iter().zip(scanpaths).enumerate() {
        let left = column as f64 * (GAZE_WIDTH + GAP);
        let layers = [Layer { label: "", draws: vec![scanpath] }];
        let marks = Drawing { mark_scale: 1.6, ..Drawing::new((*size).into(), &layers) }.svg();
        parts.push(heading([left, HEADING - 7.0], label));
        parts.push(format!(
            r##"<g transform="translate({left} {HEADING}) scale({scale})"><rect width="{width}" height="{height}"/><use href="#picture-{index}" opacity="0.65"/>{marks}</g>"##
        ));
    }
    svg(3.0 * GAZE_WIDTH + 2.0 * GAP, HEADING + scale * height, "Real and predicted scanpaths", &parts)
}

fn patches_svg(patches: &[Vec<String>; 2]) -> String {
    let mut parts = Vec::new();
    let down = HEADING + PATCH + GAP;
    for (row, (label, urls)) in ["Favours", "Avoids"].into_iter().zip(patches).enumerate() {
        let top = row as f64 * down + HEADING;
        parts.push(heading([0.0, top - 7.0], label));
        parts.extend(urls.iter().enumerate().map(|(column, url)| {
            let (left, url) = (column as f64 * (PATCH + GAP), escape(url));
            format!(
                r##"<image x="{left}" y="{top}" width="{PATCH}" height="{PATCH}" href="{url}"/><rect x="{left}" y="{top}" width="{PATCH}" height="{PATCH}" fill="none" stroke="#9aa1ab" stroke-width="0.5"/>"##
            )
        }));
    }
    svg(
        Viewer::PATCHES as f64 * (PATCH + GAP),
        2.0 * down,
        "Patches that the viewer favours and avoids",
        &parts,
    )
}
