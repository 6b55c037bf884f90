//! An MCP server of your own, with the legal-context pack linked in and a fetcher of your own.
//! Run it with `cargo run --example mount`.
//!
//! It reports each fetch on standard error. With `LCP_FIXTURES` set to a file of canned responses
//! it answers from that file, which is how the protocol's test vectors are run. That ability stays
//! out of the shipped library, where a variable could otherwise forge a verdict.

mod canned;

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use legal_context::{
    Fetch, FetchError, Fetcher, Guard, HttpsFetcher, Ports, REVERSE_DOMAIN_VARIABLE, Response,
};
use packhost::{Mount, Surroundings};

use canned::Canned;

/// Leaves a line on standard error for each fetch of the fetcher inside.
struct Audited<F>(F);

impl<F: Fetcher> Fetcher for Audited<F> {
    fn get(&self, fetch: &Fetch) -> Result<Response, FetchError> {
        eprintln!("GET {:?}", fetch.url);
        self.0.get(fetch)
    }
}

fn main() -> Result<()> {
    let fetcher: Arc<dyn Fetcher> = match std::env::var_os("LCP_FIXTURES") {
        Some(file) => Arc::new(Audited(Canned::load(Path::new(&file))?)),
        None => Arc::new(Audited(HttpsFetcher::new(Guard::public_only()))),
    };
    let pack = legal_context::pack_with(move |setup| Ports {
        fetcher: fetcher.clone(),
        reverse_domain: setup.env.get(REVERSE_DOMAIN_VARIABLE).map(String::from),
    });
    packhost::serve_stdio("mount-example", vec![Mount::linked(pack)], &Surroundings::of_process())
}
