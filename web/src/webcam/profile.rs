//! From a recording to a viewer on the page. More pictures update that viewer, and add no other.

use std::cell::Cell;
use std::rc::Rc;

use gazeprint_messages::{Job, Progress};
use gazeprint_webcam::{Recording, Source};
use leptos::prelude::*;

use super::picture_set::PictureSet;
use crate::state::State;
use crate::viewers::Viewer;

#[derive(Clone, PartialEq)]
pub enum Building {
    Working(Progress),
    /// With its warnings.
    Done(Vec<String>),
    Failed(String),
}

#[derive(Clone, Copy)]
pub struct OwnProfile {
    pub building: RwSignal<Building>,
    state: State,
    /// Its place among the page's viewers.
    viewer: StoredValue<Rc<Cell<Option<usize>>>, LocalStorage>,
    /// Counts builds, so that only the last one is reported.
    latest: StoredValue<u32>,
}

impl OwnProfile {
    pub fn new(state: State) -> Self {
        Self {
            building: RwSignal::new(Building::Done(Vec::new())),
            state,
            viewer: StoredValue::new_local(Rc::default()),
            latest: StoredValue::new(0),
        }
    }

    /// Leaves the viewer as it is, or as a build under way will make it.
    pub fn keep(self) {
        self.viewer.set_value(Rc::default());
    }

    pub fn build(self, recording: &Recording, set: &PictureSet) {
        *self.latest.write_value() += 1;
        let (turn, place) = (self.latest.get_value(), self.viewer.get_value());
        let show = move |building| {
            if self.latest.get_value() == turn {
                self.building.set(building);
            }
        };
        let pictures: Vec<_> =
            recording.scanpaths().keys().map(|&index| set.members[index].file.clone()).collect();
        let scanpaths = match recording.fixations_json() {
            Ok(scanpaths) if !pictures.is_empty() => scanpaths,
            _ => return show(Building::Failed("No picture was recorded, so there is no profile.".into())),
        };
        let (quality, pointer) = (recording.quality(), recording.source == Source::Pointer);
        let label =
            if pointer { "You (pointer, not gaze)".into() } else { format!("You ({quality} webcam)") };
        show(Building::Working(Progress { doing: "Making your profile".into(), share: None }));
        let job = Job::Calibrate { scanpaths, pictures, webcam: Some(quality), pointer };
        self.state.calibrate(
            job,
            move |progress| show(Building::Working(progress)),
            move |made| {
                let added = made.and_then(|(json, warnings)| {
                    place.set(Some(self.state.put_viewer(place.get(), Viewer::own(label.clone(), &json)?)));
                    Ok(warnings)
                });
                show(added.map_or_else(|error| Building::Failed(format!("{error:#}")), Building::Done));
            },
        );
    }
}
