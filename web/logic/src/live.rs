//! The Live view's sources, and its forecasts and tally in plain words.

use gazeprint_core::live::{Forecast, Standing, Step, Tally, Verdict};
use gazeprint_core::{Fixation, Profile, Viewport};

use gazeprint_core::counted;

/// Learning from one more picture takes longer the more there are.
pub const MOST_PICTURES: usize = 100;
const LOOKALIKE: &str = " The profile of someone who looks much the same way could win too.";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LiveSource {
    Recording,
    Clicks,
    Webcam,
}

impl LiveSource {
    pub const ALL: [Self; 3] = [Self::Recording, Self::Clicks, Self::Webcam];

    /// Its name for tests, and its label.
    pub fn names(self) -> [&'static str; 2] {
        [["recording", "A recording"], ["clicks", "Your clicks"], ["webcam", "Your webcam"]][self as usize]
    }
}

/// A verdict, and the figures behind it.
pub struct Finding {
    pub verdict: Verdict,
    pub heading: String,
    pub detail: String,
}

/// Against chance, and against the average viewer.
pub fn findings(tally: &Tally) -> [Finding; 2] {
    let share = 100.0 * tally.hits() as f64 / tally.fixations().max(1) as f64;
    let hits = format!(
        "{share:.0}% of {} landed in the likeliest {:.0}% of the picture. The forecasts made each",
        counted(tally.fixations(), "fixation"),
        100.0 * Step::HIT_SHARE
    );
    [
        (tally.against_chance(), "chance", &hits[..], ""),
        (tally.against_average(), "the average viewer", "The profile made each fixation", LOOKALIKE),
    ]
    .map(|(Standing { mean, interval, verdict }, rival, lead, caveat)| {
        let caveat = if verdict == Verdict::Better { caveat } else { "" };
        let heading = match verdict {
            Verdict::Better => format!("Better than {rival}"),
            Verdict::Worse => format!("Worse than {rival}"),
            Verdict::Undecided => format!("Against {rival}: cannot tell yet"),
        };
        let range = interval
            .map_or("It takes five pictures to say how sure that is.".into(), |[low, high]| {
                format!("In the long run it could be {} to {} times.", times(low), times(high))
            });
        let detail = match tally.scores.is_empty() {
            true => "No picture is finished yet.".into(),
            false => format!("{lead} {} times as likely as {rival} does. {range}{caveat}", times(mean)),
        };
        Finding { verdict, heading, detail }
    })
}

pub fn forecast_in_words(Forecast { peaks, duration_ms, stop, .. }: &Forecast) -> String {
    let place = peaks
        .first()
        .map(|peak| format!("{:.0}% near ({:.0}, {:.0}), ", 100.0 * peak.probability, peak.x, peak.y));
    format!(
        "Next fixation: {}for about {duration_ms} ms. The chance that the viewing ends here is {:.0}%.",
        place.unwrap_or_default(),
        100.0 * stop
    )
}

pub fn outcome_in_words(step: &Step) -> String {
    let verdict = if step.is_hit() { "A hit: it landed inside" } else { "A miss: it landed outside" };
    format!(
        "{verdict} the likeliest {:.0}%, at a place {} times as likely as chance.",
        100.0 * Step::HIT_SHARE,
        times(step.bits())
    )
}

/// What is known of a recording before any of it is learnt: its model and its set-up.
pub fn unlearnt(profile: &Profile) -> Profile {
    let mut blank = profile.without_support();
    blank.tilt.fill(0.0);
    blank
}

/// Where an arrow key takes the cursor. `None` for another key.
pub fn moved_by_key([x, y]: [f64; 2], key: &str, Viewport { top, size }: Viewport) -> Option<[f64; 2]> {
    let step = size.diagonal() / 40.0;
    let [across, down] = match key {
        "ArrowLeft" => [-step, 0.0],
        "ArrowRight" => [step, 0.0],
        "ArrowUp" => [0.0, -step],
        "ArrowDown" => [0.0, step],
        _ => return None,
    };
    let ([width, height], top) = (size.sides(), f64::from(top));
    Some([(x + across).clamp(0.0, width), (y + down).clamp(top, top + height)])
}

/// The first is numbered, and so is whole. The others branch off from the last of `laid`.
pub fn continued(laid: &[Fixation], continuations: &[Vec<Fixation>]) -> Vec<Vec<Fixation>> {
    let Some((first, others)) = continuations.split_first() else { return vec![laid.into()] };
    let branches = others.iter().map(|rest| [&laid[laid.len().saturating_sub(1)..], rest].concat());
    [[laid, first].concat()].into_iter().chain(branches).collect()
}

fn times(bits: f64) -> String {
    let ratio = bits.exp2();
    let digits = usize::from(ratio < 10.0) + usize::from(ratio < 2.0);
    format!("{ratio:.digits$}")
}

#[cfg(test)]
mod tests {
    use gazeprint_core::Size;
    use gazeprint_core::live::Score;

    use super::*;

    fn tally(count: usize) -> Tally {
        let score = |index: usize| {
            let mut score = Score::default();
            (score.fixations, score.hits) = (10, 7);
            (score.location, score.gain) = (30.0 + (index % 2) as f64, 8.0 * (index % 2) as f64 - 2.0);
            score
        };
        Tally { scores: (0..count).map(score).collect() }
    }

    #[test]
    fn the_tally_says_when_it_cannot_tell() {
        let headings = |count| findings(&tally(count)).map(|finding| finding.heading);
        assert_eq!(
            headings(4),
            ["Against chance: cannot tell yet", "Against the average viewer: cannot tell yet"]
        );
        assert_eq!(headings(10), ["Better than chance", "Against the average viewer: cannot tell yet"]);
        assert_eq!(headings(100)[1], "Better than the average viewer");
        assert_eq!(findings(&tally(100)).map(|finding| finding.detail.ends_with(LOOKALIKE)), [false, true]);
        let [chance, average] = findings(&tally(10)).map(|finding| finding.detail);
        assert!(chance.starts_with("70% of 100 fixations") && chance.contains("8.3 times"), "{chance}");
        assert!(average.contains("1.15 times") && average.ends_with("0.80 to 1.64 times."), "{average}");
    }

    #[test]
    fn keys_stay_on_the_screenful() {
        let screen = Viewport { top: 600, size: Size::new(800, 600) };
        let moved = ["ArrowUp", "ArrowRight", "a"].map(|key| moved_by_key([10.0, 610.0], key, screen));
        assert_eq!(moved, [Some([10.0, 600.0]), Some([35.0, 610.0]), None]);
    }
}
