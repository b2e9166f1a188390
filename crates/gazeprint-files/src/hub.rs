//! The Hugging Face hub, its cache and its environment variables.
//!
//! `hf_hub` gives the cache's layout, which Python's client shares. Its downloader is not used: it has no
//! timeout, sends the token to any host that the hub redirects to, and fails on mirrors that describe a
//! file only in answer to HEAD.

use std::env;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use hf_hub::{Cache, CacheRepo, Repo, RepoType};
use safetensors::SafeTensors;

use crate::download::DEFAULT_TIMEOUT;
use crate::integrity::{Contents, check_matrices};
use crate::{Downloader, cache_folder};

pub(crate) const CONFIG: &str = "config.json";
pub(crate) const TOKENIZER: &str = "tokenizer.json";
pub(crate) const WEIGHTS: &str = "model.safetensors";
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
    let repo = Repo::with_revision(name.into(), RepoType::Model, pin.map_or(MAIN, |pin| pin.commit).into());
    let network = Network { cache: Cache::new(hub_cache_folder()?).repo(repo.clone()), repo, pin };
    network.read_cached(files).or_else(|error| {
        if is_offline() { Err(error.context("HF_HUB_OFFLINE is set")) } else { network.download(files) }
    })
}

struct Network {
    repo: Repo,
    cache: CacheRepo,
    pin: Option<&'static Pin>,
}

impl Network {
    fn pinned_checksum(&self, file: &str) -> Option<&'static str> {
        self.pin?.checksums.iter().find(|(name, _)| *name == file).map(|&(_, checksum)| checksum)
    }

    fn read_cached(&self, files: &[&str]) -> Result<(PathBuf, Vec<Contents>)> {
        let folder = match self.pin {
            Some(pin) => self.cache.pointer_path(pin.commit),
            None => self.cache.get(CONFIG).context("it is not in the cache")?.with_file_name(""),
        };
        let contents = files.iter().map(|file| {
            let path = folder.join(file);
            let expected = self.pinned_checksum(file).map(String::from).or_else(|| linked_checksum(&path));
            read_checked(file, &path, expected.as_deref())
                .with_context(|| format!("the cached {file} is missing or damaged"))
        });
        let contents = contents.collect::<Result<_>>()?;
        Ok((folder, contents))
    }

    fn download(&self, files: &[&str]) -> Result<(PathBuf, Vec<Contents>)> {
        let seconds = variable("HF_HUB_DOWNLOAD_TIMEOUT").and_then(|text| text.parse::<u32>().ok());
        let timeout = seconds.map_or(DEFAULT_TIMEOUT, |seconds| Duration::from_secs(seconds.into()));
        let downloader = Downloader::new(timeout, variable("HF_TOKEN"));
        let (commit, weights_checksum) = match self.pin {
            Some(pin) => (pin.commit.to_owned(), None),
            None => self.describe_main(&downloader)?,
        };
        let folder = self.cache.pointer_path(&commit);
        let download = |file: &&str| {
            let path = folder.join(file);
            let stated = weights_checksum.as_deref().filter(|_| *file == WEIGHTS);
            let expected = self.pinned_checksum(file).or(stated);
            let check = |path: &Path| read_checked(file, path, expected);
            check(&path).or_else(|_| {
                let Some(checksum) = expected else {
                    return downloader.save(&self.url(file), &path, &check);
                };
                let contents = downloader.save(&self.url(file), &self.cache.blob_path(checksum), &check)?;
                link_to_blob(&folder, file, checksum)
                    .with_context(|| format!("cannot write {}", path.display()))?;
                Ok(contents)
            })
        };
        let contents = files.iter().map(download).collect::<Result<_>>()?;
        if self.pin.is_none() {
            self.cache.create_ref(&commit)?;
        }
        Ok((folder, contents))
    }

    /// The commit of `main` and the SHA-256 of its weights. A mirror that is a plain file server states neither.
    fn describe_main(&self, downloader: &Downloader) -> Result<(String, Option<String>)> {
        const COMMIT: &str = "x-repo-commit";
        let headers = downloader.head(&self.url(WEIGHTS), COMMIT)?;
        // Both values become file names, so nothing but a hash is accepted.
        let hash = |header: &str, digits: usize| {
            let value = headers.get(header)?.to_str().ok()?.trim_start_matches("W/").trim_matches('"');
            is_hash(value, digits).then(|| value.to_owned())
        };
        Ok(match hash(COMMIT, 40) {
            Some(commit) => (commit, hash("x-linked-etag", 64).or_else(|| hash("etag", 64))),
            None => (MAIN.into(), None),
        })
    }

    fn url(&self, file: &str) -> String {
        let endpoint = variable("HF_ENDPOINT").unwrap_or_else(|| "https://huggingface.co".into());
        let endpoint = endpoint.trim_end_matches('/');
        format!("{endpoint}/{}/resolve/{}/{file}", self.repo.url(), self.repo.url_revision())
    }
}

/// The file must parse too, because a captive portal answers any address with its own page.
fn read_checked(file: &str, path: &Path, checksum: Option<&str>) -> Result<Contents> {
    let contents = Contents::read(path, checksum)?;
    if file == WEIGHTS {
        check_matrices(&SafeTensors::deserialize(&contents.bytes)?)?;
    } else {
        serde_json::from_slice::<serde_json::Map<_, _>>(&contents.bytes)?;
    }
    Ok(contents)
}

/// A snapshot's large files are links to blobs that are named after their SHA-256.
fn linked_checksum(path: &Path) -> Option<String> {
    let blob = path.read_link().ok()?;
    blob.file_name()?.to_str().filter(|name| is_hash(name, 64)).map(String::from)
}

/// Replaces `file` in the snapshot's folder in one step, since another process may be reading it.
fn link_to_blob(snapshot: &Path, file: &str, checksum: &str) -> Result<()> {
    let blob = Path::new("../../blobs").join(checksum);
    #[cfg(unix)]
    let link = |path: &Path| std::os::unix::fs::symlink(&blob, path);
    // Symbolic links need privileges on Windows.
    #[cfg(not(unix))]
    let link = |path: &Path| std::fs::hard_link(snapshot.join(&blob), path);
    std::fs::create_dir_all(snapshot)?;
    Ok(tempfile::Builder::new().make_in(snapshot, link)?.persist(snapshot.join(file))?)
}

fn is_hash(text: &str, digits: usize) -> bool {
    text.len() == digits && text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}

fn hub_cache_folder() -> Result<PathBuf> {
    let folder = |name: &str| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    match folder("HF_HUB_CACHE") {
        Some(cache) => Ok(cache),
        None => Ok(folder("HF_HOME").map_or_else(cache_folder, Ok)?.join("hub")),
    }
}

fn is_offline() -> bool {
    variable("HF_HUB_OFFLINE")
        .is_some_and(|value| ["1", "on", "true", "yes"].contains(&&*value.to_lowercase()))
}

/// An empty variable counts as unset.
fn variable(name: &str) -> Option<String> {
    env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}
