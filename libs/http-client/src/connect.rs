//! Our two hooks into ureq's connection set-up: which addresses it may dial, and whether it did.

use std::net::{IpAddr, SocketAddr, ToSocketAddrs};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{fmt, io};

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
}

impl Resolver for Destination {
    // The timeout is kept by `Client::send`, which abandons this thread at the deadline.
    fn resolve(
        &self,
        _: &Uri,
        _: &Config,
        _: NextTimeout,
    ) -> Result<ResolvedSocketAddrs, ureq::Error> {
        let addresses = self
            .guard
            .addresses(&self.host)
            .map_err(|refusal| ureq::Error::Other(refusal.into()))?;
        let mut resolved = self.empty();
        for address in addresses.into_iter().take(MAX_DIALLED) {
            resolved.push(SocketAddr::new(address, self.port));
        }
        Ok(resolved)
    }
}

/// The last link of the connector chain: once it is reached, the request is about to be written.
#[derive(Clone, Debug, Default)]
pub(crate) struct Connected(Arc<AtomicBool>);

impl Connected {
    pub fn get(&self) -> bool {
        self.0.load(Ordering::SeqCst)
    }
}

impl<T: Transport> Connector<T> for Connected {
    type Out = T;

    fn connect(
        &self,
        _: &ConnectionDetails,
        transport: Option<T>,
    ) -> Result<Option<T>, ureq::Error> {
        self.0.store(true, Ordering::SeqCst);
        Ok(transport)
    }
}
