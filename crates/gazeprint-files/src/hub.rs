//! The Hugging Face hub, its cache and its environment variables.
//!
//! `hf_hub` gives the cache's layout, which Python's client shares. Its downloader is not used: it has no
//! timeout, sends the token to any host that the hub redirects to, and fails on mirrors that describe a
//! file only in answer to HEAD.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, Result};
use hf_hub::{Cache, CacheRepo};
use safetensors::SafeTensors;

use crate::download::DEFAULT_TIMEOUT;
use crate::integrity::{Contents, check_matrices};
use crate::{Downloader, cache_folder, write_atomically};

pub(crate) const CONFIG: &str = "config.json";
pub(crate) const TOKENIZER: &str = "tokenizer.json";
pub(crate) const WEIGHTS: &str = "model.safetensors";
/// Holds the weights' SHA-256, as the hub stated it for a network that is not pinned.
const STATED_CHECKSUM: &str = "model.safetensors.sha256";
/// The revision of a network that is not pinned.
const MAIN: &str = "main";

struct Pin {
    name: &'static str,
    commit: &'static str,
    /// Each file's SHA-256.
    checksums: &'static [(&'static str, &'static str)],
}

/// The networks that the built-in models and the presets name.
const PINS: [Pin; 3] = [
    Pin {
        name: "facebook/dinov2-small",
        commit: "ed25f3a31f01632728cabb09d1542f84ab7b0056",
        checksums: &[
            (CONFIG, "1809f83e3bdb1609a501a610ad4a742f4fd8ae44d72ca4aa0df52d1f2ac8628d"),
            (WEIGHTS, "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1"),
        ],
    },
    Pin {
        name: "microsoft/resnet-50",
        commit: "34c2154c194f829b11125337b98c8f5f9965ff19",
        checksums: &[
            (CONFIG, "a1be0f56d516d0b55f9844ce0fbfe5fb359195cba6c6c102d41ae6c202c84d5e"),
            (WEIGHTS, "9c6061af1f450bb0847e529fd742aa5066017be379c71bbf5546b198e5b13a1e"),
        ],
    },
    Pin {
        name: "FacebookAI/roberta-base",
        commit: "e2da8e2f811d1448a5b465c236feacd80ffbac7b",
        checksums: &[
            (CONFIG, "ef0185e2aae6e06c5f105a285006952c340e20c7dbf43c86ec82601b13fc45e9"),
            (TOKENIZER, "847bbeab6174d66a88898f729d52fa8d355fafe1bea101cf960dd404581df70e"),
            (WEIGHTS, "5bde1d28afb363d0103324efeb5afc8b2b397fe5e04beabb9b1ef355255ade81"),
        ],
    },
];

/// Whether `source` has the form `owner/model`.
pub(crate) fn is_name(source: &str) -> bool {
    let is_plain = |part: &str| {
        part.starts_with(char::is_alphanumeric)
            && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    source.split_once('/').is_some_and(|(owner, model)| is_plain(owner) && is_plain(model))
}

/// The network's folder in the cache, and the contents of `files`. Missing and damaged ones are downloaded.
pub(crate) fn snapshot(name: &str, files: &[&str]) -> Result<(PathBuf, Vec<Contents>)> {
    let pin = PINS.iter().find(|pin| pin.name == name);
    let cache = Cache::new(hub_cache_folder()?).model(name.into());
    let offline = variable("HF_HUB_OFFLINE").unwrap_or_default().to_lowercase();
    read_cached(pin, &cache, files).or_else(|error| match &*offline {
        "1" | "on" | "true" | "yes" => Err(error.context("HF_HUB_OFFLINE is set")),
        _ => download(name, pin, &cache, files),
    })
}

fn read_cached(pin: Option<&Pin>, cache: &CacheRepo, files: &[&str]) -> Result<(PathBuf, Vec<Contents>)> {
    let folder = match pin {
        Some(pin) => cache.pointer_path(pin.commit),
        None => cache.get(CONFIG).context("it is not in the cache")?.with_file_name(""),
    };
    let read = |file: &&str| {
        read_checked(pin, file, &folder.join(file))
            .with_context(|| format!("the cached {file} is missing or damaged"))
    };
    files.iter().map(read).collect::<Result<_>>().map(|contents| (folder, contents))
}

fn download(
    name: &str,
    pin: Option<&Pin>,
    cache: &CacheRepo,
    files: &[&str],
) -> Result<(PathBuf, Vec<Contents>)> {
    let seconds = variable("HF_HUB_DOWNLOAD_TIMEOUT").and_then(|text| text.parse::<u32>().ok());
    let timeout = seconds.map_or(DEFAULT_TIMEOUT, |seconds| Duration::from_secs(seconds.into()));
    let downloader = Downloader::new(timeout, variable("HF_TOKEN"));
    let endpoint = variable("HF_ENDPOINT").unwrap_or_else(|| "https://huggingface.co".into());
    let revision = pin.map_or(MAIN, |pin| pin.commit);
    let url = |file: &str| format!("{}/{name}/resolve/{revision}/{file}", endpoint.trim_end_matches('/'));
    let folder = match pin {
        Some(pin) => cache.pointer_path(pin.commit),
        None => resolve_main(&downloader, &url(WEIGHTS), cache)?,
    };
    let save =
        |file: &&str| downloader.save(&url(file), &folder.join(file), &|path| read_checked(pin, file, path));
    files.iter().map(save).collect::<Result<_>>().map(|contents| (folder, contents))
}

/// Records the commit of `main` and its weights' checksum, and returns its folder.
/// A mirror that is a plain file server states neither.
fn resolve_main(downloader: &Downloader, weights_url: &str, cache: &CacheRepo) -> Result<PathBuf> {
    const COMMIT: &str = "x-repo-commit";
    let headers = downloader.head(weights_url, COMMIT)?;
    // The commit becomes a folder's name, so nothing but a hash is accepted.
    let hash = |header: &str, digits: usize| {
        let value = headers.get(header)?.to_str().ok()?.trim_start_matches("W/").trim_matches('"');
        let is_hex = value.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'));
        (is_hex && value.len() == digits).then_some(value)
    };
    let commit = hash(COMMIT, 40);
    let checksum = commit.and(hash("x-linked-etag", 64).or(hash("etag", 64)));
    let folder = cache.pointer_path(commit.unwrap_or(MAIN));
    write_atomically(&folder.join(STATED_CHECKSUM), checksum.unwrap_or_default().as_bytes())?;
    cache.create_ref(commit.unwrap_or(MAIN))?;
    Ok(folder)
}

/// `path` holds `file`, in the snapshot's folder. It must parse too, because a captive portal answers any
/// address with its own page.
fn read_checked(pin: Option<&Pin>, file: &str, path: &Path) -> Result<Contents> {
    let stated = fs::read_to_string(path.with_file_name(STATED_CHECKSUM)).unwrap_or_default();
    let checksum = match pin {
        Some(pin) => pin.checksums.iter().find(|(name, _)| *name == file).map(|&(_, checksum)| checksum),
        None => (file == WEIGHTS && !stated.is_empty()).then_some(&*stated),
    };
    let contents = Contents::read(path, checksum)?;
    if file == WEIGHTS {
        check_matrices(&SafeTensors::deserialize(&contents.bytes)?)?;
    } else {
        serde_json::from_slice::<serde_json::Map<_, _>>(&contents.bytes)?;
    }
    Ok(contents)
}

fn hub_cache_folder() -> Result<PathBuf> {
    let folder = |name: &str| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    match folder("HF_HUB_CACHE") {
        Some(cache) => Ok(cache),
        None => Ok(folder("HF_HOME").map_or_else(cache_folder, Ok)?.join("hub")),
    }
}

/// An empty variable counts as unset.
fn variable(name: &str) -> Option<String> {
    env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}
