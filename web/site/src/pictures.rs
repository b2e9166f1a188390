//! Choosing a picture, and a screenful of a long one.

use gazeprint_core::Screenful;
use gazeprint_logic::live::LiveSource;
use gazeprint_page::{Photo, alert};
use leptos::prelude::*;

use crate::files::{FileButton, PICTURE_TYPES};
use crate::gallery::Gallery;
use crate::intake::Intake;
use crate::keyed::keyed_rows;
use crate::state::State;

const REFUSALS_SHOWN: usize = 5;

#[component]
pub fn Pictures(state: State, intake: Intake) -> impl IntoView {
    let gallery = state.gallery;
    let is_used = move || state.live.get().is_none_or(|source| source == LiveSource::Clicks);
    let thumbnail = move |photo: Photo| {
        let url = photo.source();
        let title = photo.title.clone().unwrap_or(photo.name.clone());
        let own = photo.clone();
        let tip = title.clone();
        view! {
            <button
                title=tip
                aria-pressed=move || (gallery.photo().as_ref() == Some(&own) && is_used()).to_string()
                on:click=move |_| gallery.choose(photo.clone())
            >
                <img loading="lazy" src=url alt=title />
            </button>
        }
    };
    let own = keyed_rows(move || gallery.own.get(), |photo| photo.url.0.clone(), thumbnail);
    let samples = keyed_rows(move || gallery.samples.get(), |photo| photo.url.0.clone(), thumbnail);
    let refusals = move || {
        let refusals = gallery.refusals.get();
        let rest = refusals.len().checked_sub(REFUSALS_SHOWN).filter(|&rest| rest > 0);
        let rest = rest.map(|rest| format!("{rest} more files had trouble too"));
        refusals.into_iter().take(REFUSALS_SHOWN).chain(rest).map(alert).collect_view()
    };
    let remove = move || {
        let photo = gallery.photo().filter(|photo| gallery.own.get().contains(photo))?;
        Some(
            view! { <button class="link" data-remove-picture on:click=move |_| gallery.remove(photo.clone())>"Remove this picture"</button> },
        )
    };
    let missing = move || {
        let why = gallery.samples.failure().filter(|_| gallery.photo().is_some())?;
        Some(
            view! { {alert(why)} <button class="small" data-samples-again on:click=move |_| gallery.samples.try_again()>"Try again"</button> },
        )
    };
    view! {
        <section class="card">
            <h2>"Picture"</h2>
            <FileButton label="Add your own pictures" kind="picture" accept=PICTURE_TYPES on_files=move |files| intake.take(files, false) />
            <p class="hint">"Or drop or paste them anywhere. They stay in this browser until you remove them."</p>
            {refusals}
            <div class="thumbnails" data-own>
                {own}
            </div>
            {remove}
            <div class="thumbnails samples">
                {samples}
            </div>
            <button class="small" data-more-samples hidden=gallery.samples.are_wanted on:click=move |_| gallery.samples.are_wanted.set(true)>"More sample pictures"</button>
            {missing}
        </section>
    }
}

/// For any picture that may be a page, being half again as tall as it is wide.
#[component]
pub fn Screens(gallery: Gallery) -> impl IntoView {
    const CHOICES: [(Screenful, &str); 3] = [
        (Screenful::Whole, "All at once"),
        (Screenful::Desktop, "Desktop screens"),
        (Screenful::Phone, "Phone screens"),
    ];
    let may_be_a_page =
        move || gallery.photo().is_some_and(|photo| 2 * photo.size.height > 3 * photo.size.width);
    let count = move || gallery.viewports().len();
    let turn = move |step: usize| gallery.screen.set((gallery.screen.get() + step) % count());
    let is_split = move || count() > 1;
    view! {
        <Show when=may_be_a_page>
            <div class="row" data-screens>
                <label class="field">
                    "Seen as"
                    <select on:change:target=move |event| gallery.set_screenful(CHOICES[event.target().selected_index() as usize].0)>
                        {CHOICES.map(|(choice, label)| view! { <option prop:selected=move || gallery.screenful() == Some(choice)>{label}</option> })}
                    </select>
                </label>
                <Show when=is_split>
                    <div class="field">
                        <button aria-label="Screen above" on:click=move |_| turn(count() - 1)>"↑"</button>
                        <span role="status">{move || format!("Screen {} of {}", gallery.screen.get() + 1, count())}</span>
                        <button aria-label="Screen below" data-next-screen on:click=move |_| turn(1)>"↓"</button>
                    </div>
                </Show>
            </div>
        </Show>
    }
}
