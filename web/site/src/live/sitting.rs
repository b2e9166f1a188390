//! The visitor in front of their webcam: a run of new pictures, each scored, replayed and learnt from.

use std::rc::Rc;
use std::time::Duration;

use anyhow::{Context, Result};
use futures::channel::oneshot::{Sender, channel};
use futures::future::join;
use gazeprint_core::live::{GazeSoFar, Tally};
use gazeprint_logic::live::MOST_PICTURES;
use gazeprint_logic::viewer::Viewer;
use gazeprint_page::flow::{CALIBRATION_FOLDER, Flow, Recorded, Recorder};
use gazeprint_page::{Photo, Run, Task, guard_leaving};
use gazeprint_protocol::{PictureUrls, PrepareRequest, RunStart};
use gazeprint_webcam::{Screen, Source};
use leptos::prelude::*;

use super::player::Player;
use super::status::{LiveStatus, Phase};
use crate::state::State;
use crate::store::new_id;
use crate::webcam::YOU;

/// A camera that nothing has read for this long is released.
const IDLE: Duration = Duration::from_secs(30);

#[derive(Clone, Copy)]
pub struct Sitting {
    pub(super) state: State,
    pub recorder: Recorder,
    calibration: Flow,
    /// The id of the viewer whose last pictures this camera recorded, as it is calibrated now.
    pub last_recorded: RwSignal<Option<String>>,
    pub(super) uses_own_pictures: RwSignal<bool>,
    /// The forecast is shown while the visitor looks.
    pub(super) is_unscored: RwSignal<bool>,
    /// It lasts until what it has learnt is kept or discarded.
    pub(super) run: RwSignal<Option<Rc<Run>>, LocalStorage>,
    /// Whom it began from.
    pub(super) first: RwSignal<Option<Viewer>>,
    /// The profile's and the scored ones.
    photos: StoredValue<Vec<Photo>>,
    /// The names of those that the visitor has been shown.
    seen: StoredValue<Vec<String>>,
    pub(super) tally: RwSignal<Tally>,
    pub(super) player: Player,
    pub(super) status: LiveStatus,
    /// On an unscored picture.
    pub(super) gaze: RwSignal<GazeSoFar>,
    pub(super) is_busy: RwSignal<bool>,
    pub(super) notice: RwSignal<Option<String>>,
    on_finished: StoredValue<Option<Sender<()>>>,
    task: StoredValue<Option<Task>>,
}

impl Sitting {
    /// It takes over the camera of each `calibration` that sets `last_recorded`.
    pub fn new(state: State, calibration: Flow, last_recorded: RwSignal<Option<String>>) -> Self {
        let recorder = Recorder::new(state.engine.get_value().host, Source::Webcam);
        let sitting = Self {
            state,
            recorder,
            calibration,
            last_recorded,
            uses_own_pictures: RwSignal::default(),
            is_unscored: RwSignal::default(),
            run: RwSignal::new_local(None),
            first: RwSignal::default(),
            photos: StoredValue::default(),
            seen: StoredValue::default(),
            tally: RwSignal::default(),
            player: Player::new(state.surroundings, || false),
            status: LiveStatus::default(),
            gaze: RwSignal::default(),
            is_busy: RwSignal::default(),
            notice: RwSignal::default(),
            on_finished: StoredValue::default(),
            task: StoredValue::default(),
        };
        recorder.listen(move |event| match event {
            Recorded::Finished => sitting.on_finished.set_value(None),
            Recorded::Closed => {
                sitting.on_finished.set_value(None);
                sitting.player.skip();
            }
            Recorded::Gaze(sample) => sitting.gaze.update(|gaze| {
                // After a pause, the picture's time begins again.
                *gaze = gaze.add_samples(&[sample]).map_or_else(|_| GazeSoFar::default(), |()| gaze.recent());
            }),
        });
        Effect::new(move || {
            if last_recorded.read().is_some() && !recorder.is_open.get_untracked() {
                recorder.continue_from(calibration.recorder);
            }
        });
        // A run holds the gaze of the profile that it began from.
        Effect::new(move || {
            if sitting.first.read().as_ref().is_some_and(|first| state.library.find(&first.id).is_none()) {
                sitting.first.set(None);
                sitting.discard();
            }
        });
        guard_leaving(move || !sitting.tally.read().scores.is_empty());
        let has_camera = Memo::new(move |_| recorder.has_camera());
        Effect::new(move || {
            if has_camera.get() {
                sitting.release_idle_camera();
            }
        });
        sitting
    }

    pub fn open(self) {
        if self.is_busy.get_untracked() {
            return;
        }
        self.recorder.is_open.set(true);
        self.start(self.show_pictures());
    }

    /// It replaces the profile that the run began from, unless that has changed or gone since.
    pub(super) fn keep(self) {
        self.start(async move {
            let (library, run) =
                (self.state.library, self.run.get_untracked().context("there is nothing to keep")?);
            self.status.work("Making your profile");
            let mut profile = *run.keep(self.links(), self.status.reporter()).await?.profile;
            let support = |viewer: &Viewer| viewer.profile.as_ref().map(|profile| profile.support.len());
            let same = self.first.get_untracked().and_then(|first| {
                untrack(|| library.find(&first.id))
                    .filter(|now| now.is_own && support(now) == support(&first))
            });
            let name = same.as_ref().map_or_else(|| library.unused_name(YOU), Viewer::name);
            let id = same.map_or_else(new_id, |viewer| viewer.id);
            profile.rename(name.as_str().into());
            library.put(id.clone(), profile, self.photos.get_value());
            self.calibration.leave_profile();
            self.discard();
            self.last_recorded.update_untracked(|last| *last = Some(id));
            self.notice.set(Some(format!("It is kept in the profile “{name}”.")));
            Ok(())
        });
    }

    pub(super) fn fail(self, error: anyhow::Error) {
        self.start(async move { Err(error) });
    }

    pub(super) fn discard(self) {
        self.run.set(None);
        self.photos.set_value(Vec::new());
        self.tally.set(Tally::default());
        self.player.show(None);
    }

    /// The chosen viewer, if they are the visitor's own and their model can forecast. A sample viewer is somebody else.
    pub(super) fn wanted_viewer(self) -> Option<Viewer> {
        self.state.library.viewer().filter(|viewer| {
            viewer.is_own
                && viewer.suits(false)
                && viewer.profile.as_ref().is_some_and(|profile| !profile.pointer && !profile.tilt.is_empty())
        })
    }

    fn start(self, work: impl Future<Output = Result<()>> + 'static) {
        self.is_busy.set(true);
        self.notice.set(None);
        self.task.set_value(Some(Task::spawn(async move {
            let result = work.await;
            self.status.phase.set(Phase::Idle);
            self.status.show_failure(result);
            self.recorder.close();
            self.is_busy.set(false);
        })));
    }

    async fn show_pictures(self) -> Result<()> {
        self.status.work("Getting the pictures");
        let run = self.current_run().await?;
        let engine = self.state.engine.get_value();
        // The worker gets ready while the visitor does.
        let _resuming = Task::spawn({
            let (run, links) = (run.clone(), self.links());
            async move { drop(run.resume(links).await) }
        });
        while self.recorder.is_open.get_untracked() {
            let Some(photo) = self.next_photo(&run).await? else {
                self.notice.set(Some("You have seen every picture. Add some of your own to go on.".into()));
                break;
            };
            let model = run.profile().map(|profile| profile.model);
            let request = PrepareRequest { picture: Some(photo.link(None)), model, is_search: false };
            let (engine, models) = (engine.clone(), untrack(|| self.state.models.offered()));
            let _encoding = Task::spawn(async move { drop(engine.prepare(models, request, |_| {}).await) });
            if self.record(&photo).await {
                self.seen.write_value().push(photo.name.clone());
                self.score(&run, photo).await?;
            }
        }
        Ok(())
    }

    /// Returns whether the picture was finished or skipped, and not left.
    async fn record(self, photo: &Photo) -> bool {
        if !self.recorder.is_open.get_untracked() {
            return false;
        }
        let (on_finished, finished) = channel();
        self.on_finished.set_value(Some(on_finished));
        self.gaze.set(GazeSoFar::default());
        self.player.show(Some(photo.clone()));
        self.status.phase.set(Phase::Idle);
        self.recorder.show_only(photo.clone(), self.is_unscored.get_untracked());
        let _ = finished.await;
        self.recorder.screen.get_untracked() == Some(Screen::Finished)
    }

    /// A finished picture is scored even if the visitor then leaves.
    async fn score(self, run: &Run, photo: Photo) -> Result<()> {
        let Some(scanpath) = self.recorder.scanpath() else { return Ok(()) };
        let photos = [self.photos.get_value(), vec![photo.clone()]].concat();
        let links = || [(); 2].map(|()| Photo::links(&photos));
        self.status.work("Reading your gaze");
        let lesson = run.replay(scanpath.clone(), links(), self.status.reporter()).await?;
        self.status.phase.set(Phase::Done(lesson.backend));
        let learning = async {
            let score = run.add(scanpath, links(), |_| {}).await?;
            self.photos.set_value(photos.clone());
            self.tally.write().scores.push(score);
            Ok(())
        };
        let playing = async {
            if self.recorder.is_open.get_untracked() {
                self.player.play(photo, lesson.steps).await;
            }
            self.status.work("Learning from that picture");
        };
        join(learning, playing).await.0
    }

    /// One that has scored nothing yet gives way to the viewer who is chosen now.
    async fn current_run(self) -> Result<Rc<Run>> {
        if let Some(run) = self.run.get_untracked().filter(|_| !self.tally.read_untracked().scores.is_empty())
        {
            return Ok(run);
        }
        let first = untrack(|| self.wanted_viewer());
        let profile = first.as_ref().and_then(|viewer| viewer.profile.as_deref());
        let photos = match first.as_ref().filter(|_| profile.is_some_and(|profile| profile.webcam.is_some()))
        {
            Some(viewer) => self.state.library.pictures(&viewer.id).await?,
            None => Vec::new(),
        };
        let is_fixed = profile.is_some() && photos.is_empty();
        let is_same_sitting = !is_fixed
            && first.is_some()
            && first.as_ref().map(|viewer| viewer.id.clone()) == self.last_recorded.get_untracked();
        let start = RunStart {
            profile: profile.cloned().map(Box::new),
            is_fixed,
            is_same_sitting,
            ..RunStart::default()
        };
        let run =
            Rc::new(Run::new(self.state.engine.get_value(), untrack(|| self.state.models.offered()), start));
        self.photos.set_value(photos);
        self.first.set(first);
        self.run.set(Some(run.clone()));
        Ok(run)
    }

    /// One that neither the visitor nor their profile has seen.
    async fn next_photo(self, run: &Run) -> Result<Option<Photo>> {
        let has_room = self.tally.read_untracked().scores.len() < MOST_PICTURES;
        let is_new =
            |name: &String| has_room && !run.has_seen(name) && !self.seen.read_value().contains(name);
        let gallery = self.state.gallery;
        let is_own = self.uses_own_pictures.get_untracked() && !untrack(|| gallery.own.get()).is_empty();
        let at_hand = untrack(|| if is_own { gallery.own.get() } else { gallery.samples.get() });
        let found = at_hand.into_iter().find(|photo| is_new(&photo.name));
        if found.is_some() || is_own {
            return Ok(found);
        }
        let host = self.state.engine.get_value().host;
        let manifest = host.manifest(CALIBRATION_FOLDER).await.unwrap_or_default();
        // From the end, since a calibration shows them from the beginning.
        let Some(entry) = manifest.into_iter().rfind(|entry| is_new(&entry.file)) else { return Ok(None) };
        Photo::download(&host, CALIBRATION_FOLDER, entry).await.map(Some)
    }

    fn links(self) -> [PictureUrls; 2] {
        [(); 2].map(|()| Photo::links(&self.photos.read_value()))
    }

    /// At once if the tab is hidden.
    fn release_idle_camera(self) {
        let Self { recorder, player, .. } = self;
        if self.state.surroundings.is_hidden.get() {
            return recorder.release_camera();
        }
        let is_idle = match recorder.screen.get() {
            Some(Screen::Finished) => !player.is_playing.get(),
            screen => matches!(screen, Some(Screen::Paused(_))),
        };
        if is_idle && let Ok(timer) = set_timeout_with_handle(move || recorder.release_camera(), IDLE) {
            on_cleanup(move || timer.clear());
        }
    }
}
