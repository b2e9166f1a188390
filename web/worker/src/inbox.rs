//! Requests that wait their turn.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;
use std::task::{Poll, Waker};

use anyhow::{Result, ensure};
use gazeprint_protocol::{Order, Reply, Request, from_js, js_error};
use js_sys::Promise;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{MessageChannel, MessageEvent};

use crate::scope::{post, report, scope};

#[derive(Clone, Default)]
pub struct Inbox(Rc<RefCell<Queue>>);

#[derive(Default)]
struct Queue {
    requests: VecDeque<Request>,
    /// The request under way, until it is cancelled.
    running: Option<u32>,
    waker: Option<Waker>,
}

impl Inbox {
    pub fn listen() -> Self {
        let inbox = Self::default();
        let queue = inbox.0.clone();
        let on_message = Closure::<dyn Fn(MessageEvent)>::new(move |event: MessageEvent| {
            let mut queue = queue.borrow_mut();
            match from_js(event.data()) {
                Ok(Order::Run(request)) => queue.requests.push_back(*request),
                Ok(Order::Cancel(id)) => {
                    queue.requests.retain(|request| request.id != id);
                    queue.running.take_if(|running| *running == id);
                }
                Err(error) => post(&Reply::Broken { message: format!("an unreadable request: {error}") }),
            }
            if let Some(waker) = queue.waker.take() {
                waker.wake();
            }
        });
        scope().set_onmessage(Some(on_message.into_js_value().unchecked_ref()));
        post(&Reply::Listening);
        inbox
    }

    pub async fn next(&self) -> Request {
        std::future::poll_fn(|context| {
            let mut queue = self.0.borrow_mut();
            queue.waker = Some(context.waker().clone());
            queue.running = queue.requests.front().map(|request| request.id);
            queue.requests.pop_front().map_or(Poll::Pending, Poll::Ready)
        })
        .await
    }

    /// Reports progress, or fails if the request under way has been cancelled.
    pub async fn checkpoint(&self, doing: &str, share: f64) -> Result<()> {
        yield_to_messages().await?;
        ensure!(self.0.borrow().running.is_some(), "cancelled");
        report(doing.into(), Some(share));
        Ok(())
    }
}

/// Lets waiting messages arrive. A timer would do, but hidden tabs slow timers down.
async fn yield_to_messages() -> Result<()> {
    let channel = MessageChannel::new().map_err(js_error)?;
    let arrival = Promise::new(&mut |resolve, _| channel.port1().set_onmessage(Some(&resolve)));
    channel.port2().post_message(&JsValue::NULL).map_err(js_error)?;
    JsFuture::from(arrival).await.map_err(js_error)?;
    channel.port1().close();
    Ok(())
}
