use gazeprint_core::Fixation;
use gazeprint_core::draw::{Drawing, Layer};
use leptos::prelude::*;

use crate::Photo;

pub fn scanpath_thumbnail(photo: &Photo, fixations: &[Fixation], description: &str) -> impl IntoView + use<> {
    let layers = [Layer { label: "", draws: vec![fixations] }];
    // It holds numbers only, so it is safe as markup.
    let drawing = Drawing { mark_scale: 2.2, ..Drawing::new(photo.size.into(), &layers) }.svg();
    view! {
        <div class="frame">
            <img src=photo.source() alt=description.to_owned() />
            <div inner_html=drawing aria-hidden="true"></div>
        </div>
    }
}
