//! The site's Web Workers. One runs the model, on WebGPU or on the CPU. Another tracks faces, from the
//! same download.

mod device;
mod engine;
mod faces;
mod inbox;
mod models;
mod scope;

use gazeprint_messages::{FACE_WORKER, Reply, Request};
use gazeprint_model::DeviceFailure;
use wasm_bindgen_futures::spawn_local;

use engine::{Engine, Replaced};
use inbox::Inbox;

fn main() {
    console_error_panic_hook::set_once();
    if scope::scope().name() == FACE_WORKER { spawn_local(faces::serve()) } else { spawn_local(serve()) }
}

/// Answers requests one at a time, in order.
async fn serve() {
    let inbox = Inbox::listen();
    let mut request = inbox.next().await;
    let (device, backend) = device::choose(request.backend).await;
    let mut engine = Engine::new(device, inbox.clone());
    loop {
        let Request { id, job, .. } = request;
        match engine.run(id, job).await {
            Ok(answer) => scope::post(&Reply::Done { id, backend, answer }),
            Err(error) if error.is::<Replaced>() => {}
            Err(error) if error.is::<DeviceFailure>() => {
                scope::post(&Reply::Broken { message: format!("{error:#}") })
            }
            Err(error) => scope::post(&Reply::Failed { id, message: format!("{error:#}") }),
        }
        request = inbox.next().await;
    }
}
