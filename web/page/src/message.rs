//! An error or a remark on the page.

use gazeprint_logic::words::begins_with_a_word;
use leptos::prelude::*;

pub fn alert(message: String) -> AnyView {
    let is_sentence = begins_with_a_word(&message);
    view! { <p class="error" class:sentence=is_sentence role="alert">{message}</p> }.into_any()
}

pub fn note(message: String) -> AnyView {
    let is_sentence = begins_with_a_word(&message);
    view! { <p class="hint" class:sentence=is_sentence>{message}</p> }.into_any()
}
