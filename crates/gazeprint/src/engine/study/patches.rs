//! What draws a viewer, as the patches of pictures where their profile most departs from the study's average.

use gazeprint_core::{Picture, Size};
use gazeprint_model::history::Replay;
use gazeprint_report::study::Viewer;

use super::habits::usual_places;

/// As a share of the picture's diagonal.
const SIDE: f64 = 0.13;

#[derive(Clone, Copy)]
pub struct Patch {
    /// Its number.
    pub picture: usize,
    /// Left, top, width and height.
    part: [u32; 4],
    strength: f32,
}

impl Patch {
    pub fn cut_from(self, picture: &Picture) -> anyhow::Result<Picture> {
        picture.part(self.part)
    }
}

/// The most favoured and the most avoided, with at most one of each from a picture. `departure` is a difference of tilts.
pub fn clearest<'a>(
    replays: impl Iterator<Item = (usize, Size, &'a Replay)>,
    departure: &[f32],
) -> [Vec<Patch>; 2] {
    let extremes = Vec::from_iter(replays.map(|(picture, size, replay)| {
        let (places, preference) =
            (usual_places(&Vec::from_iter(replay.expectations())), replay.preference(departure));
        let mean: f32 = places.iter().zip(&preference).map(|(chance, logit)| chance * logit).sum();
        // A preference matters only where people might look. The root keeps the one likeliest place from always winning.
        let strengths = Vec::from_iter(
            places.iter().zip(&preference).map(|(chance, logit)| chance.sqrt() * (logit - mean)),
        );
        [1.0, -1.0].map(|sign: f32| {
            let each = strengths.iter().map(|strength| sign * strength).enumerate();
            let (cell, strength) = each.max_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default();
            Patch { picture, part: square_around(replay.grid().centre_of(cell, size), size), strength }
        })
    }));
    [0, 1].map(|kind| {
        let mut patches = Vec::from_iter(extremes.iter().map(|each| each[kind]));
        patches.sort_by(|a, b| b.strength.total_cmp(&a.strength));
        patches.truncate(Viewer::PATCHES);
        patches
    })
}

fn square_around(centre: [f64; 2], picture: Size) -> [u32; 4] {
    let side = ((SIDE * picture.diagonal()) as u32).clamp(1, picture.width.min(picture.height));
    let from = |centre: f64, extent: u32| (centre as u32).saturating_sub(side / 2).min(extent - side);
    [from(centre[0], picture.width), from(centre[1], picture.height), side, side]
}
