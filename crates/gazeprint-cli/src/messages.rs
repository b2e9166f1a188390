//! Progress, warnings and errors on standard error, with remedies worded as flags.

use gazeprint::native::Notice;
use gazeprint_core::{Problem, Profile, Remedy};

/// `eprintln!`, which goes on when nobody reads standard error.
macro_rules! say {
    ($($words:tt)*) => {{
        use std::io::Write;
        let _ = writeln!(std::io::stderr(), $($words)*);
    }};
}
pub(crate) use say;

pub fn warn(problem: impl Into<Problem>) {
    say!("warning: {}", problem.into().message(flag));
}

pub fn worded(error: &anyhow::Error) -> String {
    Problem::of(error).message(flag)
}

pub fn tell(notice: Notice) {
    match notice {
        Notice::Read(_, study) if study.is_plain_json() => {}
        Notice::Read(path, study) => {
            say!("Read {}", path.display());
            let notes = study.notes().iter().map(|note| ("Note", note.message(flag)));
            for (label, line) in study.summary().into_iter().chain(notes) {
                // A name in a file must not steer a terminal.
                say!("  {label:11}{}", line.replace(char::is_control, " "));
            }
        }
        Notice::Status(status) => say!("{status}"),
        Notice::Warning(problem) => warn(problem.clone()),
    }
}

pub fn tell_calibrated(profile: &Profile) {
    let Profile { subject, support, model, .. } = profile;
    say!("Calibrated viewer {subject} on {} scanpaths with {}", support.len(), model.name);
    tell_setup(&profile.setup_summary());
}

pub fn tell_setup(summary: &[(&str, String)]) {
    summary.iter().for_each(|(label, line)| say!("  {label:20}{line}"));
}

fn flag(remedy: &Remedy) -> Option<String> {
    const FITS: &str = "--fit centre, contain, cover, stretch, top-left or LEFT,TOP,WIDTH,HEIGHT";
    let words = match remedy {
        Remedy::Column(role) => &format!("name the column with --column {role}=TITLE"),
        Remedy::NoColumn(role) => &format!("say that there is no such column with `--column {role}=`"),
        Remedy::Stimulus => "name the picture with --stimulus PICTURE",
        Remedy::Pictures => "give the pictures with --images",
        Remedy::SkipMissing => "give --skip-missing to leave its trials out",
        Remedy::Screen => "give the screen's size in pixels with --screen WxH",
        Remedy::Fit => &format!("give {FITS}"),
        Remedy::ScreenAndFit => &format!("give --screen WxH and {FITS}"),
        Remedy::Units => "give --units pixels, fractions, percent, height or psychopy-norm",
        Remedy::Origin => "give --origin top-left, bottom-left, centre or centre-down",
        Remedy::TimeUnit => "give the unit with --time-unit",
        Remedy::DurationUnit => "give the unit with --duration-unit",
        Remedy::OnsetMessage => "name the message that marks it with --onset-message WORDS",
        Remedy::Omit(setting) => &format!("leave out --{setting}"),
        Remedy::Subject => "choose one with --subject, or give --all",
        Remedy::Seconds => "give the true one with --seconds",
        Remedy::ShownOn(screen, fit) => &format!("give --screen {screen} --fit {fit}"),
        Remedy::BottomLeft => "give --origin bottom-left",
        Remedy::TrustTracker => "give --trust-tracker if the places are right as they stand",
        Remedy::WebcamQuality => "give a webcam's quality with --webcam",
        Remedy::Model => "name a model that fits with --model",
        Remedy::NoModel => "leave out --model",
        Remedy::Rebuild => "calibrate again from the profile, with this model",
        Remedy::Network => "connect to the network",
        Remedy::Backbone => "name a folder with the right one in --backbone or GAZEPRINT_BACKBONE",
        Remedy::TextEncoder => "name a folder with the right one in --text-encoder or GAZEPRINT_TEXT_ENCODER",
        Remedy::Targets => "give --target-image, or for real trials the folder --targets",
        Remedy::Output => "choose another -o",
        Remedy::DataSet => {
            "make a data folder with `gazeprint data fetch osie`, or with `data import` from a copy"
        }
        Remedy::Viewers => "name the viewers with --viewers",
        Remedy::FewerShots => "lower --shots",
        Remedy::FewerDraws => "lower --draws",
        Remedy::FewerPictures => "lower --count",
        Remedy::Adaptation => "choose another --adapt, or leave it out",
        Remedy::Split => "choose another --split",
        Remedy::Configuration(setting) => &format!("give --set {setting}"),
        Remedy::FineTuning(model) => &format!("train with --from {model}"),
    };
    Some(words.to_owned())
}
