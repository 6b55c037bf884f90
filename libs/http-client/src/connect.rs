//! Our two hooks into ureq's connection set-up: which addresses it may dial, and whether it did.

use std::net::{IpAddr, SocketAddr, ToSocketAddrs};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{fmt, io};

use ureq::Proxy;
use ureq::config::Config;
use ureq::http::Uri;
use ureq::unversioned::resolver::{ResolvedSocketAddrs, Resolver};
use ureq::unversioned::transport::{ConnectionDetails, Connector, NextTimeout, Transport};
use url::Host;

use crate::{ErrorKind, is_public};

/// The capacity of [`ResolvedSocketAddrs`].
const MAX_DIALLED: usize = 16;

type LookUp = dyn Fn(&str) -> io::Result<Vec<IpAddr>> + Send + Sync;

/// How host names are resolved, and which addresses may be reached.
#[derive(Clone)]
pub struct Guard {
    look_up: Arc<LookUp>,
    allows: fn(IpAddr) -> bool,
}

impl Guard {
    /// Uses the system's resolver and allows public unicast addresses only.
    pub fn public_only() -> Self {
        Self::new(system_look_up, is_public)
    }

    pub fn new(
        look_up: impl Fn(&str) -> io::Result<Vec<IpAddr>> + Send + Sync + 'static,
        allows: fn(IpAddr) -> bool,
    ) -> Self {
        Self { look_up: Arc::new(look_up), allows }
    }

    pub(crate) fn open() -> Self {
        Self::new(system_look_up, |_| true)
    }

    /// Resolves `host` once. One refused address refuses them all.
    fn addresses(&self, host: &Host) -> Result<Vec<IpAddr>, ErrorKind> {
        let addresses = match host {
            Host::Domain(name) => (self.look_up)(name).unwrap_or_default(),
            Host::Ipv4(address) => vec![(*address).into()],
            Host::Ipv6(address) => vec![(*address).into()],
        };
        match addresses.iter().find(|address| !(self.allows)(**address)) {
            Some(refused) => Err(ErrorKind::AddressRefused(*refused)),
            None if addresses.is_empty() => Err(ErrorKind::HostNotFound),
            None => Ok(addresses),
        }
    }
}

fn system_look_up(name: &str) -> io::Result<Vec<IpAddr>> {
    Ok((name, 0).to_socket_addrs()?.map(|address| address.ip()).collect())
}

impl fmt::Debug for Guard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Guard").finish_non_exhaustive()
    }
}

/// Where one request goes. ureq dials only what its resolver returns, so the addresses that were
/// checked are the addresses used.
#[derive(Debug)]
pub(crate) struct Destination {
    pub guard: Guard,
    pub host: Host,
    pub port: u16,
    /// Never set together with a guard that refuses anything: a proxy would resolve the name itself.
    pub proxy: Option<Proxy>,
}

impl Destination {
    /// The addresses and port of `uri`, which is the proxy's or else the request's.
    fn locate(&self, uri: &Uri) -> Result<(Vec<IpAddr>, u16), ErrorKind> {
        let Some(proxy) = self.proxy.as_ref().filter(|proxy| proxy.uri() == uri) else {
            return Ok((self.guard.addresses(&self.host)?, self.port));
        };
        let found =
            Host::parse(proxy.host()).ok().and_then(|host| self.guard.addresses(&host).ok());
        let unknown =
            || ErrorKind::Connection(format!("the proxy {} does not resolve", proxy.host()));
        Ok((found.ok_or_else(unknown)?, proxy.port()))
    }
}

impl Resolver for Destination {
    // The timeout is kept by `Client::send`, which abandons this thread at the deadline.
    fn resolve(
        &self,
        uri: &Uri,
        _: &Config,
        _: NextTimeout,
    ) -> Result<ResolvedSocketAddrs, ureq::Error> {
        let (addresses, port) =
            self.locate(uri).map_err(|refusal| ureq::Error::Other(refusal.into()))?;
        let mut resolved = self.empty();
        for address in addresses.into_iter().take(MAX_DIALLED) {
            resolved.push(SocketAddr::new(address, port));
        }
        Ok(resolved)
    }
}

/// The last link of the connector chain: once it is reached, the request is about to be written.
#[derive(Clone, Debug)]
pub(crate) struct Connected {
    is_proxied: bool,
    reached: Arc<AtomicBool>,
}

impl Connected {
    pub fn new(destination: &Destination) -> Self {
        Self { is_proxied: destination.proxy.is_some(), reached: Arc::default() }
    }

    pub fn get(&self) -> bool {
        self.reached.load(Ordering::SeqCst)
    }
}

impl<T: Transport> Connector<T> for Connected {
    type Out = T;

    fn connect(
        &self,
        details: &ConnectionDetails,
        transport: Option<T>,
    ) -> Result<Option<T>, ureq::Error> {
        // ureq also runs the chain, with no proxy in its config, to connect to the proxy itself.
        if details.config.proxy().is_some() == self.is_proxied {
            self.reached.store(true, Ordering::SeqCst);
        }
        Ok(transport)
    }
}
