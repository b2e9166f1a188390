//! Pretrained networks in the layout of the `transformers` library, from a folder or from the Hugging Face hub.

use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use safetensors::SafeTensors;

use crate::hub::{self, CONFIG, TOKENIZER, WEIGHTS};
use crate::integrity::{Contents, check_matrices};
use crate::sha256;

pub struct Pretrained {
    pub folder: PathBuf,
    pub config: Vec<u8>,
    pub weights: Vec<u8>,
    /// Identifies the configuration and the weights together.
    pub sha256: String,
}

/// The context of an error when a network is neither in the cache nor to be had from the hub.
#[derive(Debug)]
pub struct Unavailable(String);

impl fmt::Display for Unavailable {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} is not on this machine and cannot be downloaded", self.0)
    }
}

/// `source` is a folder, or a name on the hub such as `facebook/dinov2-small`, which is downloaded once.
pub fn pretrained(source: &str) -> Result<Pretrained> {
    Ok(open(source, &[CONFIG, WEIGHTS])?.0)
}

/// The same for a network that reads text, with its `tokenizer.json`.
pub fn pretrained_with_tokenizer(source: &str) -> Result<(Pretrained, Vec<u8>)> {
    let (network, mut others) = open(source, &[CONFIG, TOKENIZER, WEIGHTS])?;
    Ok((network, others.remove(0).bytes))
}

/// `files` starts with the configuration and ends with the weights. Also returns the files between them.
fn open(source: &str, files: &[&str]) -> Result<(Pretrained, Vec<Contents>)> {
    let (folder, mut contents) = if Path::new(source).is_dir() {
        let contents = files.iter().map(|file| Contents::read(&Path::new(source).join(file), None));
        let contents = contents.collect::<Result<Vec<_>>>()?;
        // The network's loader reports weights that do not parse.
        if let Ok(weights) = SafeTensors::deserialize(&contents[files.len() - 1].bytes) {
            check_matrices(&weights).with_context(|| format!("the weights in {source} are damaged"))?;
        }
        (PathBuf::from(source), contents)
    } else {
        ensure!(
            hub::is_name(source),
            "{source} is neither a folder nor a name on the Hugging Face hub, such as facebook/dinov2-small"
        );
        hub::snapshot(source, files).context(Unavailable(source.into()))?
    };
    let weights = contents.remove(files.len() - 1);
    let config = contents.remove(0);
    let sha256 = sha256(format!("{} {}", config.sha256, weights.sha256).as_bytes());
    Ok((Pretrained { folder, config: config.bytes, weights: weights.bytes, sha256 }, contents))
}
