//! Downloads over HTTPS, through the operator's proxy and certificates.

use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use http_client::{Client, Request};
use packhost_plugin_api::Env;
use url::Url;

use crate::config::pin::Download;
use crate::system::digest;

const MAX_BYTES: u64 = 512 << 20;
const MAX_REDIRECTS: usize = 10;
const TIMEOUT: Duration = Duration::from_secs(600);

/// The library's bytes, which have the pinned checksum.
pub fn library(download: &Download, env: &Env) -> Result<Vec<u8>> {
    let bytes = get(&download.url, MAX_BYTES, env)?.context("there is no such file (HTTP 404)")?;
    check(&bytes, &download.sha256)?;
    Ok(bytes)
}

pub fn check(bytes: &[u8], expected: &str) -> Result<()> {
    let found = digest::of_bytes(bytes);
    ensure!(
        found.eq_ignore_ascii_case(expected),
        "its SHA-256 is {found}, not {expected}; it is damaged, or is not the file that was meant"
    );
    Ok(())
}

/// The file at `address`, or `None` if there is none. Release pages redirect to a storage host.
pub fn get(address: &str, max_bytes: u64, env: &Env) -> Result<Option<Vec<u8>>> {
    let (client, mut url) = (Client::from_env(env.iter()), Url::parse(address)?);
    for _ in 0..=MAX_REDIRECTS {
        ensure!(url.scheme() == "https", "it redirects to an address that is not HTTPS");
        let request = Request::get(url.as_str()).timeout(TIMEOUT).max_bytes(max_bytes);
        let response = client.send(request, &|| false)?;
        match (response.status, response.header("location")) {
            (200, _) => return Ok(Some(response.body)),
            (404, _) => return Ok(None),
            (300..400, Some(next)) => url = url.join(next)?,
            (status, _) => bail!("the server answered HTTP {status}"),
        }
    }
    bail!("it redirects more than {MAX_REDIRECTS} times")
}
