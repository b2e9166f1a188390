//! What a calibration found, for people to read.

use crate::Estimate;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Report {
    pub traits: Traits,
    /// The strongest evidence for the profile, in descending order.
    pub telling_fixations: Vec<TellingFixation>,
    /// The personal gain in bits per fixation, each picture scored by a profile made without it.
    /// `None` for a single picture, or for a webcam's recording.
    pub held_out_gain: Option<Estimate>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub from_webcam: bool,
    /// For a webcam's: the share of what sets a viewer apart that such a recording is expected to reveal.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub certainty: Option<f64>,
    /// It compares the viewer with this many others of their study, and not with the model's average viewer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub study_viewers: Option<usize>,
}

/// The viewer minus the average viewer on the same pictures, with intervals across pictures.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Traits {
    /// ln(fixation duration)
    pub dwell: Estimate,
    /// ln(saccade length)
    pub saccade_size: Estimate,
    /// −ln(mean distance from the centre)
    pub centre_pull: Estimate,
    /// The share of fixations that return to a place that the eye had left.
    pub revisiting: Estimate,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TellingFixation {
    /// The picture's name.
    pub name: String,
    /// Its place in the scanpath, from 1.
    pub number: usize,
    pub x: f64,
    pub y: f64,
    pub ms: f64,
    #[serde(flatten)]
    pub strength: Strength,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Strength {
    /// The log-likelihood ratio of its place and duration, under the profile and under whom it is compared with.
    Bits(f64),
    /// In profiles of version 2: SE-Net's attention. It mostly follows the fixation's number, and is not shown.
    Weight(f64),
}

impl Report {
    /// Whom the traits and the gain are against.
    pub fn reference(&self) -> String {
        match self.study_viewers {
            Some(count) => format!("the study's {count} other viewers"),
            None => "the average viewer on the same pictures".into(),
        }
    }

    /// Each fixation that is evidence for the profile, with a line about it.
    pub fn evidence(&self) -> impl Iterator<Item = (&TellingFixation, String)> {
        self.telling_fixations.iter().filter_map(|fixation @ TellingFixation { name, number, x, y, ms, strength }| {
            let Strength::Bits(bits) = strength else { return None };
            let odds = bits.exp2();
            Some((fixation, format!("{name}, fixation {number}: {ms:.0} ms at ({x:.0}, {y:.0}), {odds:.1} times as likely for this viewer")))
        })
    }

    /// A label and a sentence for each trait.
    pub fn describe_traits(&self) -> [(&'static str, String); 4] {
        let Traits { dwell, saccade_size, centre_pull, revisiting } = self.traits;
        let percent = |logarithm: f64| 100.0 * logarithm.exp_m1();
        [
            ("Dwell", describe(dwell, percent, "%", ["longer fixations", "shorter fixations"])),
            ("Saccade size", describe(saccade_size, percent, "%", ["longer saccades", "shorter saccades"])),
            (
                "Pull to the centre",
                describe(
                    centre_pull,
                    |bias| -percent(-bias),
                    "%",
                    ["nearer the centre", "further from the centre"],
                ),
            ),
            (
                "Revisiting",
                describe(
                    revisiting,
                    |share| 100.0 * share,
                    "",
                    ["more returns in 100 fixations", "fewer returns in 100 fixations"],
                ),
            ),
        ]
    }

    pub fn how_sure(&self) -> Option<String> {
        let percent = 100.0 * self.certainty?;
        Some(format!("A recording like this reveals about {percent:.0}% of what sets a viewer apart."))
    }

    /// Whether the profile predicts this viewer better than the `reference` does.
    pub fn verdict(&self) -> String {
        if self.from_webcam {
            return self.how_sure().map(|line| line + " ").unwrap_or_default()
                + "A webcam's recording cannot show whether personalising helped. The intervals allow for its errors.";
        }
        let Some(gain @ Estimate { mean, ci95: Some(ci95) }) = self.held_out_gain else {
            return "One picture cannot show whether personalising helps. Add more; about ten is usual."
                .into();
        };
        let figures = format!("{mean:+.2} ± {ci95:.2} bits per fixation on pictures left out in turn");
        match (mean > 0.0, gain.excludes_zero()) {
            (true, true) if self.study_viewers.is_some() => {
                format!("Personalising helped, beyond what the study's viewers share: {figures}.")
            }
            (true, true) => format!(
                "Personalising helped: {figures}. One viewer's recording cannot show how much of that is the person, and how much the laboratory."
            ),
            (true, false) => {
                format!("Personalising may have helped, but these pictures cannot show it: {figures}.")
            }
            (false, _) => {
                let average = if self.study_viewers.is_some() { "study's average" } else { "average viewer" };
                format!(
                    "Personalising did not help: {figures}. The {average} predicts this person as well or better."
                )
            }
        }
    }
}

/// `convert` turns a difference into what people read, and keeps its sign.
fn describe(estimate: Estimate, convert: impl Fn(f64) -> f64, unit: &str, [more, less]: [&str; 2]) -> String {
    let Estimate { mean, ci95 } = estimate;
    let (sign, words) = if mean < 0.0 { (-1.0, less) } else { (1.0, more) };
    // Adding zero turns −0 into 0.
    let [amount, low, high] =
        [0.0, -sign, sign].map(|side| (sign * convert(mean + side * ci95.unwrap_or(0.0))).round() + 0.0);
    let interval = match (ci95, estimate.excludes_zero()) {
        (None, _) => "one picture gives no interval".into(),
        (_, true) => format!("{low} to {high}"),
        (_, false) => format!("{low} to {high}: no clear difference"),
    };
    format!("{amount}{unit} {words} ({interval})")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn report(mean: f64, ci95: Option<f64>) -> Report {
        let all = Estimate { mean, ci95 };
        Report {
            traits: Traits { dwell: all, saccade_size: all, centre_pull: all, revisiting: all },
            telling_fixations: Vec::new(),
            held_out_gain: Some(all),
            from_webcam: false,
            certainty: None,
            study_viewers: None,
        }
    }

    #[test]
    fn traits_read_in_their_own_direction() {
        assert_eq!(
            report(-0.2, Some(0.1)).describe_traits().map(|(_, text)| text),
            [
                "18% shorter fixations (10 to 26)",
                "18% shorter saccades (10 to 26)",
                "22% further from the centre (11 to 35)",
                "20 fewer returns in 100 fixations (10 to 30)"
            ]
        );
        assert_eq!(
            report(0.05, Some(0.1)).describe_traits()[0].1,
            "5% longer fixations (-5 to 16: no clear difference)"
        );
    }

    #[test]
    fn the_verdict_claims_no_more_than_the_interval_shows() {
        for (mean, ci95, verdict) in [
            (0.2, Some(0.1), "Personalising helped"),
            (0.2, Some(0.3), "Personalising may have helped"),
            (-0.01, Some(0.3), "Personalising did not help"),
            (0.2, None, "One picture cannot show"),
        ] {
            assert!(report(mean, ci95).verdict().starts_with(verdict));
        }
    }
}
