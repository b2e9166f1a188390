use anyhow::Result;
use gazeprint_core::counted;
use gazeprint_core::draw::{Drawing, Layer, Map};
use gazeprint_core::{Heatmap, Scanpath, Size};
use gazeprint_page::paint::{map_url, picture_url};
use wasm_bindgen::prelude::*;

use crate::{argument, thrown};

/// An SVG document that holds its picture.
#[wasm_bindgen]
pub async fn draw(
    picture: String,
    width: u32,
    height: u32,
    scanpaths: JsValue,
    as_heatmap: bool,
) -> Result<String, JsValue> {
    svg(&picture, Size::new(width, height), scanpaths, as_heatmap).await.map_err(thrown)
}

async fn svg(picture: &str, size: Size, scanpaths: JsValue, as_heatmap: bool) -> Result<String> {
    let draws = Vec::from_iter(argument::<Vec<Scanpath>>(scanpaths)?.into_iter().map(|path| path.fixations));
    let heat = as_heatmap.then(|| Heatmap::new(size.into(), &draws, 0.0..f64::MAX)).transpose()?;
    let url = heat.as_ref().map(map_url).transpose()?;
    let caption = &format!("Where the time goes in {}", counted(draws.len(), "scanpath"));
    let layer = (!as_heatmap).then(|| Layer { label: "", draws: draws.iter().map(Vec::as_slice).collect() });
    let picture = picture_url(picture, size.into()).await?;
    Ok(Drawing {
        picture: Some(&picture),
        map: heat.map(|heat| Map { url: url.as_deref(), scale: heat.scale, caption }),
        ..Drawing::new(size.into(), layer.as_slice())
    }
    .svg())
}
