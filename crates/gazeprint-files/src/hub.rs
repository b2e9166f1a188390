//! Pretrained networks, from a folder or from the Hugging Face hub.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::{Downloader, cache_folder, read, write_atomically};

const CONFIG: &str = "config.json";
const WEIGHTS: &str = "model.safetensors";
const TOKENIZER: &str = "tokenizer.json";
const MAX_FILE_BYTES: usize = 2 << 30;

/// The two files of a network in the layout of the `transformers` library.
pub struct Pretrained {
    pub folder: PathBuf,
    pub config: Vec<u8>,
    pub weights: Vec<u8>,
}

/// `source` is a folder, or a name on the hub such as `facebook/dinov2-small`, downloaded once.
/// `HF_ENDPOINT` names a mirror of the hub.
pub fn pretrained(source: &str) -> Result<Pretrained> {
    open(source, &[CONFIG, WEIGHTS], "GAZEPRINT_BACKBONE")
}

/// The same for a network that reads text, with its `tokenizer.json`.
pub fn pretrained_with_tokenizer(source: &str) -> Result<(Pretrained, Vec<u8>)> {
    let files = open(source, &[CONFIG, TOKENIZER, WEIGHTS], "GAZEPRINT_TEXT_ENCODER")?;
    let tokenizer = read(&files.folder.join(TOKENIZER), MAX_FILE_BYTES)?;
    Ok((files, tokenizer))
}

/// `variable` is where a user can name a folder instead.
fn open(source: &str, files: &[&str], variable: &str) -> Result<Pretrained> {
    let folder =
        if Path::new(source).is_dir() { PathBuf::from(source) } else { download(source, files, variable)? };
    let [config, weights] = [CONFIG, WEIGHTS].map(|file| read(&folder.join(file), MAX_FILE_BYTES));
    Ok(Pretrained { config: config?, weights: weights?, folder })
}

/// The last of `files` is the weights.
fn download(name: &str, files: &[&str], variable: &str) -> Result<PathBuf> {
    let plain = |part: &str| {
        part.starts_with(char::is_alphanumeric)
            && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    ensure!(
        name.split_once('/').is_some_and(|(owner, model)| plain(owner) && plain(model)),
        "{name} is neither a folder nor a name on the Hugging Face hub, such as facebook/dinov2-small"
    );
    let folder = cache_folder()?.join("hub").join(name);
    if files.iter().all(|file| folder.join(file).is_file()) {
        return Ok(folder);
    }
    eprintln!("Downloading {name} into {} (once)", folder.display());
    let hub = std::env::var("HF_ENDPOINT").unwrap_or_else(|_| "https://huggingface.co".into());
    let downloader = Downloader::default();
    let get = |file: &str| {
        downloader.get(&format!("{}/{name}/resolve/main/{file}", hub.trim_end_matches('/'))).with_context(|| {
            format!("{name} is not on this machine; connect to the network, or name a folder with its {} in {variable}", files.join(" and "))
        })
    };
    let contents = files.iter().map(|file| get(file)).collect::<Result<Vec<_>>>()?;
    // A captive portal answers any address with its own page, which must not stay in the cache.
    safetensors::SafeTensors::deserialize(&contents[files.len() - 1])
        .with_context(|| format!("the download of {name} is damaged; check the network and try again"))?;
    files.iter().zip(contents).try_for_each(|(file, bytes)| write_atomically(&folder.join(file), &bytes))?;
    Ok(folder)
}
