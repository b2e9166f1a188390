//! Where the site's own files are. A bundler gives the package's new addresses.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Files {
    /// The absolute URL of the page's folder, since a worker may live elsewhere.
    pub folder: String,
    /// By their path in the site.
    pub moved: HashMap<String, String>,
}

/// What `wasm-bindgen` makes of a crate. `worker.js` loads it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ModuleUrls {
    pub script: String,
    pub wasm: String,
}

impl Files {
    pub fn url(&self, path: &str) -> String {
        self.moved.get(path).cloned().unwrap_or_else(|| url_in(&self.folder, path))
    }

    pub fn module(&self, name: &str) -> ModuleUrls {
        ModuleUrls { script: self.url(&format!("{name}.js")), wasm: self.url(&format!("{name}_bg.wasm")) }
    }
}

/// The URL of `path` in `folder`. The path may hold `#`, `?` or `%`.
pub fn url_in(folder: &str, path: &str) -> String {
    let parts = path.split('/').map(|part| String::from(js_sys::encode_uri_component(part)));
    format!("{}/{}", folder.trim_end_matches('/'), Vec::from_iter(parts).join("/"))
}
