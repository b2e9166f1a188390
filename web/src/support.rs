//! Calibrating a new viewer from their scanpaths and pictures.

use std::collections::{BTreeSet, HashMap};

use anyhow::{Context, Result, bail};
use gazeprint_client::{Photo, read};
use gazeprint_core::{Recording, Scanpath, Subject};
use gazeprint_formats::{MAX_PICTURE_BYTES, MAX_SCANPATH_BYTES, Profile, read_scanpaths, write_scanpaths};
use gazeprint_messages::Lesson;
use leptos::prelude::*;

use crate::files::{FileButton, GAZE_ENDINGS, PICTURE_TYPES};
use crate::library::Library;
use crate::state::State;
use crate::viewer::counted;
use crate::viewing::SecondsField;
use crate::work::{Work, WorkView};

fn file_name(scanpath: &Scanpath) -> &str {
    gazeprint_messages::file_name(&scanpath.name)
}

#[derive(Clone, Copy)]
pub struct Support {
    state: State,
    is_open: RwSignal<bool>,
    scanpaths: RwSignal<Vec<Scanpath>>,
    subject: RwSignal<Option<Subject>>,
    recording: RwSignal<Recording>,
    /// By name. They may arrive before or after their scanpaths.
    pictures: RwSignal<HashMap<String, web_sys::File>, LocalStorage>,
    reading: Work,
    calibrating: Work,
    notes: RwSignal<Vec<String>>,
}

impl Support {
    pub fn new(state: State) -> Self {
        Self {
            state,
            is_open: RwSignal::default(),
            scanpaths: RwSignal::default(),
            subject: RwSignal::default(),
            recording: RwSignal::default(),
            pictures: RwSignal::new_local(HashMap::new()),
            reading: Work::default(),
            calibrating: Work::default(),
            notes: RwSignal::default(),
        }
    }

    pub fn is_waiting_for(self, picture: &str) -> bool {
        untrack(|| self.sorted().1).iter().any(|scanpath| file_name(scanpath) == picture)
    }

    /// The chosen viewer's scanpaths: those whose picture is here, and the rest.
    fn sorted(self) -> (Vec<Scanpath>, Vec<Scanpath>) {
        let (scanpaths, subject, pictures) =
            (self.scanpaths.read(), self.subject.read(), self.pictures.read());
        let own = scanpaths.iter().filter(|scanpath| Some(&scanpath.subject) == subject.as_ref());
        own.cloned().partition(|scanpath| pictures.contains_key(file_name(scanpath)))
    }

    pub fn add(self, files: Vec<web_sys::File>) {
        let (pictures, others): (Vec<_>, Vec<_>) =
            files.into_iter().partition(|file| file.type_().starts_with("image/"));
        self.pictures.write().extend(pictures.into_iter().map(|file| (file.name(), file)));
        self.is_open.set(true);
        self.notes.set(Vec::new());
        self.reading.start("Reading", async move {
            match &others[..] {
                [] => Ok(()),
                [file] => {
                    self.open(&read(file, MAX_SCANPATH_BYTES).await?.bytes).with_context(|| file.name())
                }
                [first, second, ..] => bail!(
                    "{} and {} are both not pictures; choose one scanpath file at a time",
                    first.name(),
                    second.name()
                ),
            }
        });
    }

    fn open(self, bytes: &[u8]) -> Result<()> {
        if Profile::is_profile(bytes) {
            return Profile::read(bytes).map(|profile| self.state.library.import(profile));
        }
        let scanpaths = read_scanpaths(bytes)?;
        self.subject.set(scanpaths.first().map(|scanpath| scanpath.subject.clone()));
        self.scanpaths.set(scanpaths);
        Ok(())
    }

    async fn calibrate(self) -> Result<()> {
        let (scanpaths, _) = untrack(|| self.sorted());
        let mut photos = Vec::new();
        for name in BTreeSet::from_iter(scanpaths.iter().map(file_name)) {
            let file = self.pictures.read_untracked()[name].clone();
            photos.push(Photo::new(read(&file, MAX_PICTURE_BYTES).await?)?);
        }
        let lesson = Lesson {
            scanpaths: write_scanpaths(&scanpaths)?,
            subject: None,
            recording: self.recording.get_untracked(),
            pictures: photos.iter().map(|photo| photo.link(None)).collect(),
            webcam: None,
            pointer: false,
        };
        let State { engine, models, library, .. } = self.state;
        let calibrated = engine
            .get_value()
            .calibrate(untrack(|| models.current()), lesson, self.calibrating.reporter())
            .await?;
        library.put(Library::new_id(), Profile::read(calibrated.json.as_bytes())?, photos);
        self.notes
            .set([vec!["Calibrated. The new viewer is now chosen.".into()], calibrated.warnings].concat());
        Ok(())
    }
}

#[component]
pub fn SupportPanel(support: Support) -> impl IntoView {
    let subjects = Memo::new(move |_| {
        Subject::distinct(support.scanpaths.read().iter().map(|scanpath| &scanpath.subject))
    });
    let chooser = move || {
        (subjects.read().len() > 1).then(|| {
            view! {
                <label class="row">
                    "Whose scanpaths"
                    <select on:change:target=move |event| support.subject.set(subjects.read().get(event.target().selected_index() as usize).cloned())>
                        {subjects.get().into_iter().map(|subject| view! { <option>{subject.to_string()}</option> }).collect_view()}
                    </select>
                </label>
            }
        })
    };
    let readiness = move || {
        let (ready, missing) = support.sorted();
        let pictures = support.pictures.read().len();
        let lacking = missing.first().map(|first| match missing.len() {
            1 => format!("the picture {} is missing; add it", first.name),
            count => {
                format!("the pictures of {count} scanpaths are missing, such as {}; add them", first.name)
            }
        });
        let label = format!("Calibrate on {}", counted(ready.len(), "scanpath"));
        let can_start = !ready.is_empty() && !support.calibrating.is_busy();
        let start = move |_| support.calibrating.start("Reading the pictures", support.calibrate());
        view! {
            {(pictures > 0 && support.scanpaths.read().is_empty()).then(|| view! { <p class="hint">"Now add the file of scanpaths for these pictures."</p> })}
            {lacking.map(|message| view! { <p class="error" role="alert">{message}</p> })}
            {can_start.then(|| view! { <button class="primary" data-calibrate on:click=start>{label}</button> })}
        }
    };

    view! {
        <details data-calibration prop:open=support.is_open>
            <summary>"Add a viewer from an eye tracker"</summary>
            <div class="stack">
                <p class="hint">
                    "Choose about ten of their scanpaths, as a JSON list of " <code>"{name, subject, X, Y, T}"</code>
                    " or a table of fixations or samples, together with the pictures."
                </p>
                <FileButton label="Choose scanpaths and pictures" kind="support" accept=format!("{GAZE_ENDINGS},{PICTURE_TYPES}") on_files=move |files| support.add(files) />
                {chooser}
                <Show when=move || !support.scanpaths.read().is_empty()>
                    <SecondsField label="Each was shown for" on_change=move |seconds| support.recording.write().seconds = seconds />
                    <label class="field hint">
                        <input type="checkbox" on:change:target=move |event| support.recording.write().starting_fixation = event.target().checked() />
                        "The first fixation began before the picture appeared"
                    </label>
                </Show>
                {readiness}
                <WorkView work=support.reading />
                <WorkView work=support.calibrating />
                {move || support.notes.get().into_iter().map(|note| view! { <p class="hint sentence" role="status">{note}</p> }).collect_view()}
            </div>
        </details>
    }
}
