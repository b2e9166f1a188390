//! The page's end of the model's worker, which starts with the first job. One that crashes or loses its
//! GPU is replaced by one on the CPU, and its unanswered requests are sent again.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use anyhow::{Result, anyhow, bail, ensure};
use futures::channel::oneshot::{Sender, channel};
use gazeprint_protocol::{
    Answer, Backend, Calibrated, Job, Lesson, ModelUrls, Order, PictureUrl, Prediction, Prepared, Progress,
    Question, Reply, Request, Role, Speed,
};
use wasm_bindgen::prelude::*;
use web_sys::{Event, MessageEvent};

use crate::host::{Host, Spawned};

const DISPOSED: &str = "this Gazeprint has been disposed of";
const MISMATCHED: &str = "the model answered another question";

/// Dropping a job's future cancels it. `on_progress` also hears of the jobs that it waits behind.
#[derive(Clone)]
pub struct Engine {
    pub host: Host,
    link: Rc<RefCell<Link>>,
}

#[derive(Default)]
struct Link {
    backend: Option<Backend>,
    worker: Option<Running>,
    is_disposed: bool,
    last_id: u32,
    pending: BTreeMap<u32, Pending>,
}

struct Running {
    worker: Spawned,
    is_listening: bool,
    has_answered: bool,
    _listeners: (Listener<MessageEvent>, Listener<Event>),
}

type Listener<E> = Closure<dyn Fn(E)>;

struct Pending {
    order: Order,
    on_progress: Rc<dyn Fn(Progress)>,
    answer: Sender<Result<Answer>>,
}

/// Cancels its request when dropped.
struct Ticket<'a>(&'a Engine, u32);

impl Engine {
    /// `None` leaves the backend to the worker.
    pub fn new(host: Host, backend: Option<Backend>) -> Self {
        Self { host, link: Rc::new(RefCell::new(Link { backend, ..Link::default() })) }
    }

    pub async fn prepare(
        &self,
        model: ModelUrls,
        picture: Option<PictureUrl>,
        on_progress: impl Fn(Progress) + 'static,
    ) -> Result<Prepared> {
        let Answer::Prepared(prepared) = self.run(model, Job::Prepare(picture), Rc::new(on_progress)).await?
        else {
            bail!(MISMATCHED)
        };
        Ok(prepared)
    }

    pub async fn predict(
        &self,
        model: ModelUrls,
        question: Question,
        on_progress: impl Fn(Progress) + 'static,
    ) -> Result<Prediction> {
        let Answer::Prediction(prediction) =
            self.run(model, Job::Predict(question), Rc::new(on_progress)).await?
        else {
            bail!(MISMATCHED)
        };
        Ok(prediction)
    }

    pub async fn calibrate(
        &self,
        model: ModelUrls,
        lesson: Lesson,
        on_progress: impl Fn(Progress) + 'static,
    ) -> Result<Calibrated> {
        let Answer::Profile(profile) = self.run(model, Job::Calibrate(lesson), Rc::new(on_progress)).await?
        else {
            bail!(MISMATCHED)
        };
        Ok(profile)
    }

    /// In a worker of its own, so that it starts cold and holds up no other job.
    pub async fn benchmark(
        host: Host,
        backend: Option<Backend>,
        model: ModelUrls,
        question: Question,
        on_progress: impl Fn(Progress) + 'static,
    ) -> Result<Speed> {
        struct Disposable(Engine);
        impl Drop for Disposable {
            fn drop(&mut self) {
                self.0.dispose();
            }
        }
        let engine = Disposable(Self::new(host, backend));
        let answer = engine.0.run(model, Job::Benchmark(question), Rc::new(on_progress)).await?;
        let Answer::Speed(speed) = answer else { bail!(MISMATCHED) };
        Ok(speed)
    }

    /// Ends the worker, and fails every job from now on.
    pub fn dispose(&self) {
        self.link.replace(Link { is_disposed: true, ..Link::default() });
    }

    async fn run(&self, model: ModelUrls, job: Job, on_progress: Rc<dyn Fn(Progress)>) -> Result<Answer> {
        let (answer, answered) = channel();
        let _ticket = {
            let mut link = self.link.borrow_mut();
            ensure!(!link.is_disposed, DISPOSED);
            link.last_id += 1;
            let (id, order) = (link.last_id, Order::Run(Request { id: link.last_id, model, job }.into()));
            link.post(&order);
            link.pending.insert(id, Pending { order, on_progress, answer });
            Ticket(self, id)
        };
        if self.link.borrow().worker.is_none() {
            self.start();
        }
        answered.await.unwrap_or_else(|_| bail!(DISPOSED))
    }

    fn start(&self) {
        let role = Role::Model { backend: self.link.borrow().backend, backbone: self.host.backbone() };
        let Ok(worker) = self.host.spawn(&role) else {
            return self.recover("this page may not start its worker");
        };
        let this = self.clone();
        let on_message = Closure::<dyn Fn(MessageEvent)>::new(move |event: MessageEvent| {
            match serde_wasm_bindgen::from_value(event.data()) {
                Ok(reply) => this.receive(reply),
                Err(_) => this.recover("its worker is from another version of this page"),
            }
        });
        let this = self.clone();
        let on_error = Closure::<dyn Fn(Event)>::new(move |event: Event| {
            event.prevent_default();
            this.recover("its worker crashed or could not be downloaded")
        });
        worker.set_onmessage(Some(on_message.as_ref().unchecked_ref()));
        worker.set_onerror(Some(on_error.as_ref().unchecked_ref()));
        self.link.borrow_mut().worker = Some(Running {
            worker,
            is_listening: false,
            has_answered: false,
            _listeners: (on_message, on_error),
        });
    }

    fn receive(&self, reply: Reply) {
        match reply {
            Reply::Done { id, answer } => self.link.borrow_mut().finish(id, Ok(answer)),
            Reply::Failed { id, message } => self.link.borrow_mut().finish(id, Err(anyhow!(message))),
            Reply::Progress(progress) => {
                // A listener may send a request of its own.
                let listeners =
                    Vec::from_iter(self.link.borrow().pending.values().map(|each| each.on_progress.clone()));
                listeners.iter().for_each(|listener| listener(progress.clone()));
            }
            Reply::Listening => {
                let mut link = self.link.borrow_mut();
                link.worker.iter_mut().for_each(|running| running.is_listening = true);
                link.pending.values().for_each(|pending| link.post(&pending.order));
            }
            Reply::Broken { message } => self.recover(&message),
            Reply::Seen { .. } | Reply::Read { .. } => self.recover(MISMATCHED),
        }
    }

    /// It gives up when a worker on the CPU fails before its first answer, so no job can crash one for ever.
    fn recover(&self, cause: &str) {
        let mut link = self.link.borrow_mut();
        let (had_started, had_answered) =
            link.worker.take().map_or((false, false), |running| (running.is_listening, running.has_answered));
        let had_gpu = had_started && link.backend.replace(Backend::Cpu) != Some(Backend::Cpu);
        if (had_gpu || had_answered) && !link.pending.is_empty() {
            drop(link);
            return self.start();
        }
        for id in Vec::from_iter(link.pending.keys().copied()) {
            link.finish(id, Err(anyhow!("the model stopped: {cause}")));
        }
    }
}

impl Link {
    fn post(&self, order: &Order) {
        if let Some(running) = self.worker.as_ref().filter(|running| running.is_listening) {
            let message = serde_wasm_bindgen::to_value(order).expect("orders are plain data");
            running.worker.post_message(&message).expect("plain data can be posted");
        }
    }

    fn finish(&mut self, id: u32, answer: Result<Answer>) {
        self.worker.iter_mut().for_each(|running| running.has_answered = true);
        if let Some(pending) = self.pending.remove(&id) {
            // Its future is alive, or its ticket would have removed it.
            let _ = pending.answer.send(answer);
        }
    }
}

impl Drop for Ticket<'_> {
    fn drop(&mut self) {
        let mut link = self.0.link.borrow_mut();
        if link.pending.remove(&self.1).is_some() {
            link.post(&Order::Cancel(self.1));
        }
    }
}
