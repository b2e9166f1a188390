//! A study's report.

use std::collections::BTreeSet;

use gazeprint_core::counted;

use super::{Findings, Identification, Recording, Reliability, TRAITS, Verdict, Viewer, panel};
use crate::charts;
use crate::html::{Unit, columns, document, figure, list, note, paragraph, section, table, text};

const BITS: Unit = Unit { suffix: " bits", ..Unit::PLAIN };
/// The labels of `Recording::setup`.
const SETUP: [&str; 4] = ["Viewing time", "First fixation", "Last fixation", "Tracker"];
const PRIVACY: &str = "<strong>Gaze can identify people.</strong> Treat the recordings, the profiles and this report as personal \
    data, even without names. These traits describe how someone looked at these pictures, through this tracker. They measure \
    neither health nor ability.";

impl Findings {
    pub fn html(&self) -> String {
        let fixations = self.recordings().map(|recording| recording.fixations).sum();
        let about = format!(
            "{}, {} and {}, read by {}. Intervals are 95% ones.",
            counted(self.viewers.len(), "viewer"),
            counted(self.pictures, "picture"),
            counted(fixations, "fixation"),
            self.model
                .as_ref()
                .map_or("Gazeprint".into(), |model| format!("Gazeprint's model {}", text(model)))
        );
        let panels =
            Vec::from_iter(self.viewers.iter().enumerate().map(|(index, viewer)| panel::of(index, viewer)));
        let body = [
            note(&about),
            list(self.headlines().iter().map(text)),
            self.recordings_section(),
            self.traits_section(),
            self.reliability_section(),
            self.identification_section(),
            section("Viewers", &[self.about_panels(), panels.join("\n")]),
        ];
        document("Study report", &body)
    }

    /// The main findings, as plain sentences.
    pub fn headlines(&self) -> Vec<String> {
        let doubtful = self.viewers.iter().filter(|viewer| !viewer.concerns.is_empty()).count();
        let mut lines = vec![match doubtful {
            0 => "No recording that was read needs a look.".into(),
            1 => format!("1 recording of {} needs a look.", self.viewers.len()),
            _ => format!("{doubtful} recordings of {} need a look.", self.viewers.len()),
        }];
        lines.extend(
            (!self.left_out.is_empty())
                .then(|| format!("Files or pictures left out: {}.", self.left_out.len())),
        );
        let measured = Vec::from_iter(self.reliabilities.iter().flatten());
        if !measured.is_empty() {
            let good = |at: fn(Reliability) -> Reliability| {
                measured.iter().filter(|each| at(***each).verdict() == Verdict::Good).count()
            };
            let at_ten = good(Reliability::at_ten_pictures);
            lines.push(format!(
                "{} of {} traits are reliable enough here to compare people by. Ten pictures are too few for {}.",
                good(|here| here),
                measured.len(),
                match measured.len() - at_ten {
                    0 => "none".into(),
                    short if at_ten == 0 => format!("all {short}"),
                    short => format!("{short} of them"),
                }
            ));
        }
        if let Some(Identification { viewers, accuracy, .. }) = &self.identification
            && let Some(&(pictures, right)) = accuracy.last()
        {
            lines.push(format!(
                "Gaze on {} gives the right viewer {} of the time, where chance gives {}.",
                counted(pictures, "new picture"),
                Unit::PERCENT.number(right.mean),
                chance(*viewers)
            ));
        }
        lines
    }

    fn recordings(&self) -> impl Iterator<Item = &Recording> {
        self.viewers.iter().filter_map(|viewer| viewer.recording.as_ref())
    }

    fn recordings_section(&self) -> String {
        let viewers = self.by_concern();
        let link = |index: usize, viewer: &Viewer| {
            format!(r##"<a href="#viewer-{index}">{}</a>"##, text(&viewer.subject))
        };
        let doubtful = viewers.iter().filter(|(_, viewer)| !viewer.concerns.is_empty());
        let concerns = doubtful.map(|&(index, viewer)| vec![link(index, viewer), panel::concerns(viewer)]);
        let (shared, differing): (Vec<_>, Vec<_>) = SETUP.into_iter().partition(|label| {
            BTreeSet::from_iter(self.recordings().map(|recording| line(recording, label))).len() < 2
        });
        let shared = shared.into_iter().filter_map(|label| {
            Some(format!("{label}, for all: {}", text(line(self.recordings().next()?, label)?)))
        });
        let rows = viewers.iter().filter_map(|&(index, viewer)| {
            let recording = viewer.recording.as_ref()?;
            let mut row =
                vec![link(index, viewer), recording.pictures.to_string(), recording.fixations.to_string()];
            row.push(Unit::PERCENT.number(recording.in_fixations));
            row.push(Unit { places: 1, ..Unit::PERCENT }.number(recording.off_picture));
            row.extend(differing.iter().map(|label| line(recording, label).map_or("–".into(), text)));
            Some(row)
        });
        let titles =
            [&["Viewer", "Pictures", "Fixations", "Time in fixations", "Off the picture"], &differing[..]]
                .concat();
        let left_out =
            self.left_out.iter().map(|why| format!(r#"<span class="concern">{}</span>"#, text(why)));
        let read = Vec::from_iter(self.read.iter().map(|(label, line)| format!("{label}: {}.", text(line))));
        section(
            "Recordings",
            &[
                list(left_out),
                table(&["Viewer", "Needs a look"], concerns),
                list(shared),
                table(&titles, rows),
                note(&read.join(" ")),
            ],
        )
    }

    fn traits_section(&self) -> String {
        let charts = Vec::from_iter(TRAITS.iter().enumerate().filter_map(|(index, each)| {
            let measured = self.viewers.iter().filter_map(|viewer| {
                Some((viewer.subject.to_string(), viewer.traits[index]?.map(each.shown)))
            });
            let measured = Some(Vec::from_iter(measured)).filter(|measured| !measured.is_empty())?;
            Some(figure(&charts::ranked(each.label, each.unit, measured), each.meaning, each.name))
        }));
        if charts.is_empty() {
            let why = "No trait could be compared. That takes three viewers with two pictures each, and a history-aware model.";
            return section("Traits", &[paragraph(why)]);
        }
        let about = "Each viewer is held against the study's other viewers on the same pictures, so zero is their mean. An \
            interval shows how much the figure could change with other pictures like these. A filled dot means that it leaves \
            out zero, as one in twenty does by chance.";
        section("Traits", &[paragraph(about), columns(charts)])
    }

    fn reliability_section(&self) -> String {
        let labels = TRAITS.iter().map(|each| each.label).chain(["What draws them"]);
        let rows = Vec::from_iter(
            labels.zip(self.reliabilities.iter().chain([&self.preferences])).filter_map(|(label, found)| {
                let found = (*found)?;
                let needed =
                    found.pictures_needed().map_or("Cannot be told".into(), |count| count.to_string());
                let verdict = match found.verdict() {
                    Verdict::Good => "Good",
                    Verdict::Fair => "Fair: for comparing groups",
                    Verdict::Unknown => r#"<span class="concern">Too few viewers to tell</span>"#,
                    Verdict::Poor => r#"<span class="concern">Poor</span>"#,
                };
                Some(vec![
                    label.into(),
                    Unit::PLAIN.interval(found.value),
                    verdict.into(),
                    Unit::PLAIN.number(found.at_ten_pictures().value.mean),
                    needed,
                ])
            }),
        );
        if rows.is_empty() {
            return section("Reliability", &[paragraph("It takes three viewers with four pictures each.")]);
        }
        let about = "How well each trait would correlate with itself, if these viewers looked at as many other pictures. It is the \
            split-half correlation over many random halves, stepped up by Spearman and Brown's formula. Few viewers give a wide \
            interval. Ten pictures are enough for a profile that predicts, and too few to measure most traits.";
        let caveat = "Within one sitting, a tracker's errors and the day's mood count as the viewer. Expect a lower reliability \
            from one day to another.";
        let titles =
            ["Trait", "Split-half reliability", "Verdict", "With ten pictures", "Pictures needed for 0.8"];
        section("Reliability", &[paragraph(about), table(&titles, rows), note(caveat)])
    }

    fn identification_section(&self) -> String {
        let mut parts = Vec::new();
        match &self.identification {
            Some(Identification { viewers, known, accuracy }) => {
                parts.push(paragraph(&format!(
                    "Each of {viewers} viewers gets a profile from half of their pictures, usually {known}. Gaze on the others then \
                     goes to the profile under which it is likeliest. A tracker's errors in one sitting help in this too."
                )));
                let rows = accuracy.iter().map(|&(pictures, right)| {
                    vec![counted(pictures, "picture"), Unit::PERCENT.interval(right), chance(*viewers)]
                });
                parts.push(table(&["Gaze on", "Right viewer", "Chance"], rows));
            }
            None => parts.push(paragraph(
                "It takes three viewers with two pictures each, recorded by an eye tracker.",
            )),
        }
        parts.extend(self.gains.map(|[own, other]| {
            paragraph(&format!(
                "On pictures that were left out, a viewer's own profile changes the likelihood of each fixation by {}, and \
                 another viewer's by {}. The study's average viewer is at 0.",
                BITS.difference(own),
                BITS.difference(other)
            ))
        }));
        parts.push(paragraph(PRIVACY));
        section("Telling viewers apart", &parts)
    }

    fn about_panels(&self) -> String {
        let patches = match self.preferences {
            _ if self.viewers.iter().all(|viewer| viewer.patches[0].is_empty()) => "",
            Some(found) if matches!(found.verdict(), Verdict::Good | Verdict::Fair) => {
                " The patches are what the profile expects this viewer to look at more, and less, than the others do."
            }
            _ => {
                " The patches are what the profile expects this viewer to look at more, and less, than the others do. \
                 <span class=\"concern\">With this few pictures, much of that is chance.</span>"
            }
        };
        paragraph(&format!(
            "Numbers give a scanpath's order, and a larger ring is a longer fixation. A prediction is the most typical of many \
             draws, and nobody looks the same way twice.{patches}"
        ))
    }
}

fn line<'a>(recording: &'a Recording, label: &str) -> Option<&'a str> {
    recording.setup.iter().find(|(own, _)| *own == label).map(|(_, line)| &line[..])
}

fn chance(viewers: usize) -> String {
    Unit { places: usize::from(viewers > 20), ..Unit::PERCENT }.number(1.0 / viewers as f64)
}
