//! The names and the records of saved files.

use gazeprint_core::{Scanpath, Search};

use crate::view::{Mode, Predicted};
use crate::viewer::Viewer;

/// What was predicted.
pub struct Export<'a> {
    pub picture: &'a str,
    /// The first row of the screenful, unless the whole picture is seen.
    pub top: Option<u32>,
    pub mode: Mode,
    pub seconds: f64,
    pub search: Search,
}

impl Export<'_> {
    pub fn file_name(&self, ending: &str) -> String {
        let stem = |name: &str| name.rsplit_once('.').map_or(name, |(stem, _)| stem).to_owned();
        let screen = self.top.map(|top| format!("-from-{top}")).unwrap_or_default();
        let target = self.search.target_image.as_ref().map(|name| format!("-for-{}", stem(name)));
        let mode = self.mode.label().to_lowercase();
        format!("{}{screen}{}-{mode}.{ending}", stem(self.picture), target.unwrap_or_default())
    }

    /// The numbered ones, or in a view of many draws those.
    pub fn scanpaths(&self, viewers: &[Viewer], predictions: &[Predicted]) -> Vec<Scanpath> {
        let mut scanpaths = Vec::new();
        for (viewer, Predicted { numbered, draws }) in viewers.iter().zip(predictions) {
            let is_many = matches!(self.mode, Mode::Heatmap | Mode::Draws);
            for fixations in if is_many { &draws[..] } else { std::slice::from_ref(numbered) } {
                let mut scanpath = Scanpath::new(self.picture, viewer.subject(), fixations.clone());
                scanpath.seconds = Some(self.seconds);
                scanpath.search = self.search.clone();
                scanpaths.push(scanpath);
            }
        }
        scanpaths
    }
}

#[cfg(test)]
mod tests {
    use gazeprint_core::Fixation;

    use super::*;

    fn export(mode: Mode, top: Option<u32>, target: Option<&str>) -> Export<'static> {
        let search = target.map(|name| crate::target::record(name, Some([1, 1, 2, 2]), false));
        Export { picture: "a.b.png", top, mode, seconds: 5.0, search: search.unwrap_or_default() }
    }

    #[test]
    fn a_name_tells_the_screenful_the_target_and_the_view() {
        assert_eq!(export(Mode::Scanpath, None, None).file_name("png"), "a.b-scanpath.png");
        assert_eq!(
            export(Mode::Areas, Some(0), Some("Key.jpg")).file_name("csv"),
            "a.b-from-0-for-Key-areas.csv"
        );
    }

    #[test]
    fn records_hold_what_the_view_shows_and_the_target() {
        let at = |x| vec![Fixation { x, y: 0.0, ms: 200.0 }];
        let predicted = [Predicted { numbered: at(1.0), draws: vec![at(2.0), at(3.0)] }];
        for (mode, expected) in [(Mode::Compare, &[1.0][..]), (Mode::Draws, &[2.0, 3.0])] {
            let export = export(mode, None, Some("key.png"));
            let records = export.scanpaths(&[Viewer::average()], &predicted);
            assert_eq!(Vec::from_iter(records.iter().map(|record| record.fixations[0].x)), expected);
            assert!(
                records.iter().all(|record| record.search == export.search && record.seconds == Some(5.0))
            );
        }
    }
}
