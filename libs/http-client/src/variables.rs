//! The variables with which an operator sets proxies and certificates.

use std::collections::BTreeMap;
use std::fmt;

/// The variables that [`Client::from_env`](crate::Client::from_env) reads. Each may also be spelt
/// in lower case, which wins.
pub const VARIABLES: [&str; 6] =
    ["HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY", "NO_PROXY", "SSL_CERT_FILE", "SSL_CERT_DIR"];

#[derive(Clone, Default)]
pub(crate) struct Variables(BTreeMap<String, String>);

impl Variables {
    pub fn new<'a>(env: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        let is_ours = |name: &str| VARIABLES.iter().any(|ours| ours.eq_ignore_ascii_case(name));
        let set = env.into_iter().filter(|(name, value)| is_ours(name) && !value.trim().is_empty());
        Self(set.map(|(name, value)| (name.into(), value.trim().into())).collect())
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(&name.to_lowercase()).or(self.0.get(name)).map(String::as_str)
    }
}

/// Shows names only, since a proxy's address may hold a password.
impl fmt::Debug for Variables {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.0.keys()).finish()
    }
}
