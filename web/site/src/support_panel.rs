//! Adding a viewer from an eye tracker's files, with a summary of them.

use gazeprint_core::{Subject, counted};
use gazeprint_import::{ENDINGS, Placed};
use gazeprint_logic::remedies;
use gazeprint_page::flow::scanpath_thumbnail;
use gazeprint_page::{alert, note};
use leptos::prelude::*;

use crate::corrections::Corrections;
use crate::files::{FileButton, PICTURE_TYPES};
use crate::intake::Intake;
use crate::state::State;
use crate::study::StudyPanel;
use crate::support::Support;
use crate::viewing::SecondsField;
use crate::work::WorkView;

/// Enough to judge the alignment by.
const PREVIEWS: usize = 2;
const PREVIEWED_FIXATIONS: usize = 20;

#[component]
pub fn SupportPanel(state: State, support: Support, intake: Intake) -> impl IntoView {
    let subjects = Memo::new(move |_| support.study.get().map(|study| study.subjects()).unwrap_or_default());
    let chooser = move || {
        let option = |subject: Subject| view! { <option prop:selected=support.subject.get().as_ref() == Some(&subject)>{subject.to_string()}</option> };
        (subjects.read().len() > 1).then(|| {
            view! {
                <label class="setting">
                    {remedies::SUBJECT}
                    <select data-subject on:change:target=move |event| support.subject.set(subjects.read().get(event.target().selected_index() as usize).cloned())>
                        {subjects.get().into_iter().map(option).collect_view()}
                    </select>
                </label>
            }
        })
    };
    let summary = move || {
        let study = support.study.get()?;
        let notes = study.notes().iter().map(|note| ("Note", note.message(remedies::site)));
        let lines = study.summary().into_iter().filter(|(label, _)| *label != "Columns").chain(notes);
        let lines = lines.map(|(label, line)| view! { <dt>{label}</dt><dd>{line}</dd> });
        let unreadable = study.unreadable.iter().map(|why| alert(why.message(remedies::site)));
        Some(
            view! { <dl class="understood" data-understood>{lines.collect_view()}</dl> {unreadable.collect_view()} },
        )
    };
    let readiness = move || match support.placed.get() {
        Some(Ok(placed)) => view! { <Ready support placed /> }.into_any(),
        Some(Err(problem)) => alert(problem.message(remedies::site)),
        None => {
            let lacks_gaze = !support.pictures.read().is_empty() && support.files.read().is_empty();
            lacks_gaze
                .then(|| view! { <p class="hint">"Now add the file of gaze for these pictures."</p> })
                .into_any()
        }
    };
    let reuse = move || {
        let photos = Some(support.reusable()).filter(|photos| !photos.is_empty())?;
        let label = format!("Use the last file's {}", counted(photos.len(), "picture"));
        Some(
            view! { <button data-reuse-pictures on:click=move |_| support.put_pictures(photos.clone())>{label}</button> },
        )
    };

    view! {
        <details data-calibration prop:open=support.is_open>
            <summary>"Add a viewer or a study from an eye tracker"</summary>
            <div class="stack">
                <p class="hint">
                    "Choose an export from Tobii, EyeLink, Gazepoint, Pupil, SMI or jsPsych, or any table of fixations or samples, together with about ten of its pictures. With several viewers, you also get a report that compares them. For a search, add the targets' pictures too."
                </p>
                <FileButton label=remedies::FILES kind="support" accept=format!("{},{PICTURE_TYPES}", ENDINGS.join(",")) on_files=move |files| intake.take(files, true) />
                <WorkView work=support.opening />
                <WorkView work=support.reading />
                {summary}
                {chooser}
                <Show when=move || !support.files.read().is_empty()>
                    <SecondsField label=remedies::SECONDS placeholder=Signal::derive(|| "auto".to_owned()) value=Signal::derive(move || support.setup.read().seconds) on_change=move |seconds| support.setup.write().seconds = seconds />
                </Show>
                {readiness}
                {reuse}
                <WorkView work=support.calibrating />
                <div class="stack" role="status">{move || support.notes.get().into_iter().map(note).collect_view()}</div>
                <StudyPanel state support viewers=Signal::derive(move || subjects.read().len()) />
                <Show when=move || !support.files.read().is_empty()><Corrections support /></Show>
            </div>
        </details>
    }
}

#[component]
fn Ready(support: Support, placed: Placed) -> impl IntoView {
    let previews = placed.scanpaths.iter().take(PREVIEWS).filter_map(|path| {
        let photo = support.picture(&path.name)?;
        let first = &path.fixations[..path.fixations.len().min(PREVIEWED_FIXATIONS)];
        Some(scanpath_thumbnail(&photo, first, &format!("The recorded gaze on {}", path.name)))
    });
    let previews = previews.collect_view();
    let missing = placed.missing.first().map(|first| first.message(remedies::site));
    let stray = (placed.off_picture > 0)
        .then(|| format!("Off the pictures, and not used: {}", counted(placed.off_picture, "fixation")));
    let notes =
        Vec::from_iter(stray.into_iter().chain(placed.notes.iter().map(|note| note.message(remedies::site))));
    let label = format!("Calibrate on {}", counted(placed.scanpaths.len(), "scanpath"));
    let scanpaths = StoredValue::new(placed.scanpaths);
    let has_starting_fixations = move || {
        let size_of = |name: &str| Some(support.picture(name)?.size);
        support.setup.get().recording_of(&scanpaths.read_value(), &size_of).starting_fixation
    };
    let start =
        move |_| support.calibrating.start("Reading the pictures", support.calibrate(scanpaths.get_value()));
    view! {
        <label class="field hint">
            <input
                type="checkbox"
                data-starting-fixation
                prop:checked=has_starting_fixations
                on:change:target=move |event| support.setup.write().starting_fixation = Some(event.target().checked())
            />
            {remedies::STARTING_FIXATION}
        </label>
        <div class="stack" data-preview>{previews}</div>
        {notes.into_iter().map(note).collect_view()}
        {missing.map(alert)}
        <button class="primary" data-calibrate disabled=move || support.calibrating.is_busy() on:click=start>{label}</button>
    }
}
