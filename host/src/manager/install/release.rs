//! The built libraries that a repository offers with a tag.
//!
//! They lie where GitHub, Gitea and Forgejo keep a release's files, and `SHA256SUMS` lists them
//! under names such as `acme-linux-x86_64.so`. The workflow that `packhost new` writes makes both.

use std::collections::BTreeMap;

use packhost_plugin_api::Env;
use url::Url;

use super::download;
use crate::config::check_pack_name;
use crate::config::pin::{self, Download};

pub const LIBRARY_ENDINGS: [&str; 3] = [".so", ".dylib", ".dll"];
const MAX_LISTING_BYTES: u64 = 1 << 20;

/// By platform.
pub type Libraries = BTreeMap<String, Download>;

/// By pack. A release that cannot be read offers nothing, and the packs are built instead.
pub fn offers(repository: &str, tag: &str, env: &Env) -> BTreeMap<String, Libraries> {
    let mut offers = BTreeMap::<String, Libraries>::new();
    let Some(listing) = address(repository, tag, "SHA256SUMS") else { return offers };
    let listing = download::get(&listing, MAX_LISTING_BYTES, env).unwrap_or_else(|error| {
        tracing::warn!("cannot tell whether {tag} has built libraries: {error:#}");
        None
    });
    for line in String::from_utf8_lossy(&listing.unwrap_or_default()).lines() {
        if let Some((sha256, file)) = line.trim().split_once(' ')
            && let file = file.trim_start_matches([' ', '*'])
            && let Some((pack, platform)) = pack_and_platform(file)
            && let Some(url) = address(repository, tag, file)
            && pin::is_sha256(sha256)
        {
            let download = Download { url, sha256: sha256.to_lowercase() };
            offers.entry(pack.into()).or_default().insert(platform.into(), download);
        }
    }
    offers
}

fn address(repository: &str, tag: &str, file: &str) -> Option<String> {
    let page = repository.trim_end_matches('/').trim_end_matches(".git");
    let mut url = Url::parse(page).ok().filter(|url| url.scheme() == "https")?;
    url.path_segments_mut().ok()?.pop_if_empty().extend(["releases", "download", tag, file]);
    Some(url.into())
}

fn pack_and_platform(file: &str) -> Option<(&str, &str)> {
    let stem = LIBRARY_ENDINGS.iter().find_map(|ending| file.strip_suffix(ending))?;
    let at = ["-linux-", "-macos-", "-windows-"].iter().filter_map(|os| stem.rfind(os)).max()?;
    let (pack, platform) = (&stem[..at], &stem[at + 1..]);
    check_pack_name(pack).is_ok().then_some((pack, platform))
}
