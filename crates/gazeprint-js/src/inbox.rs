//! Requests that wait their turn.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;
use std::task::{Poll, Waker};

use gazeprint_messages::{Job, Reply, Request};
use wasm_bindgen::prelude::*;
use web_sys::MessageEvent;

use crate::scope::{post, scope};

#[derive(Clone, Default)]
pub struct Inbox(Rc<RefCell<Queue>>);

#[derive(Default)]
struct Queue {
    requests: VecDeque<Request>,
    waiting: Option<Waker>,
}

impl Inbox {
    pub fn listen() -> Self {
        let inbox = Self::default();
        let queue = inbox.0.clone();
        let on_message = Closure::<dyn Fn(MessageEvent)>::new(move |event: MessageEvent| {
            let request = match serde_wasm_bindgen::from_value(event.data()) {
                Ok(request) => request,
                Err(error) => {
                    return post(&Reply::Broken { message: format!("an unreadable request: {error}") });
                }
            };
            let mut queue = queue.borrow_mut();
            queue.requests.retain(|earlier| !matches!(earlier.job, Job::Predict { .. }));
            queue.requests.push_back(request);
            if let Some(waker) = queue.waiting.take() {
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
            queue.waiting = Some(context.waker().clone());
            queue.requests.pop_front().map_or(Poll::Pending, Poll::Ready)
        })
        .await
    }

    /// Whether a waiting request has no use for the features of `picture`.
    pub fn has_moved_on_from(&self, picture: &[u8]) -> bool {
        let is_about_it =
            |job: &Job| matches!(job, Job::Predict { picture: next, .. } if next.bytes == picture);
        self.0.borrow().requests.iter().any(|request| !is_about_it(&request.job))
    }
}
