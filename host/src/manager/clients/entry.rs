//! A server's entry in a client's file: ours as it is to be written, and any as it was read.

use std::path::Path;

use serde_json::{Map, Value};

use super::client::Client;

/// Short, because Cursor limits the length of the server's and a tool's name together.
pub const SERVER_KEY: &str = "packhost";

/// How a client is to start packhost.
#[derive(Default)]
pub struct Entry {
    pub command: String,
    pub args: Vec<String>,
    /// Variables to write with their values. Never secrets.
    pub literal: Vec<(String, String)>,
    /// Variables that the client is to pass on from its own environment.
    pub forwarded: Vec<String>,
    /// Variables to take out, where they have the value that an earlier `connect` wrote.
    pub obsolete: Vec<(String, String)>,
}

/// An entry as it was read.
pub struct Server {
    pub key: String,
    /// Its command and arguments; none if it is reached by URL.
    pub words: Vec<String>,
    pub env: Map<String, Value>,
    /// The whole entry.
    pub fields: Value,
}

impl Server {
    pub(super) fn new(client: Client, key: &str, fields: &Value) -> Self {
        let words = [texts(&fields["command"]), texts(&fields["args"])].concat();
        let env = fields[client.env_key()].as_object().cloned().unwrap_or_default();
        Self { key: key.into(), words, env, fields: fields.clone() }
    }

    pub fn is_ours(&self) -> bool {
        self.key.eq_ignore_ascii_case(SERVER_KEY)
    }

    /// The value of an option such as `--config`.
    pub fn option(&self, name: &str) -> Option<&str> {
        let apart = self.words.windows(2).find(|pair| pair[0] == name).map(|pair| &*pair[1]);
        apart.or_else(|| {
            self.words.iter().find_map(|word| word.strip_prefix(name)?.strip_prefix('='))
        })
    }

    /// A field that is a list of texts.
    pub fn list(&self, field: &str) -> Option<Vec<String>> {
        self.fields.get(field).map(texts)
    }

    /// The variables that Codex passes on to it, each written as a name or as a table with one.
    pub fn passed_variables(&self) -> Vec<&str> {
        let listed = self.fields["env_vars"].as_array().into_iter().flatten();
        listed.filter_map(|variable| variable.as_str().or(variable["name"].as_str())).collect()
    }

    /// Whether it runs `command`, by any path, launcher or pinned version.
    pub fn runs(&self, command: &str) -> bool {
        let is = |word: &str, wanted: &str| {
            let unpinned =
                word.rfind(['@', '=']).filter(|at| *at > 0).map_or(word, |at| &word[..at]);
            let unpinned = unpinned.trim_end_matches('=').trim_end_matches(".exe");
            Path::new(unpinned).ends_with(wanted)
        };
        let words = || self.words.iter().flat_map(|word| word.split_whitespace());
        command.split(' ').all(|wanted| words().any(|word| is(word, wanted)))
    }
}

fn texts(value: &Value) -> Vec<String> {
    match value {
        Value::Array(items) => items.iter().flat_map(texts).collect(),
        Value::String(text) => vec![text.clone()],
        Value::Number(number) => vec![number.to_string()],
        _ => Vec::new(),
    }
}
