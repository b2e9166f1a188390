//! Calibrating a new viewer from their scanpaths and pictures, or loading a saved profile.

use std::collections::HashMap;

use anyhow::{Context, Result, bail, ensure};
use gazeprint_core::{Recording, Scanpath, Subject};
use gazeprint_formats::{
    MAX_PICTURE_BYTES, MAX_SCANPATH_BYTES, Profile, read_scanpaths, text, write_scanpaths,
};
use gazeprint_messages::{Job, Progress};
use leptos::prelude::*;
use leptos::task::spawn_local;

use crate::browser::{read, take_files};
use crate::result::ProgressView;
use crate::state::State;
use crate::viewers::Viewer;
use crate::viewing::SecondsField;

/// The pictures are held in memory several times over on their way to the worker.
const MAX_SUPPORT_BYTES: usize = 256 << 20;

const GAZE_ENDINGS: [&str; 4] = [".json", ".csv", ".tsv", ".txt"];

pub fn is_gaze(file: &web_sys::File) -> bool {
    GAZE_ENDINGS.iter().any(|ending| file.name().to_lowercase().ends_with(ending))
}

/// A browser knows a chosen file by its name alone.
fn file_name(scanpath: &Scanpath) -> &str {
    scanpath.name.rsplit(['/', '\\']).next().unwrap_or_default()
}

#[derive(Clone, Copy)]
pub struct Support {
    state: State,
    scanpaths: RwSignal<Vec<Scanpath>>,
    subject: RwSignal<Option<Subject>>,
    recording: RwSignal<Recording>,
    /// By name. They may arrive before or after their scanpaths.
    pictures: RwSignal<HashMap<String, web_sys::File>, LocalStorage>,
    progress: RwSignal<Option<Progress>>,
    error: RwSignal<Option<String>>,
    notes: RwSignal<Vec<String>>,
}

impl Support {
    pub fn new(state: State) -> Self {
        Self {
            state,
            scanpaths: RwSignal::default(),
            subject: RwSignal::default(),
            recording: RwSignal::default(),
            pictures: RwSignal::new_local(HashMap::new()),
            progress: RwSignal::default(),
            error: RwSignal::default(),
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

    fn attempt(self, action: impl Future<Output = Result<()>> + 'static) {
        self.error.set(None);
        self.notes.set(Vec::new());
        spawn_local(async move {
            action.await.unwrap_or_else(|error| self.error.set(Some(format!("{error:#}"))))
        });
    }

    pub fn add(self, files: Vec<web_sys::File>) {
        let (pictures, others): (Vec<_>, Vec<_>) =
            files.into_iter().partition(|file| file.type_().starts_with("image/"));
        self.pictures.write().extend(pictures.into_iter().map(|file| (file.name(), file)));
        self.attempt(async move {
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
            return self.add_viewer(&text(bytes));
        }
        let scanpaths = read_scanpaths(bytes)?;
        self.subject.set(scanpaths.first().map(|scanpath| scanpath.subject.clone()));
        self.scanpaths.set(scanpaths);
        Ok(())
    }

    fn add_viewer(self, json: &str) -> Result<()> {
        let subject = Profile::read(json.as_bytes())?.subject;
        self.state.put_viewer(None, Viewer::own(format!("Your viewer {subject}"), json)?);
        Ok(())
    }

    async fn job(self) -> Result<Job> {
        let (mut scanpaths, _) = untrack(|| self.sorted());
        self.recording.get_untracked().apply(&mut scanpaths);
        ensure!(!scanpaths.is_empty(), "no scanpath has more than its starting fixation");
        let files: Vec<_> = scanpaths
            .iter()
            .map(|scanpath| self.pictures.read_untracked()[file_name(scanpath)].clone())
            .collect();
        let mut name_of = HashMap::new();
        for scanpath in &scanpaths {
            let first = *name_of.entry(file_name(scanpath)).or_insert(&scanpath.name);
            ensure!(
                *first == scanpath.name,
                "{first} and {} have one file name, which a browser cannot tell apart; rename one",
                scanpath.name
            );
        }
        let bytes: f64 = files.iter().map(|file| file.size()).sum();
        ensure!(
            bytes <= MAX_SUPPORT_BYTES as f64,
            "the pictures come to over {} MB; use fewer, or the command line",
            MAX_SUPPORT_BYTES >> 20
        );
        let mut pictures = Vec::new();
        for file in &files {
            pictures.push(read(file, MAX_PICTURE_BYTES).await?);
        }
        Ok(Job::Calibrate { scanpaths: write_scanpaths(&scanpaths)?, pictures, webcam: None, pointer: false })
    }

    fn calibrate(self) {
        self.progress.set(Some(Progress { doing: "Reading the pictures".into(), share: None }));
        self.attempt(async move {
            let job = self.job().await.inspect_err(|_| self.progress.set(None))?;
            self.state.calibrate(
                job,
                move |progress| self.progress.set(Some(progress)),
                move |made| {
                    self.finish(made.and_then(|(json, warnings)| self.add_viewer(&json).map(|()| warnings)))
                },
            );
            Ok(())
        });
    }

    fn finish(self, warnings: Result<Vec<String>>) {
        self.progress.set(None);
        match warnings {
            Ok(warnings) => self
                .notes
                .set([vec!["Calibrated. The new viewer is now selected above.".into()], warnings].concat()),
            Err(error) => self.error.set(Some(format!("{error:#}"))),
        }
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
        let label = format!(
            "Calibrate on {} {}",
            ready.len(),
            if ready.len() == 1 { "scanpath" } else { "scanpaths" }
        );
        let can_start = !ready.is_empty() && support.progress.read().is_none();
        view! {
            {(pictures > 0 && support.scanpaths.read().is_empty()).then(|| view! { <p class="hint">"Now add the file of scanpaths for these pictures."</p> })}
            {lacking.map(|message| view! { <p class="error" role="alert">{message}</p> })}
            {can_start.then(|| view! { <button class="primary" data-calibrate on:click=move |_| support.calibrate()>{label}</button> })}
        }
    };

    view! {
        <section class="card" data-calibration>
            <h2>"Add a viewer from an eye tracker"</h2>
            <p class="hint">
                "Choose about ten of their scanpaths, as a JSON list of " <code>"{name, subject, X, Y, T}"</code>
                " or a table of fixations or samples, together with the pictures. A saved profile needs no pictures."
            </p>
            <label class="button">
                "Choose scanpaths and pictures"
                <input type="file" multiple accept=GAZE_ENDINGS.join(",") + ",image/jpeg,image/png,image/webp" data-support on:change:target=move |event| support.add(take_files(&event.target())) />
            </label>
            {chooser}
            <Show when=move || !support.scanpaths.read().is_empty()>
                <SecondsField label="Each was shown for" on_change=move |seconds| support.recording.write().seconds = seconds />
                <label class="field hint">
                    <input type="checkbox" on:change:target=move |event| support.recording.write().starting_fixation = event.target().checked() />
                    "The first fixation began before the picture appeared"
                </label>
            </Show>
            {readiness}
            {move || support.progress.get().map(|progress| view! { <div role="status"><ProgressView progress /></div> })}
            {move || support.error.get().map(|message| view! { <p class="error" role="alert">{message}</p> })}
            {move || support.notes.get().into_iter().map(|note| view! { <p class="hint sentence" role="status">{note}</p> }).collect_view()}
        </section>
    }
}
