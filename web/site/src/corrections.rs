//! The settings for what a file of gaze leaves out or gets wrong. Each shows the value that is in use.

use anyhow::Result;
use gazeprint_core::gaze::Quality;
use gazeprint_import::{Choice, Fit, Options, Role};
use gazeprint_logic::remedies::{self, COLUMNS, USUAL_COLUMNS};
use leptos::prelude::*;
use web_sys::HtmlInputElement;

use crate::support::Support;

const AUTOMATIC: &str = "Automatic";

#[component]
pub fn Corrections(support: Support) -> impl IntoView {
    let Support { options, placement, setup, .. } = support;
    let columns = move |roles: &'static [(Role, &'static str)]| {
        roles.iter().map(|&(role, label)| column(support, role, label)).collect_view()
    };
    let is_needed = move || {
        support.reading.has_failed()
            || support.calibrating.has_failed()
            || matches!(&*support.placed.read(), Some(Err(problem)) if problem.remedies.iter().any(|remedy| remedies::correction(remedy).is_some()))
    };
    // It stays open once the error is gone, since the visitor is working in it.
    let is_open = Memo::new(move |was: Option<&bool>| is_needed() || was == Some(&true));
    let fits = Fit::ALL.iter().map(|(_, word)| view! { <option value=*word></option> }).collect_view();
    let words = move |label, name, field: fn(&mut Options) -> &mut Option<String>| {
        text_field(
            label,
            name,
            "from the file",
            move || field(&mut options.get()).take(),
            move |text| {
                support.read_with(|options| *field(options) = text.map(Into::into));
                Ok(())
            },
        )
    };
    let qualities = move || {
        Vec::from_iter([AUTOMATIC.into()].into_iter().chain(Quality::ALL.map(|quality| quality.to_string())))
    };
    view! {
        <details data-corrections prop:open=is_open>
            <summary class="hint">{remedies::CORRECTIONS}</summary>
            <div class="stack">
                <Show when=move || !support.titles.read().is_empty()>
                    {columns(&COLUMNS[..USUAL_COLUMNS])}
                    <details class="more-columns">
                        <summary class="hint">"More columns"</summary>
                        <div class="stack">{columns(&COLUMNS[USUAL_COLUMNS..])}</div>
                    </details>
                </Show>
                {words(remedies::STIMULUS, "stimulus", |options| &mut options.stimulus)}
                {text_field(remedies::SCREEN, "screen", "WxH", move || placement.get().screen.map(|size| size.to_string()), move |text| {
                    placement.write().screen = text.map(str::parse).transpose()?;
                    Ok(())
                })}
                {text_field(remedies::FIT, "fit", "from the file", move || placement.get().fit.map(|fit| fit.to_string()), move |text| {
                    placement.write().fit = text.map(str::parse).transpose()?;
                    Ok(())
                })}
                <datalist id="fit">{fits}</datalist>
                {choice(support, remedies::UNITS, "units", |options| &mut options.units)}
                {choice(support, remedies::ORIGIN, "origin", |options| &mut options.origin)}
                {choice(support, remedies::TIME_UNIT, "time-unit", |options| &mut options.time_unit)}
                {choice(support, remedies::DURATION_UNIT, "duration-unit", |options| &mut options.duration_unit)}
                {choice(support, remedies::EYE, "eye", |options| &mut options.eye)}
                {words(remedies::ONSET_MESSAGE, "onset-message", |options| &mut options.onset_message)}
                {words(remedies::OFFSET_MESSAGE, "offset-message", |options| &mut options.offset_message)}
                {text_field(remedies::JITTER, "jitter", "estimated", move || options.read().jitter.map(|pixels| pixels.to_string()), move |text| {
                    let jitter = text.map(Options::parse_jitter).transpose()?;
                    support.read_with(|options| options.jitter = jitter);
                    Ok(())
                })}
                {menu(
                    remedies::WEBCAM,
                    "webcam".into(),
                    Signal::derive(move || (qualities(), setup.read().webcam.map_or(0, |quality| 1 + quality as usize))),
                    Callback::new(move |index: usize| setup.write().webcam = index.checked_sub(1).map(|index| Quality::ALL[index])),
                )}
                <label class="field hint">
                    <input
                        type="checkbox"
                        data-trust-tracker
                        prop:checked=move || setup.read().trusts_tracker
                        on:change:target=move |event| setup.write().trusts_tracker = event.target().checked()
                    />
                    {remedies::TRUST_TRACKER}
                </label>
            </div>
        </details>
    }
}

fn setting(label: &'static str, name: String, field: AnyView) -> AnyView {
    view! { <label class="setting" data-setting=name><span>{label}</span> {field}</label> }.into_any()
}

/// `shown` is its entries, and the chosen one's index.
fn menu(
    label: &'static str,
    name: String,
    shown: Signal<(Vec<String>, usize)>,
    on_change: Callback<usize>,
) -> AnyView {
    let entries = move || {
        let (entries, chosen) = shown.get();
        (0..)
            .zip(entries)
            .map(|(index, entry)| view! { <option prop:selected=index == chosen>{entry}</option> })
            .collect_view()
    };
    let field = view! { <select on:change:target=move |event| on_change.run(event.target().selected_index() as usize)>{entries}</select> };
    setting(label, name, field.into_any())
}

fn column(support: Support, role: Role, label: &'static str) -> AnyView {
    // No title means that there is no such column.
    let titles = move || [vec![String::new()], support.titles.get()].concat();
    let shown = move || {
        let chosen = titles().iter().position(|title| support.options.read().column(role) == Some(title));
        let study = support.study.get().filter(|_| chosen.is_none());
        let found =
            study.and_then(|study| Some(study.columns.iter().find(|(found, _)| *found == role)?.1.clone()));
        let first = [found.map_or(AUTOMATIC.into(), |title| format!("{title} (automatic)")), "None".into()];
        (first.into_iter().chain(support.titles.get()).collect(), chosen.map_or(0, |index| index + 1))
    };
    let choose = move |index: usize| {
        let title = index.checked_sub(1).and_then(|index| titles().get(index).cloned());
        support.read_with(|options| {
            options.columns.retain(|(mapped, _)| *mapped != role);
            options.columns.extend(title.map(|title| (role, title)));
        });
    };
    menu(label, format!("column {}", role.word()), Signal::derive(shown), Callback::new(choose))
}

fn choice<C: Choice>(
    support: Support,
    label: &'static str,
    name: &str,
    field: fn(&mut Options) -> &mut Option<C>,
) -> AnyView {
    let shown = move || {
        let chosen =
            C::ALL.iter().position(|&(choice, _)| *field(&mut support.options.get()) == Some(choice));
        let words = [AUTOMATIC].into_iter().chain(C::ALL.iter().map(|&(_, word)| word));
        (words.map(Into::into).collect(), chosen.map_or(0, |index| index + 1))
    };
    let choose = move |index: usize| {
        support.read_with(|options| *field(options) = index.checked_sub(1).map(|index| C::ALL[index].0))
    };
    menu(label, name.into(), Signal::derive(shown), Callback::new(choose))
}

/// `on_change` gets `None` when the field is emptied.
fn text_field(
    label: &'static str,
    name: &'static str,
    hint: &'static str,
    value: impl Fn() -> Option<String> + Send + Sync + 'static,
    on_change: impl Fn(Option<&str>) -> Result<()> + 'static,
) -> AnyView {
    let changed = move |input: HtmlInputElement| {
        let problem = on_change(Some(input.value().trim()).filter(|text| !text.is_empty())).err();
        input.set_custom_validity(&problem.map(|error| error.to_string()).unwrap_or_default());
        input.report_validity();
    };
    let value = Memo::new(move |_| value().unwrap_or_default());
    let field = view! { <input type="text" list=(name == "fit").then_some(name) placeholder=hint prop:value=value on:change:target=move |event| changed(event.target()) /> };
    setting(label, name.into(), field.into_any())
}
