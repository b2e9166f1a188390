use futures::future::{AbortHandle, abortable};
use wasm_bindgen_futures::spawn_local;

/// Work that ends when this is dropped, and cancels the job that it was waiting for.
pub struct Task(AbortHandle);

impl Task {
    pub fn spawn(work: impl Future<Output = ()> + 'static) -> Self {
        let (work, handle) = abortable(work);
        spawn_local(async { work.await.unwrap_or_default() });
        Self(handle)
    }
}

impl Drop for Task {
    fn drop(&mut self) {
        self.0.abort();
    }
}
