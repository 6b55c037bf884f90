//! A fetcher that answers from a file, by exact URL, and opens no socket.
//!
//! ```json
//! {"https://shop.invalid/terms": {"status": 200, "headers": {}, "bodyBase64": "aGk="}}
//! ```

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result};
use base64::prelude::{BASE64_STANDARD, Engine};
use legal_context::{Fetch, FetchError, Fetcher, Response};
use serde::Deserialize;

pub struct Canned(HashMap<String, Response>);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Entry {
    status: u16,
    headers: HashMap<String, String>,
    body_base64: String,
}

impl Canned {
    pub fn load(file: &Path) -> Result<Self> {
        Self::read(file).with_context(|| format!("cannot load responses from {}", file.display()))
    }

    fn read(file: &Path) -> Result<Self> {
        let entries: HashMap<String, Entry> = serde_json::from_slice(&std::fs::read(file)?)?;
        let mut responses = HashMap::new();
        for (url, Entry { status, headers, body_base64 }) in entries {
            let body = BASE64_STANDARD.decode(body_base64)?;
            responses.insert(url, Response { status, headers: Vec::from_iter(headers), body });
        }
        Ok(Self(responses))
    }
}

impl Fetcher for Canned {
    fn get(&self, fetch: &Fetch) -> Result<Response, FetchError> {
        Ok(self
            .0
            .get(fetch.url)
            .cloned()
            .unwrap_or(Response { status: 404, ..Response::default() }))
    }
}
