//! Where many scanpaths spend their time.

use std::ops::Range;

use anyhow::{Result, ensure};

use crate::{Fixation, Size, Viewing};

const LONGER_SIDE: f64 = 256.0;
/// As a share of the picture's diagonal: about a degree of visual angle on a monitor.
const BLUR: f64 = 0.022;

pub struct Heatmap {
    pub size: Size,
    /// Row by row, and 1 where the most time is spent.
    pub values: Vec<f32>,
}

impl Heatmap {
    /// `window` is in seconds from the picture's appearance.
    pub fn new(picture: Size, draws: &[Vec<Fixation>], window: Range<f64>) -> Result<Self> {
        let (width, height) = (f64::from(picture.width), f64::from(picture.height));
        let side = |extent: f64| (extent * LONGER_SIDE / width.max(height)).ceil() as u32;
        let size = Size::new(side(width), side(height));
        let blur = BLUR * width.hypot(height);
        let bell = |centre: f64, extent: f64, count: u32| {
            let offsets =
                (0..count).map(move |index| (f64::from(index) + 0.5) * extent / f64::from(count) - centre);
            offsets.map(|offset| (-0.5 * (offset / blur).powi(2)).exp() as f32)
        };

        let mut values = vec![0.0_f32; (size.width * size.height) as usize];
        for (fixation, seconds) in draws.iter().flat_map(|draw| time_within(draw, window.clone())) {
            let across: Vec<_> = bell(fixation.x, width, size.width).collect();
            let rows = values.chunks_mut(across.len()).zip(bell(fixation.y, height, size.height));
            for (row, down) in rows.filter(|&(_, down)| down > 1e-4) {
                for (value, across) in row.iter_mut().zip(&across) {
                    *value += seconds as f32 * down * across;
                }
            }
        }
        let most = values.iter().copied().fold(0.0, f32::max);
        ensure!(
            most > 0.0,
            "no fixation falls in that window; the first begins {} s after the picture appears",
            Viewing::LATENCY_SECONDS
        );
        values.iter_mut().for_each(|value| *value /= most);
        Ok(Self { size, values })
    }
}

/// The fixations that overlap `window`, and by how many seconds.
fn time_within(draw: &[Fixation], window: Range<f64>) -> impl Iterator<Item = (&Fixation, f64)> {
    let mut onset = Viewing::LATENCY_SECONDS;
    draw.iter().filter_map(move |fixation| {
        let end = onset + fixation.ms / 1000.0;
        let overlap = end.min(window.end) - onset.max(window.start);
        onset = end + Viewing::SACCADE_SECONDS;
        (overlap > 0.0).then_some((fixation, overlap))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn heat_follows_the_time_spent_in_the_window() {
        let draws =
            [vec![Fixation { x: 64.5, y: 64.5, ms: 200.0 }, Fixation { x: 192.5, y: 64.5, ms: 400.0 }]];
        let heat = |window| {
            let heatmap = Heatmap::new(Size::new(256, 128), &draws, window)?;
            anyhow::Ok([64, 192].map(|x| (100.0 * heatmap.values[64 * 256 + x]).round()))
        };
        assert_eq!(heat(0.0..3.0).unwrap(), [50.0, 100.0]);
        assert_eq!(heat(0.0..0.45).unwrap(), [100.0, 0.0]);
        assert_eq!(heat(0.4..0.595).unwrap(), [50.0, 100.0]);
        assert!(heat(2.0..3.0).is_err());
    }
}
