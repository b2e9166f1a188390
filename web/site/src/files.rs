//! Files in and out of the page.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use gazeprint_page::{ObjectUrl, js_error};
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::{File, FileList, HtmlAnchorElement};

pub const PICTURE_TYPES: &str = "image/jpeg,image/png,image/webp";
pub const MODEL_TYPES: &str = ".json,.safetensors";

pub fn files_in(list: Option<FileList>) -> Vec<File> {
    list.map(|list| (0..list.length()).filter_map(|index| list.get(index)).collect()).unwrap_or_default()
}

/// The input gets the attribute `data-{kind}`.
#[component]
pub fn FileButton(
    label: &'static str,
    kind: &'static str,
    #[prop(into)] accept: String,
    on_files: impl Fn(Vec<File>) + 'static,
) -> impl IntoView {
    let input = view! {
        <input
            type="file"
            multiple
            accept=accept
            on:change:target=move |event| {
                let files = files_in(event.target().files());
                // Choosing the same file again is then a change too.
                event.target().set_value("");
                on_files(files);
            }
        />
    };
    view! { <label class="button">{label} {input.attr(format!("data-{kind}"), "")}</label> }
}

pub fn save(name: &str, url: Arc<ObjectUrl>) -> Result<()> {
    let link: HtmlAnchorElement = document().create_element("a").map_err(js_error)?.unchecked_into();
    link.set_href(&url.0);
    link.set_download(name);
    link.click();
    // Some browsers read it only once the visitor has chosen a folder.
    set_timeout(move || drop(url), Duration::from_secs(300));
    Ok(())
}
