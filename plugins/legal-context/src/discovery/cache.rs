//! Keeps discovery files for as long as their sellers allow. Terms are never kept.

use std::collections::VecDeque;
use std::time::{Duration, SystemTime};

use parking_lot::Mutex;

use super::Discovery;
use crate::Response;

/// The specification's limit, whatever the headers say.
const MAX_LIFETIME: Duration = Duration::from_secs(24 * 60 * 60);
const MAX_BYTES: usize = 1 << 20;

/// Oldest first. A megabyte holds a few thousand entries, so a scan is nothing beside a fetch.
#[derive(Default)]
pub struct Cache(Mutex<VecDeque<Entry>>);

struct Entry {
    url: String,
    file: Discovery,
    /// By the wall clock, since the monotonic one stands still while a laptop sleeps.
    stored: SystemTime,
    lifetime: Duration,
    bytes: usize,
}

impl Cache {
    pub fn get(&self, url: &str, now: SystemTime) -> Option<Discovery> {
        let entries = self.0.lock();
        let entry = entries.iter().find(|entry| entry.url == url)?;
        (now.duration_since(entry.stored).ok()? < entry.lifetime).then(|| entry.file.clone())
    }

    pub fn forget(&self, url: &str) {
        self.0.lock().retain(|entry| entry.url != url);
    }

    /// Keeps `file`, which was read from `response`, if the headers allow.
    pub fn offer(&self, url: &str, file: &Discovery, response: &Response, now: SystemTime) {
        let lifetime = lifetime(response, now).unwrap_or_default();
        let bytes = size_of::<Entry>() + url.len() + response.body.len();
        if lifetime.is_zero() || bytes > MAX_BYTES {
            return;
        }
        let mut entries = self.0.lock();
        entries.retain(|entry| entry.url != url);
        entries.push_back(Entry {
            url: url.into(),
            file: file.clone(),
            stored: now,
            lifetime,
            bytes,
        });
        let mut total: usize = entries.iter().map(|entry| entry.bytes).sum();
        while total > MAX_BYTES
            && let Some(oldest) = entries.pop_front()
        {
            total -= oldest.bytes;
        }
    }
}

/// How much longer an answer stays fresh. There is no guessing: without a stated lifetime, or with
/// one that cannot be read, it is not kept.
fn lifetime(response: &Response, now: SystemTime) -> Option<Duration> {
    let seconds = |text: &str| text.trim().trim_matches('"').parse().ok().map(Duration::from_secs);
    let mut max_age = None;
    for directive in response.header_values("cache-control").flat_map(|value| value.split(',')) {
        let (name, value) = directive.split_once('=').unwrap_or((directive, ""));
        match &*name.trim().to_ascii_lowercase() {
            "no-store" | "no-cache" => return None,
            "max-age" => max_age = Some(seconds(value)?.min(max_age.unwrap_or(Duration::MAX))),
            _ => {}
        }
    }
    let date = |name| httpdate::parse_http_date(response.header(name)?).ok();
    let stated =
        max_age.or_else(|| date("expires")?.duration_since(date("date").unwrap_or(now)).ok())?;
    let age = response.header("age").map_or(Some(Duration::ZERO), seconds)?;
    Some(stated.min(MAX_LIFETIME).saturating_sub(age))
}

#[cfg(test)]
mod tests {
    use super::*;

    const START: SystemTime = SystemTime::UNIX_EPOCH;

    fn offer(cache: &Cache, url: &str, headers: &[(&str, &str)], padding: usize) {
        let body = format!(r#"{{"terms": "https://tea.example/t"}}{}"#, " ".repeat(padding));
        let headers = headers.iter().map(|&(name, value)| (name.into(), value.into())).collect();
        let response = Response { status: 200, headers, body: body.into() };
        cache.offer(url, &Discovery::read(&response.body).unwrap(), &response, START);
    }

    #[test]
    fn a_file_is_kept_as_long_as_its_headers_say_and_a_day_at_most() {
        let expires = ("Expires", "Thu, 01 Jan 1970 00:10:00 GMT");
        let cases: [(&[_], u64); 11] = [
            (&[], 0),
            (&[("ETag", "\"7\"")], 0),
            (&[("Cache-Control", "public, Max-Age=60")], 60),
            (&[("Cache-Control", "max-age=60"), ("Age", "45")], 15),
            (&[("Cache-Control", "max-age=31536000")], 86_400),
            (&[("Cache-Control", "max-age=60"), ("Cache-Control", "no-store")], 0),
            (&[("Cache-Control", "no-cache, max-age=60")], 0),
            (&[("Cache-Control", "max-age=soon"), expires], 0),
            (&[("Cache-Control", "max-age=60"), expires], 60),
            (&[expires, ("Date", "Thu, 01 Jan 1970 00:08:00 GMT")], 120),
            (&[("Expires", "0")], 0),
        ];
        for (headers, seconds) in cases {
            let cache = Cache::default();
            offer(&cache, "a", headers, 0);
            let is_kept = |after| cache.get("a", START + Duration::from_secs(after)).is_some();
            assert!(!is_kept(seconds) && (seconds == 0 || is_kept(seconds - 1)), "{headers:?}");
        }
    }

    #[test]
    fn the_oldest_files_make_room_by_bytes() {
        let cache = Cache::default();
        for (url, bytes) in [("a", 400_000), ("b", 400_000), ("c", 400_000), ("huge", MAX_BYTES)] {
            offer(&cache, url, &[("cache-control", "max-age=60")], bytes);
        }
        let kept = ["a", "b", "c", "huge"].map(|url| cache.get(url, START).is_some());
        assert_eq!(kept, [false, true, true, false]);
    }
}
