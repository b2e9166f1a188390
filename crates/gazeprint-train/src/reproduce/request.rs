use std::path::{Path, PathBuf};

use gazeprint::engine::Reading;
use gazeprint_core::Split;

pub struct Request<'a> {
    /// From 1.
    pub tables: &'a [usize],
    /// Folders, each with the name of the data set that it is.
    pub data: &'a [(String, PathBuf)],
    pub reading: &'a Reading,
    /// A preset or a file. `paper` stands for each data set's published settings.
    pub size: &'a Path,
    pub settings: &'a [String],
    pub draws: usize,
    pub split: Split,
    pub output: &'a Path,
}
