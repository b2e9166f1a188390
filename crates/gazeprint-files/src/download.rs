//! HTTP downloads. They trust the system's certificates and follow its proxy settings.

use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use indicatif::ProgressBar;
use reqwest::blocking::{Client, Response};
use reqwest::header::{HeaderMap, LOCATION, RANGE};
use reqwest::redirect::Policy;
use reqwest::{Method, StatusCode, Url};

use crate::byte_bar;
use crate::integrity::{Contents, MAX_FILE_BYTES};

pub(crate) const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);
const MAX_REDIRECTS: usize = 10;
/// Smaller downloads finish before a bar could be read.
const BAR_FROM_BYTES: u64 = 5 << 20;

/// The file at `path`, downloaded from `url` first unless it already has this checksum.
pub fn download_pinned(url: &str, sha256: &str, path: &Path) -> Result<Vec<u8>> {
    let check = |path: &Path| Contents::read(path, Some(sha256));
    Ok(check(path).or_else(|_| Downloader::default().save(url, path, &check))?.bytes)
}

pub struct Downloader {
    /// An error here is reported by the first request.
    client: Result<Client>,
    token: Option<String>,
}

impl Default for Downloader {
    fn default() -> Self {
        Self::new(DEFAULT_TIMEOUT, None)
    }
}

impl Downloader {
    /// `timeout` limits each wait for data, not the whole download.
    pub(crate) fn new(timeout: Duration, token: Option<String>) -> Self {
        let client = Client::builder()
            .user_agent(concat!("gazeprint/", env!("CARGO_PKG_VERSION")))
            .timeout(timeout)
            .redirect(Policy::none());
        Self { client: client.build().context("cannot set up the HTTP client"), token }
    }

    pub fn get(&self, url: &str) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        let response = self.send(Method::GET, url, 0, |_| false);
        let copied = response.and_then(|response| copy_body(response.error_for_status()?, 0, &mut bytes));
        copied.map(|()| bytes).with_context(|| format!("cannot download {url}"))
    }

    /// The headers of the first response that has the header `wanted`, or else of the last.
    pub(crate) fn head(&self, url: &str, wanted: &str) -> Result<HeaderMap> {
        self.send(Method::HEAD, url, 0, |headers| headers.contains_key(wanted))
            .and_then(|response| Ok(response.error_for_status()?.headers().clone()))
            .with_context(|| format!("cannot download {url}"))
    }

    /// Resumes an interrupted download. Only a file that passes `check` reaches `path`.
    pub(crate) fn save(
        &self,
        url: &str,
        path: &Path,
        check: &dyn Fn(&Path) -> Result<Contents>,
    ) -> Result<Contents> {
        let _lock = lock(path).with_context(|| format!("cannot write {}", path.display()))?;
        // Another process may have downloaded it while this one waited.
        if let Ok(contents) = check(path) {
            return Ok(contents);
        }
        let partial = path.with_added_extension("part");
        loop {
            let is_resumed = partial.exists();
            self.append_rest(url, &partial).with_context(|| format!("cannot download {url}"))?;
            match check(&partial) {
                Ok(contents) => {
                    fs::rename(&partial, path).with_context(|| format!("cannot write {}", path.display()))?;
                    return Ok(contents);
                }
                // The damage may be in the earlier part.
                Err(_) if is_resumed => fs::remove_file(&partial)?,
                Err(error) => {
                    fs::remove_file(&partial)?;
                    return Err(error.context(format!("the download of {url} is damaged")));
                }
            }
        }
    }

    fn append_rest(&self, url: &str, partial: &Path) -> Result<()> {
        let start = partial.metadata().map_or(0, |metadata| metadata.len());
        let response = self.send(Method::GET, url, start, |_| false)?;
        let start = match response.status() {
            // The partial file already has the full length.
            StatusCode::RANGE_NOT_SATISFIABLE if start > 0 => return Ok(()),
            StatusCode::PARTIAL_CONTENT => start,
            _ => 0,
        };
        let response = response.error_for_status()?;
        let mut file = File::options().write(true).create(true).truncate(start == 0).open(partial)?;
        file.seek(io::SeekFrom::Start(start))?;
        copy_body(response, start, &mut file)
    }

    /// Asks for the bytes from `start` on, and follows redirects until `is_final`.
    /// The token goes only to the origin of `url`; reqwest's own redirects would send it on a second hop.
    fn send(
        &self,
        method: Method,
        url: &str,
        start: u64,
        is_final: impl Fn(&HeaderMap) -> bool,
    ) -> Result<Response> {
        let client = self.client.as_ref().map_err(|error| anyhow!("{error:#}"))?;
        let mut url = Url::parse(url)?;
        let origin = url.origin();
        for _ in 0..=MAX_REDIRECTS {
            let mut request = client.request(method.clone(), url.clone());
            if start > 0 {
                request = request.header(RANGE, format!("bytes={start}-"));
            }
            if let Some(token) = self.token.as_ref().filter(|_| url.origin() == origin) {
                request = request.bearer_auth(token);
            }
            let response = request.send()?;
            if !response.status().is_redirection() || is_final(response.headers()) {
                return Ok(response);
            }
            let location = response.headers().get(LOCATION).context("a redirect has no address")?;
            url = url.join(location.to_str()?)?;
        }
        bail!("there are too many redirects")
    }
}

/// Waits until no other process is downloading to `path`.
fn lock(path: &Path) -> Result<File> {
    fs::create_dir_all(path.parent().context("it is not a file name")?)?;
    let file = File::create(path.with_added_extension("lock"))?;
    // Some network file systems have no locks. The check after the download still catches a collision.
    file.lock().ok();
    Ok(file)
}

/// `start` is the number of bytes that were downloaded earlier.
fn copy_body(response: Response, start: u64, output: &mut dyn Write) -> Result<()> {
    let check_size = |bytes: u64| {
        ensure!(bytes <= MAX_FILE_BYTES as u64, "it is over the limit of {} MB", MAX_FILE_BYTES >> 20);
        Ok(bytes)
    };
    let length = check_size(start.saturating_add(response.content_length().unwrap_or(0)))?;
    let bar = if length > BAR_FROM_BYTES { byte_bar("Downloading", length) } else { ProgressBar::hidden() };
    // A response need not state its length, so the copy is bounded too.
    let mut body = bar.with_position(start).wrap_read(response.take(MAX_FILE_BYTES as u64 + 1));
    check_size(io::copy(&mut body, output)?).map(drop)
}
