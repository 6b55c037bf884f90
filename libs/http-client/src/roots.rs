//! The certificate authorities that the operator trusts.

use std::path::Path;
use std::sync::LazyLock;

use rustls::pki_types::CertificateDer;
use rustls_native_certs::{load_certs_from_paths, load_native_certs};
use ureq::tls::{Certificate, RootCerts};

use crate::ErrorKind;
use crate::variables::Variables;

/// A slim container has no certificates of its own, and gets the bundled ones.
static SYSTEM: LazyLock<RootCerts> =
    LazyLock::new(|| as_roots(&load_native_certs().certs).unwrap_or(RootCerts::WebPki));

/// Those that `SSL_CERT_FILE` and `SSL_CERT_DIR` name, as in OpenSSL; without them, the system's.
pub(crate) fn of_operator(variables: &Variables) -> Result<RootCerts, ErrorKind> {
    let (file, folders) = (variables.get("SSL_CERT_FILE"), variables.get("SSL_CERT_DIR"));
    if file.or(folders).is_none() {
        return Ok(SYSTEM.clone());
    }
    let mut found = load_certs_from_paths(file.map(Path::new), None).certs;
    for folder in folders.into_iter().flat_map(std::env::split_paths) {
        found.extend(load_certs_from_paths(None, Some(&folder)).certs);
    }
    as_roots(&found).ok_or_else(|| {
        ErrorKind::Tls("SSL_CERT_FILE and SSL_CERT_DIR name no readable PEM certificate".into())
    })
}

fn as_roots(found: &[CertificateDer]) -> Option<RootCerts> {
    let owned: Vec<_> = found.iter().map(|der| Certificate::from_der(der).to_owned()).collect();
    (!owned.is_empty()).then(|| RootCerts::new_with_certs(&owned))
}
