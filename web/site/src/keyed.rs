//! Lists whose rows keep their elements, and so the focus, while the list changes.

use leptos::prelude::*;

/// A row is built again only when its key changes. The boxes leave the page with one copy of `For`'s code.
pub fn keyed_rows<T: Send + 'static, V: IntoView + 'static>(
    items: impl Fn() -> Vec<T> + Send + 'static,
    key: fn(&T) -> String,
    row: impl Fn(T) -> V + Copy + Send + 'static,
) -> AnyView {
    let erased = move |item: T| -> Row { (key(&item), Box::new(move || row(item).into_any())) };
    rows(Box::new(move || items().into_iter().map(erased).collect()))
}

type Row = (String, Box<dyn FnOnce() -> AnyView + Send>);

fn rows(each: Box<dyn Fn() -> Vec<Row> + Send>) -> AnyView {
    view! { <For each key=|(key, _): &Row| key.clone() children=|(_, build): Row| build() /> }.into_any()
}
