//! The Web Workers. One runs the model, on WebGPU or on the CPU. Others, from the same download, track
//! faces and read files of gaze.

mod benchmark;
mod device;
mod engine;
mod faces;
mod inbox;
mod models;
mod reader;
mod scope;

use gazeprint_model::DeviceFailure;
use gazeprint_protocol::{Backend, ModelUrls, Reply, Request, Role};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::spawn_local;

use engine::Engine;
use inbox::Inbox;

#[wasm_bindgen]
pub fn start(role: JsValue) -> Result<(), JsValue> {
    console_error_panic_hook::set_once();
    match serde_wasm_bindgen::from_value(role)? {
        Role::Model { backend, backbone } => spawn_local(serve(backend, backbone)),
        Role::Faces { detector, mesh } => spawn_local(faces::serve([detector, mesh])),
        Role::Reader { files, options } => spawn_local(reader::serve(files, options)),
    }
    Ok(())
}

/// Answers requests one at a time, in order.
async fn serve(wanted: Option<Backend>, backbone: ModelUrls) {
    let inbox = Inbox::listen();
    let (device, backend) = device::choose(wanted).await;
    let mut engine = Engine::new(device, backend, backbone, inbox.clone());
    loop {
        let Request { id, model, job } = inbox.next().await;
        scope::post(&match engine.run(&model, job).await {
            Ok(answer) => Reply::Done { id, answer },
            Err(error) if error.is::<DeviceFailure>() => Reply::Broken { message: format!("{error:#}") },
            Err(error) => Reply::Failed { id, message: format!("{error:#}") },
        });
    }
}
