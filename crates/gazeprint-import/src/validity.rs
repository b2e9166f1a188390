//! How trackers mark a row that is not gaze: by its place, a flag or a label.

use gazeprint_core::MAX_COORDINATE;

use crate::options::Origin;
use crate::space::Space;

/// The limits of 16-bit integers, and the numbers that scripts write for a missing value.
const LOST_COORDINATES: [f64; 5] = [-32768.0, 32767.0, 32768.0, -9999.0, -99999.0];
/// Marks only where x and y both have them, since either alone is a real place.
const LOST_PLACES: [f64; 4] = [-999.0, 9999.0, -99.0, 99999.0];

/// `None` if the eye was lost.
pub fn gaze_point(x: Option<f64>, y: Option<f64>, space: &Space) -> Option<[f64; 2]> {
    let is_from_corner = matches!(space.origin, Origin::TopLeft | Origin::BottomLeft);
    any_place(x, y).filter(|&[x, y]| x != y || !is_from_corner || x != 0.0 && x != -1.0)
}

/// The same for places that no tracker wrote, in which the picture's corner is a place like any other.
pub fn any_place(x: Option<f64>, y: Option<f64>) -> Option<[f64; 2]> {
    let is_lost = |value: f64| value.abs() > MAX_COORDINATE || LOST_COORDINATES.contains(&value);
    Some([x?, y?]).filter(|&[x, y]| !(is_lost(x) || is_lost(y) || x == y && LOST_PLACES.contains(&x)))
}

/// `None` if the cell is neither a yes nor a no.
pub fn truth(cell: &str) -> Option<bool> {
    let is = |words: &[&str]| words.iter().any(|word| word.eq_ignore_ascii_case(cell));
    if is(&["1", "true", "valid", "yes", "t", "y", "ok", "wahr", "vrai"]) {
        return Some(true);
    }
    if is(&["0", "false", "invalid", "no", "f", "n", "falsch", "faux"]) {
        return Some(false);
    }
    let number: f64 = cell.replace(',', ".").parse().ok()?;
    (number == 0.0 || number == 1.0).then_some(number == 1.0)
}

/// What a row's label says that the eye was doing.
#[derive(Clone, Copy, PartialEq)]
pub enum Movement {
    Fixation,
    /// Or the oscillation after one.
    Saccade,
    Blink,
    Lost,
}

impl Movement {
    pub fn named(label: &str) -> Option<Self> {
        const STARTS: [(Movement, &[&str]); 4] = [
            (Movement::Fixation, &["fix", "efix", "visual intake", "visual_intake", "visualintake"]),
            (Movement::Saccade, &["sac", "esac", "isac", "pso", "hpso", "lpso", "glissade"]),
            (Movement::Blink, &["blink", "eblink"]),
            (Movement::Lost, &["eyes", "lost", "noise"]),
        ];
        let begins =
            |start: &&str| label.get(..start.len()).is_some_and(|own| own.eq_ignore_ascii_case(start));
        match label {
            "" => None,
            "F" | "f" => Some(Self::Fixation),
            "S" | "s" => Some(Self::Saccade),
            "B" | "b" => Some(Self::Blink),
            _ => STARTS.iter().find(|(_, starts)| starts.iter().any(begins)).map(|(movement, _)| *movement),
        }
    }
}
