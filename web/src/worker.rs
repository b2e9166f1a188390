//! The page's end of the model's worker. A worker that crashes or loses its GPU is replaced by
//! one on the CPU, and its unanswered requests are sent again.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use gazeprint_messages::{Answer, Backend, Job, Progress, Reply, Request};
use wasm_bindgen::prelude::*;
use web_sys::{Event, MessageEvent, Worker, WorkerOptions, WorkerType};

/// Trunk names it after the worker's crate.
const SCRIPT: &str = "./gazeprint-js_loader.js";

pub fn spawn(name: &str) -> Result<Worker, JsValue> {
    let options = WorkerOptions::new();
    options.set_type(WorkerType::Module);
    options.set_name(name);
    Worker::new_with_options(SCRIPT, &options)
}

pub enum Update {
    Progress(Progress),
    Done(Backend, Answer),
    Failed(String),
}

struct Pending {
    job: Job,
    listener: Rc<dyn Fn(Update)>,
}

#[derive(Clone)]
pub struct ModelWorker(Rc<RefCell<Link>>);

struct Link {
    backend: Option<Backend>,
    worker: Option<Worker>,
    is_listening: bool,
    last_id: u32,
    pending: BTreeMap<u32, Pending>,
}

impl Link {
    fn post(&self, id: u32, job: &Job) -> Result<(), JsValue> {
        let Some(worker) = self.worker.as_ref().filter(|_| self.is_listening) else { return Ok(()) };
        worker.post_message(&serde_wasm_bindgen::to_value(&Request {
            id,
            backend: self.backend,
            job: job.clone(),
        })?)
    }
}

impl ModelWorker {
    pub fn new(backend: Option<Backend>) -> Self {
        Self(Rc::new(RefCell::new(Link {
            backend,
            worker: None,
            is_listening: false,
            last_id: 0,
            pending: BTreeMap::new(),
        })))
    }

    /// Replaces any unanswered prediction, whose listener hears no more.
    pub fn send(&self, job: Job, listener: impl Fn(Update) + 'static) {
        let mut link = self.0.borrow_mut();
        link.last_id += 1;
        let id = link.last_id;
        let sent = link.post(id, &job);
        link.pending.retain(|_, earlier| !matches!(earlier.job, Job::Predict { .. }));
        link.pending.insert(id, Pending { job, listener: Rc::new(listener) });
        let has_worker = link.worker.is_some();
        drop(link);
        if sent.is_err() {
            self.recover("the request was too large");
        } else if !has_worker {
            self.start();
        }
    }

    fn start(&self) {
        let Ok(worker) = spawn("model") else {
            return self.recover("this browser cannot start a worker");
        };
        let this = self.clone();
        let on_message = Closure::<dyn Fn(MessageEvent)>::new(move |event: MessageEvent| {
            match serde_wasm_bindgen::from_value(event.data()) {
                Ok(reply) => this.receive(reply),
                Err(_) => this.recover("its worker is from another version of this page"),
            }
        });
        let this = self.clone();
        let on_error = Closure::<dyn Fn(Event)>::new(move |_| {
            this.recover("its worker crashed or could not be downloaded")
        });
        worker.set_onmessage(Some(on_message.into_js_value().unchecked_ref()));
        worker.set_onerror(Some(on_error.into_js_value().unchecked_ref()));
        self.0.borrow_mut().worker = Some(worker);
    }

    fn receive(&self, reply: Reply) {
        let mut link = self.0.borrow_mut();
        let mut finish = |id| link.pending.remove(&id).map(|pending| pending.listener);
        let (listener, update) = match reply {
            Reply::Done { id, backend, answer } => (finish(id), Update::Done(backend, answer)),
            Reply::Failed { id, message } => (finish(id), Update::Failed(message)),
            // The worker may still be at a replaced request, on whose work the next one waits.
            Reply::Progress { id, progress } => (
                link.pending.range(id..).next().map(|(_, next)| next.listener.clone()),
                Update::Progress(progress),
            ),
            Reply::Listening => {
                link.is_listening = true;
                let sent = link.pending.iter().try_for_each(|(&id, pending)| link.post(id, &pending.job));
                drop(link);
                return sent.unwrap_or_else(|_| self.recover("the request was too large"));
            }
            Reply::Broken { message } => {
                drop(link);
                return self.recover(&message);
            }
        };
        // A listener may send a request of its own.
        drop(link);
        if let Some(listener) = listener {
            listener(update);
        }
    }

    fn recover(&self, cause: &str) {
        let mut link = self.0.borrow_mut();
        if let Some(worker) = link.worker.take() {
            worker.set_onmessage(None);
            worker.set_onerror(None);
            worker.terminate();
        }
        link.is_listening = false;
        if link.backend.replace(Backend::Cpu) != Some(Backend::Cpu) {
            drop(link);
            return self.start();
        }
        let failed = std::mem::take(&mut link.pending);
        drop(link);
        for pending in failed.into_values() {
            (pending.listener)(Update::Failed(format!("the model stopped: {cause}")));
        }
    }
}
