//! The figures of `areas` for the average viewer, against real viewers', on tiles that cover each picture.

use anyhow::Result;
use gazeprint_core::metrics::correlation;
use gazeprint_core::{Area, Attention, Fixation, Interval, Size};
use gazeprint_model::{Decode, Scene, Viewer, random_for};
use pollster::block_on;
use serde::Serialize;
use statrs::statistics::Statistics;

use super::queries::Query;
use super::saliency::static_viewing;

const COLUMNS: usize = 6;
const ROWS: usize = 4;

/// Over every picture's tiles.
#[derive(Serialize)]
pub struct AreaRow {
    pub figure: &'static str,
    /// Those that have the figure.
    pub tiles: usize,
    pub real_mean: f64,
    pub predicted_mean: f64,
    pub correlation: Option<f64>,
    /// The same for a guess from the tile's place alone: its real mean on the other pictures.
    pub correlation_by_place: Option<f64>,
}

/// Real, and predicted.
pub type Tile = [Attention; 2];

pub fn measure(scene: &Scene, average: &Viewer, queries: &[Query], seed: u64) -> Result<Vec<Tile>> {
    let Query { real, picture, .. } = queries[0];
    let mut random = random_for(seed, &real.name, 0);
    let viewing = static_viewing(queries);
    let draws = block_on(scene.predict(&[average], viewing, Decode::Sample, Area::DRAWS, &mut random))?;
    let real: Vec<Vec<Fixation>> = queries.iter().map(|query| query.real.fixations.clone()).collect();
    let tiles = Vec::from_iter(tiles(picture));
    let [real, drawn] =
        [real, draws].map(|paths| Attention::of(&Vec::from_iter(&tiles), &paths, viewing.seconds));
    Ok(real.into_iter().zip(drawn).map(Tile::from).collect())
}

fn tiles(picture: Size) -> impl Iterator<Item = Area> {
    let [width, height] = [picture.sides()[0] / COLUMNS as f64, picture.sides()[1] / ROWS as f64];
    (0..COLUMNS * ROWS).map(move |index| {
        let [x, y] = [(index % COLUMNS) as f64 * width, (index / COLUMNS) as f64 * height];
        Area { name: String::new(), x, y, width, height }
    })
}

pub fn summarise(pictures: &[Vec<Tile>]) -> Vec<AreaRow> {
    type Figure = (&'static str, fn(&Attention) -> Option<Interval>);
    let figures: [Figure; 5] = [
        ("seen", |attention| Some(attention.seen)),
        ("until_seen_ms", |attention| attention.until_seen_ms),
        ("seen_first", |attention| Some(attention.seen_first)),
        ("first_look_ms", |attention| attention.first_look_ms),
        ("dwell_share", |attention| attention.dwell_share),
    ];
    let row = |(figure, get): Figure| {
        let mut predicted = Vec::new();
        let mut by_place = Vec::new();
        for tile in 0..COLUMNS * ROWS {
            let pairs = pictures.iter().map(|tiles| tiles[tile].each_ref().map(get));
            let pairs = Vec::from_iter(pairs.filter_map(|[real, drawn]| Some((real?.mean, drawn?.mean))));
            let (total, others) = (pairs.iter().map(|pair| pair.0).sum::<f64>(), pairs.len() as f64 - 1.0);
            by_place.extend(
                pairs.iter().filter(|_| others > 0.0).map(|pair| (pair.0, (total - pair.0) / others)),
            );
            predicted.extend(pairs);
        }
        (!predicted.is_empty()).then(|| AreaRow {
            figure,
            tiles: predicted.len(),
            real_mean: predicted.iter().map(|pair| pair.0).mean(),
            predicted_mean: predicted.iter().map(|pair| pair.1).mean(),
            correlation: correlation(predicted),
            correlation_by_place: correlation(by_place),
        })
    };
    figures.into_iter().filter_map(row).collect()
}
