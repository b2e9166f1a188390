use std::io::Read;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use ureq::tls::{RootCerts, TlsConfig};

use crate::progress::byte_bar;

const MAX_DOWNLOAD_BYTES: u64 = 2 << 30;
/// Smaller downloads finish before a bar could be read.
const BAR_FROM_BYTES: u64 = 5 << 20;

pub struct Downloader(ureq::Agent);

impl Default for Downloader {
    fn default() -> Self {
        #[expect(
            deprecated,
            reason = "the post-quantum provider is a long C build, and only public files are fetched"
        )]
        let cryptography = Arc::new(rustls::crypto::ring::default_provider());
        // The system's certificate store knows an institution's proxy; a bundled list does not.
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::PlatformVerifier)
            .unversioned_rustls_crypto_provider(cryptography);
        let config = ureq::Agent::config_builder()
            .tls_config(tls.build())
            .timeout_connect(Some(Duration::from_secs(30)))
            .timeout_recv_response(Some(Duration::from_secs(300)))
            .timeout_recv_body(Some(Duration::from_secs(3600)));
        Self(config.build().into())
    }
}

impl Downloader {
    pub fn get(&self, url: &str) -> Result<Vec<u8>> {
        let attempt = || -> Result<Vec<u8>> {
            let body = self.0.get(url).call()?.into_body();
            let length = body.content_length();
            let mut reader = body.into_with_config().limit(MAX_DOWNLOAD_BYTES).reader();
            let mut bytes = Vec::new();
            match length.filter(|&length| length > BAR_FROM_BYTES) {
                Some(length) => byte_bar("Downloading", length).wrap_read(reader).read_to_end(&mut bytes),
                None => reader.read_to_end(&mut bytes),
            }?;
            Ok(bytes)
        };
        attempt().with_context(|| format!("cannot download {url}"))
    }
}
