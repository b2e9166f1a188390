//! The Web Workers. One runs the model, on WebGPU or on the CPU. Others, from the same download, track
//! faces and read files of gaze.

mod benchmark;
mod device;
mod faces;
mod host;
mod inbox;
mod jobs;
mod live;
mod reader;
mod reports;
mod scope;

use gazeprint::engine::Engine;
use gazeprint_core::Problem;
use gazeprint_model::{DeviceFailure, Precision};
use gazeprint_protocol::{Backend, Reply, Request, Role, from_js};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::spawn_local;

use host::Browser;
use inbox::Inbox;
use jobs::Jobs;

#[wasm_bindgen]
pub fn start(role: JsValue) -> Result<(), JsValue> {
    console_error_panic_hook::set_once();
    match from_js(role).map_err(|error| error.to_string())? {
        Role::Model { backend, backbone, built_in } => spawn_local(serve(
            backend,
            Browser { backbone, built_in, own: Default::default(), features: Default::default() },
        )),
        Role::Faces { detector, mesh } => spawn_local(faces::serve([detector, mesh])),
        Role::Reader { files, options } => spawn_local(reader::serve(files, options)),
    }
    Ok(())
}

/// Answers requests one at a time, in order.
async fn serve(wanted: Option<Backend>, host: Browser) {
    let inbox = Inbox::listen();
    let (device, backend) = device::choose(wanted).await;
    let mut jobs = Jobs {
        engine: Engine::new(host, Precision::Fast, device),
        backend,
        inbox: inbox.clone(),
        kept: Default::default(),
    };
    loop {
        let Request { id, models, job } = inbox.next().await;
        scope::post(&match jobs.run(models, job).await {
            Ok(answer) => Reply::Done { id, answer },
            Err(error) if error.is::<DeviceFailure>() => Reply::Broken { message: format!("{error:#}") },
            Err(error) => Reply::Failed { id, problem: Problem::of(&error) },
        });
    }
}
