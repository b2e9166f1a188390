//! The views of a prediction, and the scanpaths that each needs.

use gazeprint_core::{Area, Fixation};

pub const OVERLAID_DRAWS: usize = 48;
/// The positions of the heatmap's sliders, after the first.
pub const WINDOW_STEPS: u32 = 30;

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Scanpath,
    Heatmap,
    Draws,
    Compare,
    Areas,
    /// Two pictures, which asks for its own figures.
    Designs,
}

impl Mode {
    pub const ALL: [Self; 6] =
        [Self::Scanpath, Self::Heatmap, Self::Draws, Self::Compare, Self::Areas, Self::Designs];

    pub fn label(self) -> &'static str {
        ["Scanpath", "Heatmap", "Draws", "Compare", "Areas", "Designs"][self as usize]
    }

    pub fn has_numbered_scanpath(self) -> bool {
        !matches!(self, Self::Heatmap | Self::Areas | Self::Designs)
    }

    /// How many random scanpaths it needs besides the numbered one.
    pub fn draws(self) -> Option<usize> {
        match self {
            Self::Scanpath | Self::Designs => None,
            Self::Draws => Some(OVERLAID_DRAWS),
            Self::Heatmap | Self::Compare | Self::Areas => Some(Area::DRAWS),
        }
    }
}

/// One viewer's. What the view does not show is empty.
#[derive(Clone, Default, PartialEq)]
pub struct Predicted {
    pub numbered: Vec<Fixation>,
    pub draws: Vec<Vec<Fixation>>,
}

/// The heatmap's window after its start (`end` 0) or its end (1) has moved. The other gives way by a step.
pub fn moved_window([from, to]: [u32; 2], end: usize, step: u32) -> [u32; 2] {
    match end {
        0 => [step.min(WINDOW_STEPS - 1), to.max(step + 1).min(WINDOW_STEPS)],
        _ => [from.min(step.saturating_sub(1)), step.max(1)],
    }
}

/// The area between two corners, in whole pixels, with a name that none of `others` has.
pub fn area_between([x, y]: [f64; 2], [other_x, other_y]: [f64; 2], others: &[Area]) -> Area {
    let mut names = (1..).map(|number| format!("Area {number}"));
    let name = names.find(|name| others.iter().all(|area| area.name != *name)).unwrap_or_default();
    let [width, height] = [x - other_x, y - other_y].map(|length| length.abs().round().max(1.0));
    let [x, y] = [x.min(other_x), y.min(other_y)].map(f64::round);
    Area { name, x, y, width, height }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_window_is_never_empty() {
        assert_eq!(moved_window([0, 30], 1, 10), [0, 10]);
        assert_eq!(moved_window([0, 10], 0, 12), [12, 13]);
        assert_eq!(moved_window([0, 10], 0, 30), [29, 30]);
        assert_eq!(moved_window([5, 10], 1, 0), [0, 1]);
    }

    #[test]
    fn an_area_is_dragged_from_any_corner_and_gets_a_new_name() {
        let first = area_between([30.4, 5.0], [10.2, 5.1], &[]);
        assert_eq!(first, Area { name: "Area 1".into(), x: 10.0, y: 5.0, width: 20.0, height: 1.0 });
        assert_eq!(area_between([0.0; 2], [1.0; 2], &[first]).name, "Area 2");
    }
}
