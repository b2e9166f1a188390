//! One area on both designs: its places, its figures and their difference.

use gazeprint_core::{Area, AreaChange, AreaResult};
use leptos::prelude::*;

use super::Designs;
use crate::area_fields::{NameField, SideFields};
use crate::area_figures::{attention_row, change_row, figure_table};

#[component]
pub fn AreaRow(designs: Designs, name: String, moving: RwSignal<Option<String>>) -> impl IntoView {
    let name = StoredValue::new(name);
    let is_it = move |area: &Area| area.name == *name.read_value();
    let rename = move |new: String| {
        designs.edit_both(|areas| {
            areas.iter_mut().filter(|area| is_it(area)).for_each(|area| area.name = new.clone())
        })
    };
    let places = [(0, "On A"), (1, "On B")].map(|(design, label)| {
        let area = Memo::new(move |_| designs.area(design, &name.read_value()));
        view! {
            <Show when=move || area.read().is_some()>
                <div class="sides" role="group" aria-label=label>
                    <span>{label}</span>
                    <SideFields area on_change=Callback::new(move |area| designs.put(design, area)) />
                </div>
            </Show>
        }
    });
    let figures = move || {
        let compared = designs.compared()?;
        let first = designs.pair.get()?[0].name.clone();
        let own = Vec::from_iter(compared.results.iter().filter(|result| is_it(&result.area)).cloned());
        let tables = compared.viewers.iter().map(|(subject, label)| {
            let own = Vec::from_iter(own.iter().filter(|result| result.subject == *subject).cloned());
            let each = own.iter().map(|result| {
                attention_row(if result.image == first { "A" } else { "B" }, &result.attention)
            });
            let changes = AreaResult::changes(&own)
                .into_iter()
                .map(|AreaChange { change, .. }| change_row("B − A", change));
            figure_table(label, each.chain(changes).collect())
        });
        Some(tables.collect_view())
    };
    let is_moving = move || moving.read().as_ref() == Some(&*name.read_value());
    view! {
        <div class="area" role="group" aria-label=name.get_value() data-area>
            <div class="named">
                <NameField name=Signal::derive(move || name.get_value()) taken=Signal::derive(move || designs.names()) on_change=Callback::new(rename) />
                <button class="small" data-move-area aria-pressed=move || is_moving().to_string() on:click=move |_| moving.set((!is_moving()).then(|| name.get_value()))>"Redraw"</button>
                <button class="small" on:click=move |_| designs.edit_both(|areas| areas.retain(|area| !is_it(area)))>"Remove"</button>
            </div>
            {places}
            {figures}
        </div>
    }
}
