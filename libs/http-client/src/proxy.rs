//! Chooses a request's proxy from the usual variables.
//!
//! ureq can read these itself, but only from the process's environment, where a pack's own `env`
//! is not. It also takes one proxy for every scheme, and knows no subdomains or networks in
//! `NO_PROXY`.

use std::net::IpAddr;

use ipnet::IpNet;
use ureq::Proxy;
use url::{Host, Url};

use crate::ErrorKind;
use crate::variables::Variables;

/// The proxy for `url`, or `None` to connect directly.
pub(crate) fn choose(url: &Url, variables: &Variables) -> Result<Option<Proxy>, ErrorKind> {
    let for_scheme = if url.scheme() == "https" { "HTTPS_PROXY" } else { "HTTP_PROXY" };
    let named = |name| Some((name, variables.get(name)?));
    let Some((name, address)) = named(for_scheme).or_else(|| named("ALL_PROXY")) else {
        return Ok(None);
    };
    let mut exceptions = variables.get("NO_PROXY").unwrap_or_default().split([',', ' ']);
    if is_loopback(url) || exceptions.any(|exception| covers(exception, url)) {
        return Ok(None);
    }
    // The value is not quoted, since it may hold a password.
    let invalid = |_| ErrorKind::BadRequest(format!("{name} is no address like http://HOST:PORT"));
    Proxy::new(address).map(Some).map_err(invalid)
}

/// A proxy would reach its own machine instead of ours, and would see what is sent to a local model.
fn is_loopback(url: &Url) -> bool {
    url.domain() == Some("localhost") || address(url).is_some_and(|address| address.is_loopback())
}

fn address(url: &Url) -> Option<IpAddr> {
    match url.host()? {
        Host::Ipv4(address) => Some(address.into()),
        Host::Ipv6(address) => Some(address.into()),
        Host::Domain(_) => None,
    }
}

/// Whether an entry of `NO_PROXY` applies: `*`, a network, an address, or a domain with its
/// subdomains. The last two may end in a port.
fn covers(entry: &str, url: &Url) -> bool {
    let network = entry.parse::<IpNet>().or_else(|_| entry.parse::<IpAddr>().map(IpNet::from));
    if let Ok(network) = network {
        return address(url).is_some_and(|address| network.contains(&address));
    }
    let port = format!(":{}", url.port_or_known_default().unwrap_or_default());
    let name = entry.strip_suffix(&port).unwrap_or(entry).trim_start_matches(['*', '.']);
    let (name, host) = (name.to_ascii_lowercase(), url.host_str().unwrap_or_default());
    entry == "*" || host == name || !name.is_empty() && host.ends_with(&format!(".{name}"))
}
