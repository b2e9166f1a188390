//! Where many scanpaths spend their time, and where two viewers' differ.

use std::ops::Range;

use anyhow::Result;

use crate::{Fixation, Size, Viewing, Viewport};

const LONGER_SIDE: f64 = 256.0;
/// The Gaussian is cut off here, where it adds nothing visible.
const RADIUS_SIGMAS: f64 = 4.0;
/// Draws are split this many ways to estimate a difference's standard error.
const BATCHES: usize = 8;
/// Student's t for a 95% interval over the batches.
const T_QUANTILE: f32 = 2.365;
/// Okabe and Ito's orange and sky blue.
const DIFFERENCE_COLOURS: [[u8; 3]; 2] = [[0xe6, 0x9f, 0x00], [0x56, 0xb4, 0xe9]];

pub struct Heatmap {
    pub size: Size,
    /// Row by row, from 0 to 1 along the scale. A difference runs from −1 to 1.
    pub values: Vec<f32>,
    pub scale: Scale,
}

/// What a map's colours mean.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scale {
    /// The hottest place has `peak` times what an even spread would give it.
    Heat {
        peak: f32,
    },
    /// From chance to `Scale::FORECAST_BITS` above it, evenly in bits. It is the same for every forecast.
    Forecast,
    Difference,
}

impl Scale {
    pub const FORECAST_BITS: f32 = 6.0;

    /// RGBA, to lay over the picture. Every scale suits colour-blind eyes.
    pub fn colour(self, value: f32) -> [u8; 4] {
        // The square root keeps weaker regions visible beside a face, which takes most of the time.
        let strength = if self == Self::Forecast { value } else { value.abs().sqrt() };
        let ([red, green, blue], opacity) = match self {
            Self::Difference => {
                (DIFFERENCE_COLOURS[usize::from(value < 0.0)], (1.8 * strength - 0.1).clamp(0.0, 0.9))
            }
            // Inferno's black end would look like a shadow in the picture.
            _ => (
                colorous::INFERNO.eval_continuous((0.15 + 0.85 * strength).into()).as_array(),
                (2.2 * strength - 0.1).clamp(0.0, 0.7),
            ),
        };
        [red, green, blue, (255.0 * opacity) as u8]
    }
}

impl Heatmap {
    /// A standard deviation, as a share of the picture's diagonal: about a degree on a monitor.
    pub const BLUR: f64 = 0.022;

    /// `window` is in seconds from the picture's appearance.
    pub fn new(viewport: Viewport, draws: &[Vec<Fixation>], window: Range<f64>) -> Result<Self> {
        Self::of_page(viewport, viewport.size, draws, window)
    }

    /// The same over several screenfuls of the size `screen`, each as finely as it would be alone.
    pub fn of_page(
        page: Viewport,
        screen: Size,
        draws: &[Vec<Fixation>],
        window: Range<f64>,
    ) -> Result<Self> {
        Viewing::shares_in(draws, &window)?;
        let (size, values) = Self::shares(page, screen, draws, window);
        Ok(Self::of_weights(size, values))
    }

    /// Any map of weights, row by row.
    pub fn of_weights(size: Size, mut values: Vec<f32>) -> Self {
        let largest = largest(&values).max(f32::MIN_POSITIVE);
        values.iter_mut().for_each(|value| *value /= largest);
        let peak = values.len() as f32 / values.iter().sum::<f32>().max(1.0);
        Self { size, values, scale: Scale::Heat { peak } }
    }

    /// Where `first` spends a larger share of its time than `second`, or a smaller one, beyond the 95%
    /// interval of the draws. The scale is half of the maps' peak, so a small difference looks small.
    pub fn difference(viewport: Viewport, first: &[Vec<Fixation>], second: &[Vec<Fixation>]) -> Self {
        let batch = |draws: &[Vec<Fixation>], index: usize| {
            let part = &draws[index * draws.len() / BATCHES..(index + 1) * draws.len() / BATCHES];
            Self::shares(viewport, viewport.size, part, Viewing::ALWAYS)
        };
        let pairs: [_; BATCHES] = std::array::from_fn(|index| [batch(first, index), batch(second, index)]);
        let count = BATCHES as f32;
        let mean_peak = pairs.iter().map(|[a, b]| largest(&a.1).max(largest(&b.1))).sum::<f32>() / count;
        let values = (0..pairs[0][0].1.len()).map(|cell| {
            let differences = pairs.each_ref().map(|[a, b]| a.1[cell] - b.1[cell]);
            let mean = differences.iter().sum::<f32>() / count;
            let variance = differences.iter().map(|each| (each - mean).powi(2)).sum::<f32>() / (count - 1.0);
            let significant = (mean.abs() - T_QUANTILE * (variance / count).sqrt()).max(0.0);
            (2.0 * significant / mean_peak.max(f32::MIN_POSITIVE)).min(1.0).copysign(mean)
        });
        Self { size: pairs[0][0].0, values: values.collect(), scale: Scale::Difference }
    }

    /// In proportion to each cell's share of the time.
    fn shares(
        Viewport { top, size: shown }: Viewport,
        screen: Size,
        draws: &[Vec<Fixation>],
        window: Range<f64>,
    ) -> (Size, Vec<f32>) {
        let (width, height) = (f64::from(shown.width), f64::from(shown.height));
        let side =
            |extent: f64| (extent * LONGER_SIDE / f64::from(screen.width.max(screen.height))).ceil() as u32;
        let size = Size::new(side(width), side(height));
        let sigma = Self::BLUR * screen.diagonal();
        let gaussian = |centre: f64, extent: f64, count: u32| {
            let step = extent / f64::from(count);
            let [first, last] =
                [-RADIUS_SIGMAS, RADIUS_SIGMAS].map(|reach| ((centre + reach * sigma) / step) as usize);
            (first..(last + 1).min(count as usize)).map(move |index| {
                (index, (-0.5 * (((index as f64 + 0.5) * step - centre) / sigma).powi(2)).exp() as f32)
            })
        };

        let mut values = vec![0.0_f32; (size.width * size.height) as usize];
        let mut total = f32::MIN_POSITIVE;
        for (fixation, time) in draws.iter().flat_map(|draw| Viewing::timeline(draw)) {
            let seconds = (time.end.min(window.end) - time.start.max(window.start)) as f32;
            let (columns, across): (Vec<_>, Vec<_>) = gaussian(fixation.x, width, size.width).unzip();
            let Some(&left) = columns.first().filter(|_| seconds > 0.0) else { continue };
            total += seconds;
            for (row, down) in gaussian(fixation.y - f64::from(top), height, size.height) {
                for (value, across) in values[row * size.width as usize + left..].iter_mut().zip(&across) {
                    *value += seconds * down * across;
                }
            }
        }
        values.iter_mut().for_each(|value| *value /= total);
        (size, values)
    }
}

fn largest(values: &[f32]) -> f32 {
    values.iter().copied().fold(0.0, f32::max)
}

#[cfg(test)]
mod tests {
    use super::*;

    const SCREEN: Viewport = Viewport { top: 1000, size: Size::new(256, 128) };

    fn at(x: f64, ms: f64) -> Fixation {
        Fixation { x, y: 1064.5, ms }
    }

    fn percent(map: &Heatmap) -> [f32; 2] {
        [64, 192].map(|x| (100.0 * map.values[64 * 256 + x]).round())
    }

    #[test]
    fn heat_follows_the_time_spent_in_the_window() {
        let draws = [vec![at(64.5, 200.0), at(192.5, 400.0)]];
        let heat = |window| Heatmap::new(SCREEN, &draws, window).map(|map| percent(&map));
        assert_eq!(heat(0.0..3.0).unwrap(), [50.0, 100.0]);
        assert_eq!(heat(0.0..0.45).unwrap(), [100.0, 0.0]);
        assert_eq!(heat(0.4..0.595).unwrap(), [50.0, 100.0]);
        assert!(heat(2.0..3.0).is_err());
    }

    #[test]
    fn a_difference_shows_only_what_chance_does_not_explain() {
        let even = vec![vec![at(64.5, 300.0), at(192.5, 300.0)]; BATCHES];
        let leaning = vec![vec![at(64.5, 400.0), at(192.5, 200.0)]; BATCHES];
        assert_eq!(percent(&Heatmap::difference(SCREEN, &leaning, &even)), [50.0, -50.0]);
        let erratic =
            Vec::from_iter((0..BATCHES).map(|index| vec![at(if index < 5 { 64.5 } else { 192.5 }, 300.0)]));
        assert_eq!(percent(&Heatmap::difference(SCREEN, &erratic, &even)), [0.0; 2]);
    }
}
