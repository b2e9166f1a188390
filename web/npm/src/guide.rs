//! The guided calibration on someone else's page.

use std::cell::RefCell;
use std::rc::Rc;

use anyhow::Result;
use gazeprint_page::flow::{CALIBRATION_FOLDER, Calibration, Flow, FlowDialog, FlowOptions};
use gazeprint_protocol::to_js;
use gazeprint_webcam::Source;
use js_sys::{Function, Promise};
use leptos::prelude::*;
use serde_json::json;
use wasm_bindgen::prelude::*;
use web_sys::HtmlElement;

use crate::{Core, thrown};

const PRIVACY: &str =
    "Your gaze on the pictures, and the profile made from it, are handed to the page that you are on.";

/// Its signals are never disposed of, since a camera or a download may still write to them.
#[wasm_bindgen]
pub struct Guide {
    flow: Flow,
    /// How to resolve and reject the promise of `open`.
    waiting: Rc<RefCell<Option<[Function; 2]>>>,
}

#[wasm_bindgen]
impl Guide {
    #[wasm_bindgen(constructor)]
    pub fn new(
        core: &Core,
        parent: HtmlElement,
        pointer: bool,
        folder: Option<String>,
        subject: String,
        on_pointer: Option<Function>,
    ) -> Guide {
        let waiting = Rc::new(RefCell::new(None::<[Function; 2]>));
        let settle = waiting.clone();
        let camera = core.camera.clone();
        let flow = Flow::new(FlowOptions {
            engine: core.engine.clone(),
            models: core.models.clone(),
            source: if pointer { Source::Pointer } else { Source::Webcam },
            folder: folder.unwrap_or(CALIBRATION_FOLDER.into()),
            privacy: PRIVACY,
            subject,
            on_profile: Box::new(|_, _| {}),
            on_pointer: on_pointer.map(|tell| Box::new(move || drop(tell.call0(&JsValue::NULL))) as _),
        });
        let mounted = leptos::mount::mount_to(parent, move || {
            Effect::new(move || {
                let is_over = !flow.recorder.is_open.get() && !flow.is_building();
                let Some([resolve, reject]) = settle.borrow_mut().take_if(|_| is_over) else { return };
                let ending = match flow.calibration() {
                    Some(calibration) => {
                        flow.start_over();
                        camera.replace(calibration.camera.clone());
                        files(flow, &calibration)
                    }
                    None => flow.failure().map_or(Ok(JsValue::NULL), |problem| Err(problem.into())),
                };
                // Settling a promise throws nothing.
                let _ = ending.map_or_else(
                    |error| reject.call1(&JsValue::NULL, &thrown(error)),
                    |files| resolve.call1(&JsValue::NULL, &files),
                );
            });
            view! { <FlowDialog flow /> }
        });
        mounted.forget();
        Self { flow, waiting }
    }

    pub fn styles() -> String {
        gazeprint_page::flow::STYLES.into()
    }

    /// Settles when the dialog has closed and any profile is ready.
    pub fn open(&self) -> Promise {
        self.flow.open();
        Promise::new(&mut |resolve, reject| drop(self.waiting.replace(Some([resolve, reject]))))
    }

    /// Releases the camera and forgets the recording.
    pub fn abandon(&self) {
        self.flow.start_over();
        self.flow.recorder.close();
    }
}

fn files(flow: Flow, Calibration { profile, recording, .. }: &Calibration) -> Result<JsValue> {
    let [samples, fixations, quality] = flow.files(recording)?;
    Ok(to_js(
        &json!({"profile": profile.write()?, "samples": samples, "fixations": fixations, "quality": quality}),
    ))
}
