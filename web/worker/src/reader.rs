//! The worker that reads a visitor's files of gaze, a piece at a time. Most visits never download it.

mod scope;

use std::io::{BufReader, Error, Read};

use anyhow::Result;
use gazeprint_core::Problem;
use gazeprint_import::Source;
use gazeprint_protocol::{Reading, Reply, from_js, js_error};
use js_sys::Uint8Array;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::{JsFuture, spawn_local};
use web_sys::{Blob, FileReaderSync, Response};

use crate::scope::{post, report, scope};

const PIECE_BYTES: usize = 4 << 20;

fn main() {
    console_error_panic_hook::set_once();
}

#[wasm_bindgen]
pub fn read(reading: JsValue) -> Result<(), JsValue> {
    spawn_local(serve(from_js(reading).map_err(|error| error.to_string())?));
    Ok(())
}

async fn serve(Reading { files, options, .. }: Reading) {
    let mut sources = Vec::new();
    let mut titles = Vec::new();
    let study = async {
        for (name, url) in files {
            let blob = blob_at(&url).await.map_err(js_error)?;
            let bytes = blob.size() as u64;
            let open = move || -> Result<Box<dyn Read>> {
                Ok(Box::new(BufReader::with_capacity(PIECE_BYTES, Pieces { blob: blob.clone(), done: 0.0 })))
            };
            sources.push(Source { name, bytes, open: Box::new(open) });
        }
        titles = sources.iter().find_map(|source| gazeprint_import::titles(source).ok()).unwrap_or_default();
        gazeprint_import::read_readable(&sources, &options).map(Box::new)
    };
    let study = study.await.map_err(|error| Problem::of(&error));
    post(&Reply::Read { titles, study });
}

async fn blob_at(url: &str) -> Result<Blob, JsValue> {
    let response: Response = JsFuture::from(scope().fetch_with_str(url)).await?.unchecked_into();
    Ok(JsFuture::from(response.blob()?).await?.unchecked_into())
}

struct Pieces {
    blob: Blob,
    done: f64,
}

impl Read for Pieces {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        report("Reading".into(), Some(self.done / self.blob.size().max(1.0)));
        let piece = self.blob.slice_with_f64_and_f64(self.done, self.done + buffer.len() as f64);
        let bytes = piece.and_then(|piece| FileReaderSync::new()?.read_as_array_buffer(&piece));
        let bytes =
            Uint8Array::new(&bytes.map_err(|_| Error::other("it cannot be read; choose it again"))?.into());
        let count = bytes.length() as usize;
        bytes.copy_to(&mut buffer[..count]);
        self.done += count as f64;
        Ok(count)
    }
}
