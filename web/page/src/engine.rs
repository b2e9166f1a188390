//! The page's end of the model's worker, which starts with the first job. One that crashes or loses its
//! GPU is replaced by one on the CPU, and its unanswered requests are sent again.

use std::cell::RefCell;
use std::rc::Rc;

use anyhow::{Context, Result, anyhow, bail, ensure};
use futures::channel::oneshot::{Sender, channel};
use gazeprint_protocol::{
    Answer, Backend, CalibrateRequest, Calibrated, Files, Job, Models, Next, NextRequest, Order,
    PredictRequest, Prediction, PrepareRequest, Prepared, Progress, Reply, Request, Role, Speed, from_js,
    to_js,
};
use wasm_bindgen::prelude::*;
use web_sys::{Event, MessageEvent};

use crate::host::{Host, Spawned};

const DISPOSED: &str = "this Gazeprint has been disposed of";
const MISMATCHED: &str = "the worker sent an unexpected reply";

/// Dropping a job's future cancels it. `on_progress` also gets the progress of the jobs ahead of it.
#[derive(Clone)]
pub struct Engine {
    pub host: Host,
    connection: Rc<RefCell<Connection>>,
}

#[derive(Default)]
struct Connection {
    backend: Option<Backend>,
    worker: Option<Running>,
    is_disposed: bool,
    last_id: u32,
    pending: Vec<Pending>,
}

struct Running {
    worker: Spawned,
    is_listening: bool,
    has_answered: bool,
    _listeners: (Listener<MessageEvent>, Listener<Event>),
}

type Listener<E> = Closure<dyn Fn(E)>;

struct Pending {
    id: u32,
    order: Order,
    on_progress: Rc<dyn Fn(Progress)>,
    answer: Sender<Result<Answer>>,
}

struct CancelOnDrop<'a>(&'a Engine, u32);

impl Engine {
    /// `None` leaves the backend to the worker.
    pub fn new(host: Host, backend: Option<Backend>) -> Self {
        Self { host, connection: Rc::new(RefCell::new(Connection { backend, ..Connection::default() })) }
    }

    /// `T` is the kind of answer that the job has.
    pub async fn ask<T: TryFrom<Answer>>(
        &self,
        models: Models,
        job: Job,
        on_progress: impl Fn(Progress) + 'static,
    ) -> Result<T> {
        self.run(models, job, Rc::new(on_progress)).await?.try_into().ok().context(MISMATCHED)
    }

    pub async fn prepare(
        &self,
        models: Models,
        request: PrepareRequest,
        on_progress: impl Fn(Progress) + 'static,
    ) -> Result<Prepared> {
        self.ask(models, Job::Prepare(request), on_progress).await
    }

    pub async fn predict(
        &self,
        models: Models,
        request: PredictRequest,
        on_progress: impl Fn(Progress) + 'static,
    ) -> Result<Prediction> {
        self.ask(models, Job::Predict(request), on_progress).await
    }

    pub async fn next(
        &self,
        models: Models,
        request: NextRequest,
        on_progress: impl Fn(Progress) + 'static,
    ) -> Result<Next> {
        self.ask(models, Job::Next(request.into()), on_progress).await
    }

    pub async fn calibrate(
        &self,
        models: Models,
        request: CalibrateRequest,
        on_progress: impl Fn(Progress) + 'static,
    ) -> Result<Calibrated> {
        self.ask(models, Job::Calibrate(request), on_progress).await
    }

    /// In a worker of its own, so that it starts cold and holds up no other job.
    pub async fn benchmark(
        host: Host,
        backend: Option<Backend>,
        models: Models,
        request: PredictRequest,
        on_progress: impl Fn(Progress) + 'static,
    ) -> Result<Speed> {
        struct Disposable(Engine);
        impl Drop for Disposable {
            fn drop(&mut self) {
                self.0.dispose();
            }
        }
        let engine = Disposable(Self::new(host, backend));
        engine.0.ask(models, Job::Benchmark(request), on_progress).await
    }

    /// Ends the worker, and fails every job from now on.
    pub fn dispose(&self) {
        self.connection.replace(Connection { is_disposed: true, ..Connection::default() });
    }

    async fn run(&self, models: Models, job: Job, on_progress: Rc<dyn Fn(Progress)>) -> Result<Answer> {
        let (answer, answered) = channel();
        let _guard = {
            let mut connection = self.connection.borrow_mut();
            ensure!(!connection.is_disposed, DISPOSED);
            connection.last_id += 1;
            let id = connection.last_id;
            let order = Order::Run(Request { id, models, job }.into());
            connection.post(&order);
            connection.pending.push(Pending { id, order, on_progress, answer });
            CancelOnDrop(self, id)
        };
        if self.connection.borrow().worker.is_none() {
            self.start();
        }
        answered.await.unwrap_or_else(|_| bail!(DISPOSED))
    }

    fn start(&self) {
        let role =
            Role::Model { backend: self.connection.borrow().backend, files: Files::clone(&self.host.files) };
        let Ok(worker) = self.host.spawn(&role) else {
            return self.recover("this page may not start its worker");
        };
        let this = self.clone();
        let on_message =
            Closure::<dyn Fn(MessageEvent)>::new(move |event: MessageEvent| match from_js(event.data()) {
                Ok(reply) => this.receive(reply),
                Err(_) => this.recover("its worker is from another version of this page"),
            });
        let this = self.clone();
        let on_error = Closure::<dyn Fn(Event)>::new(move |event: Event| {
            event.prevent_default();
            this.recover("its worker crashed or could not be downloaded")
        });
        worker.set_onmessage(Some(on_message.as_ref().unchecked_ref()));
        worker.set_onerror(Some(on_error.as_ref().unchecked_ref()));
        self.connection.borrow_mut().worker = Some(Running {
            worker,
            is_listening: false,
            has_answered: false,
            _listeners: (on_message, on_error),
        });
    }

    fn receive(&self, reply: Reply) {
        match reply {
            Reply::Done { id, answer } => self.connection.borrow_mut().finish(id, Ok(answer)),
            Reply::Failed { id, problem } => self.connection.borrow_mut().finish(id, Err(problem.into())),
            Reply::Progress(progress) => {
                // A listener may send a request of its own.
                let listeners = Vec::from_iter(
                    self.connection.borrow().pending.iter().map(|each| each.on_progress.clone()),
                );
                listeners.iter().for_each(|listener| listener(progress.clone()));
            }
            Reply::Listening => {
                let mut connection = self.connection.borrow_mut();
                connection.worker.iter_mut().for_each(|running| running.is_listening = true);
                connection.pending.iter().for_each(|pending| connection.post(&pending.order));
            }
            Reply::Broken { message } => self.recover(&message),
            Reply::Tracked { .. } | Reply::Read { .. } => self.recover(MISMATCHED),
        }
    }

    /// It gives up when a worker on the CPU fails before its first answer, so no job can crash one for ever.
    fn recover(&self, cause: &str) {
        let mut connection = self.connection.borrow_mut();
        let (had_started, had_answered) = connection
            .worker
            .take()
            .map_or((false, false), |running| (running.is_listening, running.has_answered));
        let had_gpu = had_started && connection.backend.replace(Backend::Cpu) != Some(Backend::Cpu);
        if (had_gpu || had_answered) && !connection.pending.is_empty() {
            drop(connection);
            return self.start();
        }
        for id in Vec::from_iter(connection.pending.iter().map(|pending| pending.id)) {
            connection.finish(id, Err(anyhow!("the model stopped: {cause}")));
        }
    }
}

impl Connection {
    fn post(&self, order: &Order) {
        if let Some(running) = self.worker.as_ref().filter(|running| running.is_listening) {
            running.worker.post_message(&to_js(order)).expect("plain data can be posted");
        }
    }

    fn take(&mut self, id: u32) -> Option<Pending> {
        let index = self.pending.iter().position(|pending| pending.id == id)?;
        Some(self.pending.remove(index))
    }

    fn finish(&mut self, id: u32, answer: Result<Answer>) {
        self.worker.iter_mut().for_each(|running| running.has_answered = true);
        if let Some(pending) = self.take(id) {
            // Its future is alive, or its guard would have removed it.
            let _ = pending.answer.send(answer);
        }
    }
}

impl Drop for CancelOnDrop<'_> {
    fn drop(&mut self) {
        let mut connection = self.0.connection.borrow_mut();
        if connection.take(self.1).is_some() {
            connection.post(&Order::Cancel(self.1));
        }
    }
}
