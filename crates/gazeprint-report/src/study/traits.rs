//! The traits of a study, and how each is shown.

use crate::html::Unit;

#[derive(Clone, Copy)]
pub struct Trait {
    /// Its column's title.
    pub name: &'static str,
    pub(super) label: &'static str,
    pub(super) meaning: &'static str,
    pub(super) unit: Unit,
    /// From a table's value to the one in `unit`. It rises with it.
    pub(super) shown: fn(f64) -> f64,
}

/// Those of a profile's report come first, in its order.
pub const TRAITS: [Trait; 8] = [
    ratio("dwell", "Dwell", "How much longer their fixations last."),
    ratio("saccade_size", "Saccade size", "How much longer their saccades are."),
    Trait {
        shown: |pull| -(-pull).exp_m1(),
        ..ratio("centre_pull", "Pull to the centre", "How much nearer to the picture's centre they stay.")
    },
    share(
        "revisiting",
        "Revisiting",
        "How many more of 100 fixations return to a place that the eye had left.",
    ),
    Trait {
        unit: Unit { suffix: " bits", ..Unit::PLAIN },
        ..share(
            "crowd_following",
            "Following the crowd",
            "How strongly the places that they fixate draw most people, in bits. One bit is twice as strongly.",
        )
    },
    share(
        "coverage",
        "Coverage",
        "How much more they get to of what draws most people, in hundredths of it.",
    ),
    ratio(
        "exploration",
        "Exploration",
        "How much further each fixation lands from all that they have seen, beyond what the picture leads to.",
    ),
    ratio("early_exploration", "Early exploration", "The same in the first second: how soon they set out."),
];

/// Of a difference of natural logarithms.
const fn ratio(name: &'static str, label: &'static str, meaning: &'static str) -> Trait {
    Trait { name, label, meaning, unit: Unit::PERCENT, shown: f64::exp_m1 }
}

const fn share(name: &'static str, label: &'static str, meaning: &'static str) -> Trait {
    Trait {
        name,
        label,
        meaning,
        unit: Unit { scale: 100.0, places: 1, suffix: " in 100" },
        shown: |share| share,
    }
}
