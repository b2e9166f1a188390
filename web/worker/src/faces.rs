//! Camera frames in, and faces out. No frame is kept.

use anyhow::{Context, Result};
use gazeprint_face::{FaceTracker, Frame};
use gazeprint_protocol::{Reply, js_error};
use js_sys::{Array, JSON};
use wasm_bindgen::prelude::*;
use web_sys::{ImageBitmap, MessageEvent, OffscreenCanvas, OffscreenCanvasRenderingContext2d};

use crate::scope::{download, post, scope};

pub async fn serve(weights: [String; 2]) {
    let failed = |error| Reply::Broken { message: format!("{error:#}") };
    let mut faces = match Faces::load(weights).await {
        Ok(faces) => faces,
        Err(error) => return post(&failed(error)),
    };
    let on_message = Closure::<dyn FnMut(MessageEvent)>::new(move |event: MessageEvent| {
        post(&faces.track(&event.data().unchecked_into()).unwrap_or_else(failed))
    });
    scope().set_onmessage(Some(on_message.into_js_value().unchecked_ref()));
    post(&Reply::Listening);
}

struct Faces {
    tracker: FaceTracker,
    canvas: OffscreenCanvasRenderingContext2d,
}

impl Faces {
    async fn load([detector, mesh]: [String; 2]) -> Result<Self> {
        let tracker =
            FaceTracker::load([&download(&detector, |_, _| {}).await?, &download(&mesh, |_, _| {}).await?])?;
        let canvas = JSON::parse(r#"{"willReadFrequently": true, "alpha": false}"#)
            .and_then(|options| OffscreenCanvas::new(1, 1)?.get_context_with_context_options("2d", &options));
        let canvas = canvas.map_err(js_error)?.context("this browser cannot read frames in a worker")?;
        Ok(Self { tracker, canvas: canvas.unchecked_into() })
    }

    fn track(&mut self, message: &Array) -> Result<Reply> {
        let bitmap: ImageBitmap = message.get(0).dyn_into().map_err(js_error)?;
        let ms = message.get(1).as_f64().context("a frame has no time")?;
        let width = bitmap.width();
        let height = bitmap.height();
        let canvas = self.canvas.canvas();
        if (canvas.width(), canvas.height()) != (width, height) {
            canvas.set_width(width);
            canvas.set_height(height);
        }
        let drawn = self.canvas.draw_image_with_image_bitmap(&bitmap, 0.0, 0.0);
        bitmap.close();
        let pixels = drawn.and_then(|()| self.canvas.get_image_data(0.0, 0.0, width.into(), height.into()));
        let pixels = pixels.map_err(js_error)?.data();
        let observation = self.tracker.track(&Frame::new(&pixels, width as usize, height as usize)?);
        Ok(Reply::Tracked { ms, observation: observation.into() })
    }
}
