//! Downloading a network, with its progress.

use anyhow::Result;
use gazeprint_model::ModelFiles;
use gazeprint_protocol::{ModelUrls, download};

use crate::scope::report;

pub async fn download_model(urls: &ModelUrls, doing: &str) -> Result<ModelFiles> {
    let progress = |done: usize, total: Option<usize>| {
        let of_total = total.map(|total| format!(" of {:.0}", total as f64 / 1e6)).unwrap_or_default();
        report(
            format!("{doing} ({:.0}{of_total} MB)", done as f64 / 1e6),
            total.map(|total| done as f64 / total as f64),
        );
    };
    Ok(ModelFiles {
        config: download(&urls.config, |_, _| {}).await?,
        weights: download(&urls.weights, progress).await?,
    })
}
