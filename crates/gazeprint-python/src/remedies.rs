//! Remedies in the words of the package's arguments.

use gazeprint_core::Remedy;

pub fn argument(remedy: &Remedy) -> Option<String> {
    const FITS: &str =
        r#"fit="centre", "contain", "cover", "stretch", "top-left" or (left, top, width, height)"#;
    let words = match remedy {
        Remedy::Column(role) => &format!(r#"name the column with columns={{"{role}": TITLE}}"#),
        Remedy::NoColumn(role) => {
            &format!(r#"say that there is no such column with columns={{"{role}": ""}}"#)
        }
        Remedy::Stimulus => "name the picture with stimulus=",
        Remedy::Pictures => "give the pictures with images=",
        Remedy::SkipMissing => "give skip_missing=True to leave its trials out",
        Remedy::Screen => "give the screen's size in pixels with screen=(width, height)",
        Remedy::Fit => &format!("give {FITS}"),
        Remedy::ScreenAndFit => &format!("give screen=(width, height) and {FITS}"),
        Remedy::Units => r#"give units="pixels", "fractions", "percent", "height" or "psychopy-norm""#,
        Remedy::Origin => r#"give origin="top-left", "bottom-left", "centre" or "centre-down""#,
        Remedy::TimeUnit => "give the unit with time_unit=",
        Remedy::DurationUnit => "give the unit with duration_unit=",
        Remedy::OnsetMessage => "name the message that marks it with onset_message=",
        Remedy::Omit(setting) => &format!("leave out {}=", setting.replace('-', "_")),
        Remedy::Subject => "choose one with subject=, or call study()",
        Remedy::Seconds => "give the true one with seconds=",
        Remedy::ShownOn(screen, fit) => {
            &format!(r#"give screen=({}, {}), fit="{fit}""#, screen.width, screen.height)
        }
        Remedy::BottomLeft => r#"give origin="bottom-left""#,
        Remedy::TrustTracker => "give trust_tracker=True if the places are right as they stand",
        Remedy::WebcamQuality => "give a webcam's quality with webcam=",
        Remedy::Model => "name a model that fits with model=",
        Remedy::NoModel => "leave out model=",
        Remedy::Rebuild => "calibrate again from the profile's file, with this model",
        Remedy::Network => "connect to the network",
        Remedy::Backbone => "name a folder with the right one in GAZEPRINT_BACKBONE",
        Remedy::TextEncoder => "name a folder with the right one in GAZEPRINT_TEXT_ENCODER",
        Remedy::Targets => "give target_image=, or for real trials targets=",
        _ => return None,
    };
    Some(words.to_owned())
}
