//! The parts of a report. Arguments are markup, so users' text goes through `text` first.

use std::fmt::Display;

use gazeprint_core::draw::escape;
use gazeprint_core::{Interval, rounded};
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

const POLICY: &str = "default-src 'none'; img-src data:; style-src 'unsafe-inline'";

/// `bdi` keeps a name's writing direction from turning the words around it.
pub fn text(text: impl Display) -> String {
    format!("<bdi>{}</bdi>", escape(&text.to_string()))
}

pub fn document(title: &str, body: &[String]) -> String {
    format!(
        r#"<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>{title}</title>
<style>{}</style>
</head>
<body>
<main>
<h1>{title}</h1>
{}
</main>
</body>
</html>
"#,
        include_str!("report.css"),
        body.join("\n")
    )
}

pub fn section(heading: &str, parts: &[String]) -> String {
    format!("<section><h2>{heading}</h2>\n{}</section>", parts.join("\n"))
}

pub fn paragraph(words: &str) -> String {
    format!("<p>{words}</p>")
}

pub fn note(words: &str) -> String {
    format!(r#"<p class="note">{words}</p>"#)
}

/// Nothing, if there are no items.
pub fn list(items: impl IntoIterator<Item = String>) -> String {
    let items = String::from_iter(items.into_iter().map(|item| format!("<li>{item}</li>")));
    if items.is_empty() { items } else { format!("<ul>{items}</ul>") }
}

/// Each row's first cell heads it. Nothing, if there are no rows.
pub fn table(titles: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let row = |cells: Vec<String>| {
        let cells = cells.iter().enumerate().map(|(column, cell)| match column {
            0 => format!(r#"<th scope="row">{cell}</th>"#),
            _ => format!("<td>{cell}</td>"),
        });
        format!("<tr>{}</tr>\n", String::from_iter(cells))
    };
    let rows = String::from_iter(rows.into_iter().map(row));
    if rows.is_empty() {
        return rows;
    }
    let titles = String::from_iter(titles.iter().map(|title| format!(r#"<th scope="col">{title}</th>"#)));
    format!(
        r#"<div class="table"><table><thead><tr>{titles}</tr></thead><tbody>{rows}</tbody></table></div>"#
    )
}

/// With a link that saves it as `file`.svg.
pub fn figure(svg: &str, caption: &str, file: &str) -> String {
    // Most of it is pictures in base64 already, which a second round would enlarge by a third.
    const RESERVED: &AsciiSet = &CONTROLS.add(b'%').add(b'#').add(b'"').add(b'&').add(b'<').add(b'>');
    let (url, file) = (format!("data:image/svg+xml,{}", utf8_percent_encode(svg, RESERVED)), escape(file));
    format!(
        r#"<figure>{svg}<figcaption>{caption} <a class="save" download="{file}.svg" href="{url}">Save as SVG</a></figcaption></figure>"#
    )
}

/// Side by side, where there is room.
pub fn columns(parts: impl IntoIterator<Item = String>) -> String {
    format!(r#"<div class="columns">{}</div>"#, String::from_iter(parts))
}

/// How a quantity is written.
#[derive(Clone, Copy)]
pub struct Unit {
    pub scale: f64,
    pub places: usize,
    pub suffix: &'static str,
}

impl Unit {
    pub const PLAIN: Self = Self { scale: 1.0, places: 2, suffix: "" };
    pub const PERCENT: Self = Self { scale: 100.0, places: 0, suffix: "%" };

    pub fn number(self, value: f64) -> String {
        self.digits(value, false) + self.suffix
    }

    pub fn interval(self, figure: impl Into<Option<Interval>>) -> String {
        figure.into().map_or("–".into(), |figure| self.with_ends(figure, false))
    }

    /// With signs, and in bold if the interval leaves out zero.
    pub fn difference(self, figure: impl Into<Option<Interval>>) -> String {
        figure.into().map_or("–".into(), |figure| match figure.excludes_zero() {
            true => format!("<strong>{}</strong>", self.with_ends(figure, true)),
            false => self.with_ends(figure, true),
        })
    }

    fn with_ends(self, Interval { mean, low, high }: Interval, is_signed: bool) -> String {
        let [mean, low, high] = [mean, low, high].map(|value| self.digits(value, is_signed));
        format!("{mean}{} <small>({low} to {high})</small>", self.suffix)
    }

    pub fn digits(self, value: f64, is_signed: bool) -> String {
        let value = rounded(self.scale * value, self.places as i32);
        let sign = if is_signed && value > 0.0 { "+" } else { "" };
        format!("{sign}{value:.0$}", self.places).replace('-', "−")
    }
}
