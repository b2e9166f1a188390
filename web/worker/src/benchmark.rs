//! How quickly this device predicts.

use anyhow::{Context, Result};
use gazeprint::engine::ModelChoice;
use gazeprint_protocol::{GpuCalls, PredictRequest, Speed, from_js, js_error};
use js_sys::{ArrayBuffer, Reflect, WebAssembly};
use wasm_bindgen::JsCast;

use crate::jobs::Jobs;
use crate::scope::scope;

const ROUNDS: usize = 5;

impl Jobs {
    pub async fn benchmark(&mut self, choice: &ModelChoice, request: PredictRequest) -> Result<Speed> {
        // Downloads are not timed.
        self.engine.pipeline(choice, None, false).await?;
        let clock = scope().performance().context("this browser has no clock for workers")?;
        let mut time = async |is_new_picture: bool| {
            if is_new_picture {
                self.engine.host().features.take();
            }
            let started = clock.now();
            self.predict(choice, request.clone()).await?;
            anyhow::Ok(clock.now() - started)
        };
        let first_ms = time(true).await?;
        let before = gpu_calls()?;
        let mut pictures = [0.0; ROUNDS];
        let mut viewers = [0.0; ROUNDS];
        for round in 0..ROUNDS {
            (pictures[round], viewers[round]) = (time(true).await?, time(false).await?);
        }
        let after = gpu_calls()?;
        let memory = wasm_bindgen::memory().unchecked_into::<WebAssembly::Memory>();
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
    from_js(counts)
}

fn median(mut times: [f64; ROUNDS]) -> f64 {
    times.sort_by(f64::total_cmp);
    times[ROUNDS / 2]
}
