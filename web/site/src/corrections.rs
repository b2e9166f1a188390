//! Saying what a file of gaze does not. Each field shows the command line's flag, which errors name.

use anyhow::Result;
use gazeprint_import::{Choice, Fit, Options, Role};
use leptos::prelude::*;
use web_sys::HtmlInputElement;

use crate::support::Support;

const COLUMNS: [(Role, &str); 9] = [
    (Role::Name, "Picture"),
    (Role::Subject, "Viewer"),
    (Role::Trial, "Trial"),
    (Role::X, "Across"),
    (Role::Y, "Down"),
    (Role::Duration, "Duration"),
    (Role::Time, "Time"),
    (Role::Onset, "Start"),
    (Role::End, "End"),
];

#[component]
pub fn Corrections(support: Support) -> impl IntoView {
    let columns = move || {
        (!support.titles.read().is_empty())
            .then(|| COLUMNS.map(|(role, label)| column(support, role, label)).collect_view())
    };
    let is_needed = move || {
        support.reading.has_failed()
            || matches!(&*support.placed.read(), Some(Err(message)) if message.contains("--"))
    };
    // It stays open once the fault is mended, since the visitor is working in it.
    let is_open = Memo::new(move |was: Option<&bool>| is_needed() || was == Some(&true));
    let fits = Fit::ALL.iter().map(|(_, word)| view! { <option value=*word></option> }).collect_view();
    view! {
        <details data-corrections prop:open=is_open>
            <summary class="hint">"Correct how it is read"</summary>
            <div class="stack">
                {columns}
                {typed("Every picture", "stimulus", "from the file", move |text| {
                    support.read_with(|options| options.stimulus = text.map(Into::into));
                    Ok(())
                })}
                {typed("Screen", "screen", "WxH", move |text| {
                    support.placement.write().screen = text.map(str::parse).transpose()?;
                    Ok(())
                })}
                {typed("Picture on it", "fit", "from the file", move |text| {
                    support.placement.write().fit = text.map(str::parse).transpose()?;
                    Ok(())
                })}
                <datalist id="fit">{fits}</datalist>
                {menu(support, "Places in", "units", |options| &mut options.units)}
                {menu(support, "Counted from", "origin", |options| &mut options.origin)}
                {menu(support, "Times in", "time-unit", |options| &mut options.time_unit)}
                {menu(support, "Durations in", "duration-unit", |options| &mut options.duration_unit)}
                {menu(support, "Eye", "eye", |options| &mut options.eye)}
            </div>
        </details>
    }
}

fn setting(label: &'static str, flag: String, field: AnyView) -> AnyView {
    view! { <label class="setting" data-setting=flag.clone()><span>{label} <code>"--" {flag.clone()}</code></span> {field}</label> }.into_any()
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
    flag: &str,
    field: fn(&mut Options) -> &mut Option<C>,
) -> AnyView {
    let words = C::ALL.iter().map(|(_, word)| view! { <option>{*word}</option> }).collect_view();
    let field = view! {
        <select on:change:target=move |event| support.read_with(|options| *field(options) = C::parse(&event.target().value()).ok())>
            <option>"Automatic"</option>
            {words}
        </select>
    };
    setting(label, flag.into(), field.into_any())
}

/// `take` hears `None` when the field is emptied.
fn typed(
    label: &'static str,
    flag: &'static str,
    hint: &'static str,
    take: impl Fn(Option<&str>) -> Result<()> + 'static,
) -> AnyView {
    let changed = move |input: HtmlInputElement| {
        let problem = take(Some(input.value().trim()).filter(|text| !text.is_empty())).err();
        input.set_custom_validity(&problem.map(|error| error.to_string()).unwrap_or_default());
        input.report_validity();
    };
    let field = view! { <input type="text" list=(flag == "fit").then_some(flag) placeholder=hint on:change:target=move |event| changed(event.target()) /> };
    setting(label, flag.into(), field.into_any())
}
