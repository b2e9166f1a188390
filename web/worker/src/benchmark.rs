//! How quickly this device predicts.

use anyhow::{Context, Result};
use gazeprint::engine::ModelChoice;
use gazeprint_core::gaze::{Quality, Tracker, timeline};
use gazeprint_core::live::GazeSoFar;
use gazeprint_core::{Setup, Viewing};
use gazeprint_model::random_for;
use gazeprint_protocol::{GpuCalls, NextRequest, PredictRequest, Speed, Wants, from_js, js_error, to_js};
use js_sys::Reflect;
use wasm_bindgen::JsCast;
use web_sys::Performance;

use crate::backbone_module::megabytes;
use crate::jobs::Jobs;
use crate::scope::scope;

const ROUNDS: usize = 5;

impl Jobs {
    pub async fn benchmark(&mut self, choice: &ModelChoice, request: PredictRequest) -> Result<Speed> {
        self.engine.host().vision.uses_precomputed.set(false);
        self.runner().skip_trial();
        // Downloads are not timed.
        let module = self.runner().module().await?;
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
        let update_ms = self.time_updates(choice, request, &clock).await?;
        let each = |count: fn(GpuCalls) -> u32| (count(after) - count(before)) / ROUNDS as u32;
        Ok(Speed {
            backend: self.runner().backend(),
            first_ms,
            picture_ms: median(pictures),
            viewer_ms: median(viewers),
            update_ms,
            megabytes: megabytes(&wasm_bindgen::memory().unchecked_into()) + module.megabytes(),
            gpu: GpuCalls {
                dispatches: each(|calls| calls.dispatches),
                reads: each(|calls| calls.reads),
                ..after
            },
        })
    }

    /// The mean along a few drawn scanpaths, as fixations and as a typical webcam's samples. It includes making the message.
    async fn time_updates(
        &mut self,
        choice: &ModelChoice,
        request: PredictRequest,
        clock: &Performance,
    ) -> Result<[f64; 2]> {
        let drawn = self.predict(choice, PredictRequest { samples: Some(ROUNDS), ..request.clone() }).await?;
        let (viewing, size) = (request.viewing, drawn.viewport.size);
        let mut random = random_for(0, "benchmark", 0);
        let mut webcam = Tracker::draw(Quality::Typical.conditions(), &mut random);
        let mut updates = [Vec::new(), Vec::new()];
        for draw in drawn.draws {
            let samples =
                webcam.record(&timeline(&draw, Viewing::lasting(viewing.seconds), size), size, &mut random);
            updates[0].extend((1..=draw.len()).map(|count| GazeSoFar::Fixations(draw[..count].into())));
            updates[1].extend((2..=samples.len()).map(|count| GazeSoFar::Samples(samples[..count].into())));
        }
        let wants = Wants { forecast: true, likelihood: true, ..Wants::default() };
        let request = |gaze| NextRequest {
            viewing: viewing.clone(),
            start: None,
            gaze,
            setup: Setup::default(),
            run: None,
            wants,
        };
        let mut means = [0.0; 2];
        for (mean, updates) in means.iter_mut().zip(updates) {
            // The first of each kind prepares the picture.
            self.next(choice, request(updates.first().cloned().unwrap_or_default())).await?;
            let (count, started) = (updates.len().max(1) as f64, clock.now());
            for gaze in updates {
                to_js(&self.next(choice, request(gaze)).await?);
            }
            *mean = (clock.now() - started) / count;
        }
        Ok(means)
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
