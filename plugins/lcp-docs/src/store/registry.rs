//! Fetches manifests from a registry: static files under a base URL.

use std::time::Duration;

use http_client::{Client, Request};

use super::manifest::{self, Document};
use crate::job::Job;
use crate::names::{is_plain, slug};

const TIMEOUT: Duration = Duration::from_secs(10);
const MAX_POINTER_BYTES: u64 = 64 << 10;
const MAX_DOWNLOAD_BYTES: u64 = 64 << 20;

#[derive(serde::Deserialize)]
struct Pointer {
    manifest: String,
}

/// One library's folder in a registry.
pub struct Registry<'a> {
    pub client: Client,
    pub base: &'a str,
    pub name: &'a str,
    pub job: &'a Job<'a>,
}

impl Registry<'_> {
    /// The file name of the latest version's manifest.
    pub fn latest(&self) -> Result<String, String> {
        let pointer =
            serde_json::from_slice::<Pointer>(&self.get("latest.json", MAX_POINTER_BYTES)?);
        let file = pointer.ok().map(|pointer| pointer.manifest).filter(|file| is_plain(file));
        file.ok_or(format!("{}/latest.json does not name a manifest file", slug(self.name)))
    }

    /// A manifest, with its bytes as they were served.
    pub fn fetch(&self, file: &str) -> Result<(Document, Vec<u8>), String> {
        let bytes = self.get(file, MAX_DOWNLOAD_BYTES)?;
        let document = manifest::parse(&bytes)
            .map_err(|fault| format!("{}/{file}: {fault}", slug(self.name)))?;
        Ok((document, bytes))
    }

    fn get(&self, file: &str, max_bytes: u64) -> Result<Vec<u8>, String> {
        let (base, slug) = (self.base.trim().trim_end_matches('/'), slug(self.name));
        let request = Request::get(format!("{base}/manifests/python/{slug:.1}/{slug}/{file}"));
        match self
            .client
            .send(request.timeout(TIMEOUT).max_bytes(max_bytes), &|| self.job.is_cancelled())
        {
            Ok(response) if response.status == 200 => Ok(response.body),
            Ok(response) => Err(format!("{slug}/{file}: HTTP {}", response.status)),
            Err(error) => Err(format!("{slug}/{file}: {error}")),
        }
    }
}
