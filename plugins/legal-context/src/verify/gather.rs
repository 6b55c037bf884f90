//! Finds and fetches the terms, and the discovery files that speak of them.

use std::time::SystemTime;

use super::{Halt, Question};
use crate::Response;
use crate::discovery::{Cache, Discovery};
use crate::fetch::{MAX_URL_BYTES, Visit, https_url};
use crate::reference::AtrHash;
use crate::spec::WELL_KNOWN_PATH;

/// A discovery file, and where it was read.
#[derive(Clone)]
pub struct Listing {
    pub url: String,
    pub file: Discovery,
}

pub struct Terms {
    pub hash: AtrHash,
    pub response: Response,
}

pub struct Evidence {
    /// The file that led to these terms. Terms made for one deal have none.
    pub listing: Option<Listing>,
    /// The file that the caller named, which may be the same.
    pub standing: Option<Listing>,
    pub terms_url: String,
    pub terms: Result<Terms, Halt>,
}

pub struct Gatherer<'a> {
    visit: &'a Visit<'a>,
    cache: &'a Cache,
    may_use_cache: bool,
    used_cache: bool,
}

impl<'a> Gatherer<'a> {
    pub fn new(visit: &'a Visit<'a>, cache: &'a Cache) -> Self {
        Self { visit, cache, may_use_cache: true, used_cache: false }
    }

    /// Returns whether gathering again could find something else.
    pub fn stop_using_cache(&mut self) -> bool {
        self.may_use_cache = false;
        std::mem::take(&mut self.used_cache)
    }

    pub fn gather(&mut self, question: &Question) -> Result<Evidence, Halt> {
        let standing = question.discovery_url.map(|url| self.listing(url)).transpose()?;
        let is_standing =
            |url| standing.as_ref().is_some_and(|it| it.url == url || it.file.terms_url == url);
        let own_terms = question.offer.and_then(|offer| Some((offer.hash, offer.url?)));
        let listing = match own_terms.filter(|&(_, url)| !is_standing(url)) {
            None => standing.clone().ok_or_else(|| {
                let detail = "Nothing says where the terms are. Give serviceUrl, discoveryUrl or, with a reference, termsUrl.";
                Halt::new("terms-unlocated", detail)
            })?,
            Some((_, url)) if is_well_known(url) => self.listing(url)?,
            // The URL may be either kind of file. Bytes with the offer's hash are the terms, unless
            // they declare a hash for other terms, which would then go unchecked.
            Some((hash, url)) => {
                let terms = self.terms(url)?;
                match Discovery::read(&terms.response.body) {
                    Ok(file) if terms.hash != hash || file.atr_hash.is_some() => Listing { url: url.into(), file },
                    _ => return Ok(Evidence { listing: None, standing, terms_url: url.into(), terms: Ok(terms) }),
                }
            }
        };
        let terms_url = listing.file.terms_url.clone();
        if terms_url.len() > MAX_URL_BYTES {
            let detail = format!(
                "The discovery file's terms URL is over {MAX_URL_BYTES} bytes. Ask the seller to shorten it."
            );
            return Err(Halt::new("terms-url-refused", detail));
        }
        Ok(Evidence { listing: Some(listing), standing, terms: self.terms(&terms_url), terms_url })
    }

    fn listing(&mut self, url: &str) -> Result<Listing, Halt> {
        let now = SystemTime::now();
        if let Some(file) = self.cache.get(url, now).filter(|_| self.may_use_cache) {
            self.used_cache = true;
            return Ok(Listing { url: url.into(), file });
        }
        self.cache.forget(url);
        let response = self.fetch("discovery", url)?;
        let file = Discovery::read(&response.body).map_err(|faults| {
            Halt::new(
                "discovery-invalid",
                format!("The discovery file is not valid. {faults} Ask the seller to fix it."),
            )
        })?;
        self.cache.offer(url, &file, &response, now);
        Ok(Listing { url: url.into(), file })
    }

    fn terms(&self, url: &str) -> Result<Terms, Halt> {
        let response = self.fetch("terms", url)?;
        Ok(Terms { hash: AtrHash::of(&response.body), response })
    }

    fn fetch(&self, what: &str, url: &str) -> Result<Response, Halt> {
        self.visit
            .get(url)
            .map_err(|failure| Halt::new(format!("{what}-{}", failure.code), failure.to_string()))
    }
}

/// What is served there is never taken for the terms: its hash would not pin what it points at.
fn is_well_known(url: &str) -> bool {
    https_url(url).is_some_and(|url| url.path().ends_with(WELL_KNOWN_PATH))
}
