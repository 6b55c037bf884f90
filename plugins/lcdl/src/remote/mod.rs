//! The two services that the operator may configure: a chat endpoint and Forge Fleet.

mod chat;
mod completion;
mod fleet;

use std::collections::BTreeSet;

use packhost_plugin_api::Env;

pub use chat::Chat;
pub use fleet::{Fleet, Job, Submission};

pub const VARIABLES: [&str; 7] = [
    chat::BASE_URL,
    chat::MODEL,
    chat::API_KEY,
    chat::TIMEOUT,
    fleet::BASE_URL,
    fleet::TOKEN,
    fleet::NODES,
];

/// Every token in the settings. A service may echo one, so all that it says passes through here.
#[derive(Clone)]
pub struct Secrets(Vec<String>);

impl Secrets {
    pub fn new(env: &Env) -> Self {
        let variables = [chat::API_KEY, fleet::TOKEN]
            .map(str::to_owned)
            .into_iter()
            .chain(fleet::token_variables(env));
        let tokens = variables.filter_map(|variable| setting(env, &variable));
        let mut secrets: Vec<_> = tokens.flat_map(spellings).collect();
        // Longest first, since one may hold another.
        secrets.sort_unstable_by_key(|secret| std::cmp::Reverse(secret.len()));
        Self(secrets)
    }

    fn redact(&self, text: &str) -> String {
        self.redact_from(0, text)
    }

    /// Leaves alone the secrets that are shorter than `bytes`.
    fn redact_from(&self, bytes: usize, text: &str) -> String {
        let secrets = self.0.iter().filter(|secret| secret.len() >= bytes);
        secrets.fold(text.to_owned(), |text, secret| text.replace(secret, "[redacted]"))
    }
}

/// A token as it is and as JSON may escape it, since a model's reply is parsed after redaction.
fn spellings(token: String) -> BTreeSet<String> {
    let quoted = serde_json::Value::from(token.as_str()).to_string();
    let escaped = quoted[1..quoted.len() - 1].to_owned();
    BTreeSet::from([escaped.replace('/', "\\/"), escaped, token])
}

fn setting(env: &Env, variable: &str) -> Option<String> {
    env.get(variable).map(|value| value.trim().to_owned())
}
