//! Camera frames in, and faces out. No frame is stored or passed on.

use anyhow::{Context, Result};
use gazeprint_face::{FaceTracker, Frame};
use gazeprint_protocol::{Reply, download, js_error};
use js_sys::{Array, JSON, Reflect, Uint8ClampedArray};
use wasm_bindgen::prelude::*;
use web_sys::{ImageBitmap, MessageEvent, OffscreenCanvas, OffscreenCanvasRenderingContext2d};

use crate::scope::{post, scope};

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
    /// Each frame overwrites the last.
    pixels: Vec<u8>,
}

impl Faces {
    async fn load([detector, mesh]: [String; 2]) -> Result<Self> {
        let tracker =
            FaceTracker::load([&download(&detector, |_, _| {}).await?, &download(&mesh, |_, _| {}).await?])?;
        let canvas = JSON::parse(r#"{"willReadFrequently": true, "alpha": false}"#)
            .and_then(|options| OffscreenCanvas::new(1, 1)?.get_context_with_context_options("2d", &options));
        let canvas = canvas.map_err(js_error)?.context("this browser cannot read frames in a worker")?;
        Ok(Self { tracker, canvas: canvas.unchecked_into(), pixels: Vec::new() })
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
        let part = self.tracker.needed_part(width as usize, height as usize);
        let [left, top, across, down] =
            [part.left, part.top, part.width, part.height].map(|pixels| pixels as f64);
        let drawn = self.canvas.draw_image_with_image_bitmap_and_sw_and_sh_and_dx_and_dy_and_dw_and_dh(
            &bitmap, left, top, across, down, 0.0, 0.0, across, down,
        );
        bitmap.close();
        let image = drawn.and_then(|()| self.canvas.get_image_data(0.0, 0.0, across, down));
        let pixels = image.and_then(|image| Reflect::get(&image, &"data".into())).map_err(js_error)?;
        let pixels = pixels.unchecked_into::<Uint8ClampedArray>();
        let count = pixels.length() as usize;
        if self.pixels.len() < count {
            self.pixels = vec![0; count];
        }
        pixels.copy_to(&mut self.pixels[..count]);
        let frame = Frame::of_part(&self.pixels[..count], part, width as usize, height as usize)?;
        let observation = self.tracker.track(&frame);
        Ok(Reply::Tracked { ms, observation: observation.into() })
    }
}
