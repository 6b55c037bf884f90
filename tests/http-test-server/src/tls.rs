//! The same server behind TLS, with a certificate made for the test.

use std::io;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use rustls::pki_types::{CertificateDer, PrivatePkcs8KeyDer};
use rustls::{ServerConfig, ServerConnection, StreamOwned};

use crate::{Reply, Request, Server};

/// A new self-signed certificate for one host name, and its key.
pub struct Identity {
    host: String,
    certificate: CertificateDer<'static>,
    config: Arc<ServerConfig>,
}

impl Identity {
    pub fn new(host: &str) -> Self {
        let made = rcgen::generate_simple_self_signed([host.to_owned()]).expect("a host name");
        let certificate = made.cert.der().clone();
        let key = PrivatePkcs8KeyDer::from(made.signing_key.serialize_der());
        #[expect(deprecated, reason = "the provider that http-client uses")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let config = ServerConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .expect("the provider's own defaults")
            .with_no_client_auth()
            .with_single_cert(vec![certificate.clone()], key.into())
            .expect("a key that fits its certificate");
        Self { host: host.to_owned(), certificate, config: Arc::new(config) }
    }

    /// Returns the certificate in DER, for a client to trust.
    pub fn certificate(&self) -> &[u8] {
        &self.certificate
    }

    /// Returns the certificate in PEM, for `SSL_CERT_FILE`.
    pub fn pem(&self) -> String {
        let body = BASE64_STANDARD.encode(&self.certificate);
        format!("-----BEGIN CERTIFICATE-----\n{body}\n-----END CERTIFICATE-----\n")
    }
}

impl Server {
    /// Serves HTTPS on a free port of 127.0.0.1. Its URLs bear the identity's host name, which the
    /// client's resolver has to map to loopback.
    pub fn start_tls(
        identity: &Identity,
        answer: impl Fn(&Request) -> Reply + Send + Sync + 'static,
    ) -> Self {
        let config = identity.config.clone();
        let wrap = move |socket| {
            let connection = ServerConnection::new(config.clone()).map_err(io::Error::other)?;
            Ok(StreamOwned::new(connection, socket))
        };
        Self::listen(&format!("https://{}", identity.host), wrap, answer)
    }
}
