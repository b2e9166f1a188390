//! A data set's set-up. Its viewers share one starting point and one viewing time.

use gazeprint::native::picture_size;
use gazeprint_core::{Recording, Scanpath, Setup, Split, TimeSource, Timing};
use gazeprint_model::Model;

use crate::data::DataFolder;

/// A smaller data set is read as its records and settings say.
const FEWEST_SCANPATHS: usize = 100;

#[derive(Clone, Copy, Default)]
pub(crate) struct DataSetup {
    pub recording: Recording,
    timing: Option<Timing>,
}

impl DataSetup {
    /// What is not `said` is worked out from the training scanpaths.
    pub fn of(data: &DataFolder, said: Setup) -> Self {
        if data.scanpaths.len() < FEWEST_SCANPATHS {
            return Self { recording: said.over(Recording::default()), timing: None };
        }
        let mut scanpaths = Vec::from_iter(data.in_split(Split::Train).cloned());
        let recording = said.recording_of(&scanpaths, &|name| picture_size(&data.picture(name).ok()?).ok());
        recording.apply(&mut scanpaths);
        let timing = Timing::of(&scanpaths);
        if recording.starting_fixation && said.starting_fixation.is_none() {
            status!("note: in {}, each first fixation is where the eye started", data.name());
        }
        if timing.source == TimeSource::Estimated {
            status!(
                "note: in {}, the viewing time is {} s, judging by the scanpaths",
                data.name(),
                timing.seconds
            );
        }
        Self { recording, timing: Some(timing) }
    }

    pub fn apply(self, scanpaths: &mut Vec<Scanpath>) {
        self.recording.apply(scanpaths);
        if let Some(timing) = self.timing {
            scanpaths.iter_mut().for_each(|path| timing.complete(path));
        }
    }
}

impl DataFolder {
    /// Reads it as the training of `model` did, if it did, and otherwise as its scanpaths show. `said` comes first.
    pub(crate) fn apply_setup(&mut self, said: Setup, model: &Model) -> Recording {
        let trained =
            self.index_in_training(model).map(|index| said.over(model.config().data[index].recording));
        let said = trained.map_or(said, |Recording { seconds, starting_fixation }| Setup {
            seconds,
            starting_fixation: Some(starting_fixation),
            ..said
        });
        let setup = DataSetup::of(self, said);
        setup.apply(&mut self.scanpaths);
        setup.recording
    }
}
