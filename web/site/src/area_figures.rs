//! An area's figures, as a table.

use gazeprint_core::{Attention, Change, Interval, rounded};
use leptos::prelude::*;

const TITLES: [&str; 4] = ["Seen", "Time until seen", "Seen first", "Share of the time"];

pub fn figure_table(heading: &str, rows: Vec<AnyView>) -> AnyView {
    let titles =
        [heading].into_iter().chain(TITLES).map(|title| view! { <th scope="col">{title.to_owned()}</th> });
    view! { <table><thead><tr>{titles.collect_view()}</tr></thead><tbody>{rows}</tbody></table> }.into_any()
}

pub fn attention_row(
    label: &str,
    &Attention { seen, until_seen_ms, seen_first, dwell_share, .. }: &Attention,
) -> AnyView {
    row(label, [Some(seen), until_seen_ms, Some(seen_first), dwell_share], false)
}

/// Only a difference whose interval leaves out zero is in bold.
pub fn change_row(label: &str, Change { seen, until_seen_ms, seen_first, dwell_share }: Change) -> AnyView {
    row(label, [Some(seen), until_seen_ms, Some(seen_first), dwell_share], true)
}

fn row(label: &str, figures: [Option<Interval>; 4], is_change: bool) -> AnyView {
    let share = (100.0, 0, if is_change { "\u{a0}pt" } else { "%" });
    let cells = figures.into_iter().zip([share, (1e-3, 2, "\u{a0}s"), share, share]).filter_map(|(figure, (scale, places, unit))| {
        let figure = figure?;
        let [mean, low, high] = [figure.mean, figure.low, figure.high].map(|value| {
            let value = rounded(scale * value, places as i32);
            format!("{}{value:.places$}", if is_change && value > 0.0 { "+" } else { "" }).replace('-', "−")
        });
        let is_unclear = is_change && !figure.excludes_zero();
        Some(view! { <td><strong class:unclear=is_unclear>{mean + unit}</strong> " " <small>{format!("{low} to {high}")}</small></td> })
    });
    view! { <tr><th scope="row">{label.to_owned()}</th>{cells.collect_view()}</tr> }.into_any()
}
