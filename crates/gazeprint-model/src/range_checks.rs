use anyhow::{Result, ensure};
use gazeprint_core::Grid;

/// Range checks for one named section of a configuration.
pub(crate) struct RangeChecks(pub &'static str);

impl RangeChecks {
    pub fn count(&self, key: &str, value: usize, most: usize) -> Result<()> {
        ensure!((1..=most).contains(&value), "{}.{key} is {value} and must be from 1 to {most}", self.0);
        Ok(())
    }

    /// Position codes take a sine and a cosine for each of two axes.
    pub fn width(&self, width: usize, heads: usize) -> Result<()> {
        self.count("width", width, 4096)?;
        ensure!(
            width.is_multiple_of(4) && width.is_multiple_of(heads),
            "{0}.width must be a multiple of 4 and of {0}.heads",
            self.0
        );
        Ok(())
    }

    pub fn grid(&self, key: &str, grid: Grid) -> Result<()> {
        self.count(key, grid.columns, 64).and(self.count(key, grid.rows, 64))
    }

    pub fn dropout(&self, key: &str, share: f64) -> Result<()> {
        ensure!(
            (0.0..1.0).contains(&share),
            "{}.{key} is {share} and must be at least 0 and below 1",
            self.0
        );
        Ok(())
    }
}
