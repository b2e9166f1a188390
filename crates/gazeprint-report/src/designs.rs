//! A report on the attention that areas get in one or more designs.

use gazeprint_core::draw::{Drawing, Map};
use gazeprint_core::{Area, AreaChange, AreaResult, Attention, Scale, Size, Subject, counted};

use crate::charts;
use crate::html::{Unit, columns, document, figure, list, note, paragraph, section, table, text};

const SECONDS: Unit = Unit { scale: 1e-3, places: 2, suffix: " s" };
const POINTS: Unit = Unit { scale: 100.0, places: 1, suffix: " points" };
const SHARE: Unit = Unit { places: 1, ..Unit::PERCENT };
const FIGURES: [&str; 4] = ["Seen", "Time until seen", "Seen first", "Share of the time"];
/// The table has the rest.
const MOST_CHARTS: usize = 12;

pub struct Design {
    /// As the results have it.
    pub name: String,
    pub size: Size,
    /// The URL of the picture, under the first viewer's heatmap.
    pub picture: String,
    pub scale: Scale,
}

pub struct Designs<'a> {
    /// The first is the one that the others are compared with.
    pub designs: &'a [Design],
    pub results: &'a [AreaResult],
    /// Each subject of the results, with what people call them. The first is drawn.
    pub viewers: Vec<(Subject, String)>,
    pub model: &'a str,
    /// What is searched for.
    pub target: Option<&'a str>,
}

impl Designs<'_> {
    pub fn html(&self) -> String {
        let task =
            self.target.map_or("looking freely".into(), |target| format!("searching for {}", text(target)));
        let lead = self.viewers.first().map(|(_, label)| label).zip(self.results.first());
        let about = lead.map(|(label, first)| format!("{}, {task} for {} s.", text(label), first.seconds));
        let pictures = self.designs.iter().enumerate().map(|(index, design)| self.picture(index, design));
        let mut body = vec![
            note(&format!(
                "{}. {} Predicted by Gazeprint's model {}, and not measured on people.",
                counted(self.designs.len(), "picture"),
                about.unwrap_or_default(),
                text(self.model)
            )),
            self.findings(),
            columns(pictures),
        ];
        for (index, (subject, label)) in self.viewers.iter().enumerate() {
            let own =
                Vec::from_iter(self.results.iter().filter(|result| result.subject == *subject).cloned());
            let charts = if index == 0 { curves(&own) } else { String::new() };
            body.push(section(&text(label), &[figures(&own), changes(&own), charts]));
        }
        body.push(method());
        document("Predicted attention", &body)
    }

    fn lead(&self) -> impl Iterator<Item = &AreaResult> {
        self.results
            .iter()
            .filter(|result| self.viewers.first().is_some_and(|(lead, _)| result.subject == *lead))
    }

    fn findings(&self) -> String {
        let lead = Vec::from_iter(self.lead().cloned());
        let changes = AreaResult::changes(&lead).into_iter().take(MOST_CHARTS);
        list(changes.map(|AreaChange { result, baseline, change }| {
            let [own, other] = [result, baseline].map(|each| {
                format!("{} in {}", Unit::PERCENT.number(each.attention.seen.mean), text(&each.image))
            });
            let verdict = match change.seen.excludes_zero() {
                true => Unit { places: 0, ..POINTS }.difference(change.seen),
                false => "no clear difference".into(),
            };
            format!("{} is seen by {own} and by {other}: {verdict}.", text(&result.area.name))
        }))
    }

    fn picture(&self, index: usize, Design { name, size, picture, scale }: &Design) -> String {
        let areas: Vec<Area> =
            self.lead().filter(|result| result.image == *name).map(|result| result.area.clone()).collect();
        let map = Map { url: None, scale: *scale, caption: "Where the time goes" };
        let drawing = Drawing {
            picture: Some(picture),
            map: Some(map),
            areas: &areas,
            mark_scale: 1.3,
            ..Drawing::new((*size).into(), &[])
        };
        figure(&drawing.svg(), &text(name), &format!("design-{}", index + 1))
    }
}

/// Each area's results together, in the order in which the areas first come.
fn by_area(results: &[AreaResult]) -> Vec<Vec<&AreaResult>> {
    let mut places = std::collections::HashMap::new();
    let mut groups = Vec::new();
    for result in results {
        let place = *places.entry(&result.area.name).or_insert(groups.len());
        groups.resize(groups.len().max(place + 1), Vec::new());
        groups[place].push(result);
    }
    groups
}

fn figures(results: &[AreaResult]) -> String {
    let rows = by_area(results).into_iter().flatten().map(|AreaResult { image, area, attention, .. }| {
        let Attention { seen, until_seen_ms, seen_first, dwell_share, .. } = *attention;
        vec![
            text(&area.name),
            text(image),
            Unit::PERCENT.interval(seen),
            SECONDS.interval(until_seen_ms),
            Unit::PERCENT.interval(seen_first),
            SHARE.interval(dwell_share),
        ]
    });
    table(&[&["Area", "Picture"], &FIGURES[..]].concat(), rows)
}

fn changes(results: &[AreaResult]) -> String {
    let changes = AreaResult::changes(results);
    let Some(first) = changes.first() else { return String::new() };
    let heading = format!("<h3>Differences from {}</h3>", text(&first.baseline.image));
    let whole = Unit { places: 0, ..POINTS };
    let rows = changes.iter().map(|AreaChange { result, change, .. }| {
        vec![
            text(&result.area.name),
            text(&result.image),
            whole.difference(change.seen),
            SECONDS.difference(change.until_seen_ms),
            whole.difference(change.seen_first),
            POINTS.difference(change.dwell_share),
        ]
    });
    heading + &table(&[&["Area", "Picture"], &FIGURES[..]].concat(), rows)
}

fn curves(results: &[AreaResult]) -> String {
    let charts = by_area(results).into_iter().take(MOST_CHARTS).enumerate().map(|(index, namesakes)| {
        let curves =
            Vec::from_iter(namesakes.iter().map(|each| (&each.image[..], &each.attention.seen_by[..])));
        let chart = charts::over_time(&namesakes[0].area.name, &curves);
        figure(&chart, "The share who have seen it.", &format!("seen-{}", index + 1))
    });
    "<h3>Over time</h3>".to_owned() + &columns(charts)
}

fn method() -> String {
    let terms = [
        "<b>Seen</b> is the share of viewings with a fixation in the area.",
        "<b>Time until seen</b> is the mean time to that fixation. A viewing that has none counts its whole length.",
        "<b>Seen first</b> is the chance that the area is seen before any other that is marked on the same screenful.",
        "<b>Share of the time</b> is the area's share of the time in fixations.",
    ];
    let caveat = format!(
        "Each figure comes from {} predicted viewings. Its 95% interval covers the chance in those, and not the model's own \
         error, which is larger. A difference in bold has an interval that leaves out zero. The model knows nothing of \
         what words mean, of a visitor's goal or of scrolling: confirm a choice that matters with people.",
        Area::DRAWS
    );
    section("How to read this", &[list(terms.map(Into::into)), paragraph(&caveat)])
}
