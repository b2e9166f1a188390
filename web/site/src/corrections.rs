//! The settings for what a file of gaze leaves out or gets wrong.

use anyhow::Result;
use gazeprint_import::{Choice, Fit, Options, Role};
use gazeprint_logic::remedies::{self, COLUMNS};
use leptos::prelude::*;
use web_sys::HtmlInputElement;

use crate::support::Support;

#[component]
pub fn Corrections(support: Support) -> impl IntoView {
    let columns = move || {
        (!support.titles.read().is_empty())
            .then(|| COLUMNS.map(|(role, label)| column(support, role, label)).collect_view())
    };
    let is_needed = move || {
        support.reading.has_failed()
            || support.calibrating.has_failed()
            || matches!(&*support.placed.read(), Some(Err(problem)) if problem.remedies.iter().any(|remedy| remedies::correction(remedy).is_some()))
    };
    // It stays open once the error is gone, since the visitor is working in it.
    let is_open = Memo::new(move |was: Option<&bool>| is_needed() || was == Some(&true));
    let fits = Fit::ALL.iter().map(|(_, word)| view! { <option value=*word></option> }).collect_view();
    view! {
        <details data-corrections prop:open=is_open>
            <summary class="hint">{remedies::CORRECTIONS}</summary>
            <div class="stack">
                {columns}
                {text_field(remedies::STIMULUS, "stimulus", "from the file", move |text| {
                    support.read_with(|options| options.stimulus = text.map(Into::into));
                    Ok(())
                })}
                {text_field(remedies::SCREEN, "screen", "WxH", move |text| {
                    support.placement.write().screen = text.map(str::parse).transpose()?;
                    Ok(())
                })}
                {text_field(remedies::FIT, "fit", "from the file", move |text| {
                    support.placement.write().fit = text.map(str::parse).transpose()?;
                    Ok(())
                })}
                <datalist id="fit">{fits}</datalist>
                {menu(support, remedies::UNITS, "units", |options| &mut options.units)}
                {menu(support, remedies::ORIGIN, "origin", |options| &mut options.origin)}
                {menu(support, remedies::TIME_UNIT, "time-unit", |options| &mut options.time_unit)}
                {menu(support, remedies::DURATION_UNIT, "duration-unit", |options| &mut options.duration_unit)}
                {menu(support, remedies::EYE, "eye", |options| &mut options.eye)}
                {text_field(remedies::ONSET_MESSAGE, "onset-message", "from the file", move |text| {
                    support.read_with(|options| options.onset_message = text.map(Into::into));
                    Ok(())
                })}
                {text_field(remedies::OFFSET_MESSAGE, "offset-message", "from the file", move |text| {
                    support.read_with(|options| options.offset_message = text.map(Into::into));
                    Ok(())
                })}
                <label class="field hint">
                    <input
                        type="checkbox"
                        data-trust-tracker
                        prop:checked=move || support.setup.read().trusts_tracker
                        on:change:target=move |event| support.setup.write().trusts_tracker = event.target().checked()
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

fn column(support: Support, role: Role, label: &'static str) -> AnyView {
    let found = move || {
        let study = support.study.get().filter(|_| support.options.read().column(role).is_none());
        let title =
            study.and_then(|study| Some(study.columns.iter().find(|(found, _)| *found == role)?.1.clone()));
        title.map_or("Automatic".into(), |title| format!("{title} (automatic)"))
    };
    let chosen = move |index: i32| {
        let title = (index > 0).then(|| {
            support.titles.read_untracked().get((index as usize).wrapping_sub(2)).cloned().unwrap_or_default()
        });
        support.read_with(|options| {
            options.columns.retain(|(mapped, _)| *mapped != role);
            options.columns.extend(title.map(|title| (role, title)));
        });
    };
    let titles = support.titles.get_untracked().into_iter().map(|title| view! { <option>{title}</option> });
    let field = view! {
        <select on:change:target=move |event| chosen(event.target().selected_index())>
            <option>{found}</option>
            <option>"None"</option>
            {titles.collect_view()}
        </select>
    };
    setting(label, format!("column {}", role.word()), field.into_any())
}

fn menu<C: Choice>(
    support: Support,
    label: &'static str,
    name: &str,
    field: fn(&mut Options) -> &mut Option<C>,
) -> AnyView {
    let words = C::ALL.iter().map(|(_, word)| view! { <option>{*word}</option> }).collect_view();
    let field = view! {
        <select on:change:target=move |event| support.read_with(|options| *field(options) = C::parse(&event.target().value()).ok())>
            <option>"Automatic"</option>
            {words}
        </select>
    };
    setting(label, name.into(), field.into_any())
}

/// `on_change` gets `None` when the field is emptied.
fn text_field(
    label: &'static str,
    name: &'static str,
    hint: &'static str,
    on_change: impl Fn(Option<&str>) -> Result<()> + 'static,
) -> AnyView {
    let changed = move |input: HtmlInputElement| {
        let problem = on_change(Some(input.value().trim()).filter(|text| !text.is_empty())).err();
        input.set_custom_validity(&problem.map(|error| error.to_string()).unwrap_or_default());
        input.report_validity();
    };
    let field = view! { <input type="text" list=(name == "fit").then_some(name) placeholder=hint on:change:target=move |event| changed(event.target()) /> };
    setting(label, name.into(), field.into_any())
}
