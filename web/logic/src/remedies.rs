//! Remedies in the words of the site's controls and of the package's options. Each gives `None` for a
//! remedy that it has no way to apply.

use gazeprint_core::Remedy;
use gazeprint_import::{Choice, Role};

// The labels of the site's controls.
pub const CORRECTIONS: &str = "Correct how it is read";
pub const STIMULUS: &str = "Every picture";
pub const SCREEN: &str = "Screen";
pub const FIT: &str = "Picture on it";
pub const UNITS: &str = "Places in";
pub const ORIGIN: &str = "Counted from";
pub const TIME_UNIT: &str = "Times in";
pub const DURATION_UNIT: &str = "Durations in";
pub const EYE: &str = "Eye";
pub const ONSET_MESSAGE: &str = "Message at onset";
pub const OFFSET_MESSAGE: &str = "Message at offset";
pub const FILES: &str = "Choose gaze and pictures";
pub const SUBJECT: &str = "Whose scanpaths";
pub const SECONDS: &str = "Each was shown for";
pub const STARTING_FIXATION: &str = "The first fixation began before the picture appeared";
pub const TRUST_TRACKER: &str = "The places are right as they stand";
pub const OWN_MODEL: &str = "Your own model";
pub const BUILT_IN: &str = "Built in";
pub const JITTER: &str = "Jitter in pixels";
pub const WEBCAM: &str = "From a webcam";
/// The first of `COLUMNS`, which most tables have.
pub const USUAL_COLUMNS: usize = 9;
pub const COLUMNS: [(Role, &str); Role::ALL.len()] = [
    (Role::Name, "Picture"),
    (Role::Subject, "Viewer"),
    (Role::Trial, "Trial"),
    (Role::X, "Across"),
    (Role::Y, "Down"),
    (Role::Duration, "Duration"),
    (Role::Time, "Time"),
    (Role::Onset, "Start"),
    (Role::End, "End"),
    (Role::Event, "Kind of event"),
    (Role::Id, "Number of the fixation"),
    (Role::Eye, "Which eye"),
    (Role::Valid, "Validity"),
    (Role::Confidence, "Confidence"),
    (Role::Blink, "Blink"),
    (Role::Seconds, "Viewing time"),
    (Role::Message, "Message"),
    (Role::Shown, "Picture shown at"),
    (Role::Hidden, "Picture hidden at"),
    (Role::TrialStart, "Trial began at"),
    (Role::Section, "Part of the trial"),
    (Role::Task, "Task"),
    (Role::TargetImage, "Target's picture"),
    (Role::Split, "Split"),
    (Role::Webcam, "Webcam's quality"),
    (Role::Left, "Picture's left"),
    (Role::Top, "Picture's top"),
    (Role::Width, "Picture's width"),
    (Role::Height, "Picture's height"),
    (Role::Screen, "Screen's size"),
    (Role::ScreenWidth, "Screen's width"),
    (Role::ScreenHeight, "Screen's height"),
    (Role::Scroll, "Scrolled by"),
];

/// For a control under `CORRECTIONS`.
pub fn correction(remedy: &Remedy) -> Option<String> {
    let column = |word: &str| Some(COLUMNS.iter().find(|(role, _)| role.word() == word)?.1);
    let label = match remedy {
        Remedy::Column(role) => return Some(format!("choose the column for “{}”", column(role)?)),
        Remedy::NoColumn(role) => return Some(format!("choose “None” for “{}”", column(role)?)),
        Remedy::ScreenAndFit => return Some(format!("set “{SCREEN}” and “{FIT}”")),
        Remedy::ShownOn(screen, fit) => {
            return Some(format!("set “{SCREEN}” to {screen} and “{FIT}” to {fit}"));
        }
        Remedy::BottomLeft => return Some(format!("set “{ORIGIN}” to bottom-left")),
        Remedy::TrustTracker => return Some(format!("tick “{TRUST_TRACKER}” if they are")),
        Remedy::Stimulus => STIMULUS,
        Remedy::Screen => SCREEN,
        Remedy::Fit => FIT,
        Remedy::Units => UNITS,
        Remedy::Origin => ORIGIN,
        Remedy::TimeUnit => TIME_UNIT,
        Remedy::DurationUnit => DURATION_UNIT,
        Remedy::OnsetMessage => ONSET_MESSAGE,
        Remedy::WebcamQuality => WEBCAM,
        Remedy::Omit(setting) => {
            let label = match &setting[..] {
                "screen" => SCREEN,
                "fit" => FIT,
                "time-unit" => TIME_UNIT,
                "duration-unit" => DURATION_UNIT,
                "eye" => EYE,
                "jitter" => JITTER,
                "onset-message" => ONSET_MESSAGE,
                "offset-message" => OFFSET_MESSAGE,
                other => column(other.strip_prefix("column ")?)?,
            };
            return Some(format!("reset “{label}”"));
        }
        _ => return None,
    };
    Some(format!("set “{label}”"))
}

pub fn site(remedy: &Remedy) -> Option<String> {
    Some(match remedy {
        Remedy::Pictures => format!("add it with “{FILES}”"),
        Remedy::Targets => format!("add the targets' pictures with “{FILES}”"),
        Remedy::Subject => format!("set “{SUBJECT}”"),
        Remedy::Seconds => format!("set “{SECONDS}”"),
        Remedy::Model => format!("load the right model under “{OWN_MODEL}”"),
        Remedy::NoModel => format!("choose “{BUILT_IN}” under “{OWN_MODEL}”"),
        _ => return correction(remedy),
    })
}

pub fn site_prediction(remedy: &Remedy) -> Option<String> {
    match remedy {
        Remedy::Targets => Some("choose a target under “Search”".into()),
        Remedy::Model | Remedy::NoModel => site(remedy),
        _ => None,
    }
}

pub fn package(remedy: &Remedy) -> Option<String> {
    let instruction = match remedy {
        Remedy::Pictures => "add it to `pictures`",
        Remedy::Targets => "give the targets' pictures as `targets`",
        Remedy::Subject => "choose one with `subject`",
        Remedy::Seconds => "give the viewing time as `seconds`",
        Remedy::TrustTracker => "give `trustTracker: true` if the places are right as they stand",
        Remedy::WebcamQuality => "give a webcam's quality as `webcam`",
        Remedy::Model => "give `load` the right `model`",
        Remedy::NoModel => "give `load` no `model`",
        _ => return None,
    };
    Some(instruction.into())
}

pub fn package_prediction(remedy: &Remedy) -> Option<String> {
    if *remedy == Remedy::Targets { Some("give a picture as `target`".into()) } else { package(remedy) }
}

#[cfg(test)]
mod tests {
    use gazeprint_core::Problem;
    use gazeprint_import::{Options, Placement, Source, read};

    use super::*;

    #[test]
    fn an_unreadable_table_names_the_sites_controls_and_no_flag() {
        let message = |table: &str, instruction: fn(&Remedy) -> Option<String>| {
            let study = read(&[Source::from_bytes("a.csv", table.as_bytes())], &Options::default());
            let error = study.and_then(|study| study.place(Placement::default(), None)).unwrap_err();
            Problem::of(&error).message(instruction)
        };
        let table = "Bild;GX;GY;Dauer\n1.png;30;24;200\n";
        let on_the_site = message(table, site);
        assert!(on_the_site.contains("choose the column for “Across”"), "{on_the_site}");
        assert!(!on_the_site.contains("--") && !message(table, package).contains("Across"));
    }

    #[test]
    fn every_column_that_a_flag_can_name_has_a_control() {
        assert!(Role::ALL.iter().all(|(_, word)| correction(&Remedy::Column(word.to_string())).is_some()));
    }

    #[test]
    fn each_front_words_only_what_it_can_do() {
        let problem = Problem::new("no", [Remedy::Backbone, Remedy::Targets, Remedy::Fit, Remedy::Output]);
        assert_eq!(
            problem.message(site),
            "no; add the targets' pictures with “Choose gaze and pictures”, or set “Picture on it”"
        );
        assert_eq!(problem.message(site_prediction), "no; choose a target under “Search”");
        assert_eq!(problem.message(package), "no; give the targets' pictures as `targets`");
        assert_eq!(problem.message(package_prediction), "no; give a picture as `target`");
    }
}
