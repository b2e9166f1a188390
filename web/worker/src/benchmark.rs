//! How quickly this device predicts.

use anyhow::{Context, Result, anyhow};
use gazeprint_model::{Backbone, Model};
use gazeprint_protocol::{GpuCalls, Question, Speed, js_error};
use js_sys::{ArrayBuffer, Reflect, WebAssembly};
use wasm_bindgen::JsCast;

use crate::engine::Engine;
use crate::scope::scope;

const ROUNDS: usize = 5;

impl Engine {
    pub async fn benchmark(&mut self, networks: (&Model, &Backbone), question: Question) -> Result<Speed> {
        let clock = scope().performance().context("this browser has no clock for workers")?;
        let mut time = async |is_new_picture: bool| {
            if is_new_picture {
                self.forget_pictures();
            }
            let started = clock.now();
            self.predict(networks, question.clone()).await?;
            anyhow::Ok(clock.now() - started)
        };
        let (first_ms, before) = (time(true).await?, gpu_calls()?);
        let (mut pictures, mut viewers) = ([0.0; ROUNDS], [0.0; ROUNDS]);
        for round in 0..ROUNDS {
            (pictures[round], viewers[round]) = (time(true).await?, time(false).await?);
        }
        let (after, memory) = (gpu_calls()?, wasm_bindgen::memory().unchecked_into::<WebAssembly::Memory>());
        let each = |count: fn(GpuCalls) -> u32| (count(after) - count(before)) / ROUNDS as u32;
        Ok(Speed {
            backend: self.backend,
            first_ms,
            picture_ms: median(pictures),
            viewer_ms: median(viewers),
            megabytes: f64::from(memory.buffer().unchecked_into::<ArrayBuffer>().byte_length()) / 1e6,
            gpu: GpuCalls {
                dispatches: each(|calls| calls.dispatches),
                reads: each(|calls| calls.reads),
                ..after
            },
        })
    }
}

/// `worker.js` counts them.
fn gpu_calls() -> Result<GpuCalls> {
    let counts = Reflect::get(&scope(), &"gpuCalls".into()).map_err(js_error)?;
    serde_wasm_bindgen::from_value(counts).map_err(|error| anyhow!("{error}"))
}

fn median(mut times: [f64; ROUNDS]) -> f64 {
    times.sort_by(f64::total_cmp);
    times[ROUNDS / 2]
}
