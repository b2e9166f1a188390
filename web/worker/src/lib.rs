//! The Web Workers. One runs the model, and another from the same download tracks faces. `reader.rs` is a third.

mod backbone_module;
mod benchmark;
mod download;
mod faces;
mod host;
mod inbox;
mod jobs;
mod live;
mod reports;
mod runner;
mod scope;
mod vision;

use burn::prelude::Device;
use gazeprint::engine::Engine;
use gazeprint_core::Problem;
use gazeprint_model::DeviceFailure;
use gazeprint_protocol::{Backend, Files, Reply, Request, Role, from_js};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::spawn_local;

use host::Browser;
use inbox::Inbox;
use jobs::Jobs;
use vision::Shared;

#[wasm_bindgen]
pub fn start(role: JsValue) -> Result<(), JsValue> {
    console_error_panic_hook::set_once();
    match from_js(role).map_err(|error| error.to_string())? {
        Role::Model { backend, files } => spawn_local(serve(backend, files)),
        Role::Faces { detector, mesh } => spawn_local(faces::serve([detector, mesh])),
    }
    Ok(())
}

/// Answers requests one at a time, in order.
async fn serve(wanted: Option<Backend>, files: Files) {
    let inbox = Inbox::listen();
    let vision = Shared::new(files.clone(), wanted).await.into();
    let host = Browser { files, vision, own: Default::default(), features: Default::default() };
    let mut jobs =
        Jobs { engine: Engine::new(host, Device::flex()), inbox: inbox.clone(), kept: Default::default() };
    loop {
        let Request { id, models, job } = inbox.next().await;
        scope::post(&match jobs.run(models, job).await {
            Ok(answer) => Reply::Done { id, answer },
            Err(error) if error.is::<DeviceFailure>() => Reply::Broken { message: format!("{error:#}") },
            Err(error) => Reply::Failed { id, problem: Problem::of(&error) },
        });
    }
}
