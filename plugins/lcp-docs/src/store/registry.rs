//! Fetches manifests from a registry: static files under a base URL.

use std::time::Duration;

use http_client::{Client, Request};

use super::export::is_plain;
use super::manifest::{self, Document};
use crate::names::slug;

const TIMEOUT: Duration = Duration::from_secs(10);
const MAX_POINTER_BYTES: u64 = 64 << 10;
const MAX_DOWNLOAD_BYTES: u64 = 64 << 20;

#[derive(serde::Deserialize)]
struct Pointer {
    manifest: String,
}

/// Fetches a version, or else the latest, and returns it with its bytes as they were served.
pub fn fetch(
    client: &Client,
    base: &str,
    name: &str,
    version: Option<&str>,
    is_cancelled: &(dyn Fn() -> bool + Sync),
) -> Result<(Document, Vec<u8>), String> {
    let slug = slug(name);
    let folder = format!("{}/manifests/python/{slug:.1}/{slug}", base.trim().trim_end_matches('/'));
    let get = |file: &str, max_bytes| {
        let request =
            Request::get(format!("{folder}/{file}")).timeout(TIMEOUT).max_bytes(max_bytes);
        match client.send(request, is_cancelled) {
            Ok(response) if response.status == 200 => Ok(response.body),
            Ok(response) => Err(format!("{slug}/{file}: HTTP {}", response.status)),
            Err(error) => Err(format!("{slug}/{file}: {error}")),
        }
    };
    let file = match version {
        Some(version) => format!("{version}.lcp.json.gz"),
        None => {
            let pointer =
                serde_json::from_slice::<Pointer>(&get("latest.json", MAX_POINTER_BYTES)?).ok();
            let file = pointer.map(|pointer| pointer.manifest).filter(|file| is_plain(file));
            file.ok_or(format!("{slug}/latest.json does not name a manifest file"))?
        }
    };
    let bytes = get(&file, MAX_DOWNLOAD_BYTES)?;
    let document = manifest::parse(&bytes).map_err(|fault| format!("{slug}/{file}: {fault}"))?;
    Ok((document, bytes))
}
