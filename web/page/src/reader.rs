//! The page's end of a worker that reads files of gaze, so that a large one blocks nothing.

use anyhow::{Result, bail};
use futures::StreamExt;
use futures::channel::mpsc::unbounded;
use gazeprint_core::Problem;
use gazeprint_import::{Options, Study};
use gazeprint_protocol::{Progress, Reading, Reply, from_js};
use wasm_bindgen::prelude::*;
use web_sys::{Event, File, MessageEvent};

use crate::{Host, ObjectUrl, js_error};

/// The titles of the first file's columns, and what was read. Dropping the future ends the worker.
pub async fn read_gaze(
    host: &Host,
    files: &[File],
    options: Options,
    on_progress: impl Fn(Progress),
) -> Result<(Vec<String>, Result<Box<Study>, Problem>)> {
    let urls = files.iter().map(|file| ObjectUrl::of(file)).collect::<Result<Vec<_>>>()?;
    let files = files.iter().zip(&urls).map(|(file, url)| (file.name(), url.0.clone())).collect();
    let (sender, mut replies) = unbounded();
    // An error event gives `None`.
    let listener = Closure::<dyn Fn(Event)>::new(move |event: Event| {
        let reply = event.dyn_ref::<MessageEvent>().and_then(|event| from_js(event.data()).ok());
        let _ = sender.unbounded_send(reply);
    });
    let worker = host
        .spawn(&Reading { reader: host.files.module("gazeprint-reader"), files, options })
        .map_err(js_error)?;
    worker.set_onmessage(Some(listener.as_ref().unchecked_ref()));
    worker.set_onerror(Some(listener.as_ref().unchecked_ref()));
    loop {
        match replies.next().await.flatten() {
            Some(Reply::Progress(progress)) => on_progress(progress),
            Some(Reply::Read { titles, study }) => return Ok((titles, study)),
            Some(Reply::Broken { message }) => bail!("reading stopped: {message}"),
            _ => bail!("reading stopped: its worker crashed or could not be downloaded"),
        }
    }
}
