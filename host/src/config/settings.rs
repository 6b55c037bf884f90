//! The settings of one pack.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use packhost_plugin_api::host::conform;
use semver::VersionReq;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::parse::{setting_key, unknown_key};

/// Twice what clients wait, so by default it only ends calls that nobody awaits.
const DEFAULT_TIMEOUT_S: f64 = 120.0;
const MAX_TIMEOUT_S: f64 = 86_400.0;

/// One `[packs.NAME]` table of plugins.toml.
#[derive(Clone, Debug, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct PackSettings {
    /// The library; by default it is looked up by the pack's name.
    pub path: Option<PathBuf>,
    /// The versions of the pack that will do.
    pub version: Option<VersionReq>,
    /// Whether to load it.
    pub enabled: bool,
    /// Whether it runs in a child process; by default, unless it ships with the executable. Only
    /// the `packhost` executable can be that child.
    pub isolate: Option<bool>,
    /// Variables without which the whole pack is absent.
    pub requires_env: Vec<String>,
    /// Variables that an isolated pack sees besides those that it declares.
    pub pass_env: Vec<String>,
    /// Variables to set for this pack alone.
    pub env: BTreeMap<String, String>,
    /// Patterns of the only tools to list.
    pub allow: Option<Vec<String>>,
    /// Patterns of tools to leave out.
    pub deny: Vec<String>,
    /// Whether to list only the read-only tools.
    pub read_only: bool,
    /// What to put before its tools' names.
    pub prefix: String,
    /// The time limit of a call, in seconds.
    pub timeout_s: f64,
    /// The pack's own settings.
    #[serde(skip)]
    pub config: Map<String, Value>,
    /// `file:line` of each key of `config` that came from a file.
    #[serde(skip)]
    pub(crate) config_places: BTreeMap<String, String>,
}

const SWITCH: &str = "true or false, without quotes";
const VARIABLES: &str = r#"a list of variables' names, such as ["ACME_TOKEN"]"#;
const TOOLS: &str = r#"a list of tools' names, such as ["acme_*"]"#;

/// Each key, and what it takes.
pub(super) const KEYS: [(&str, &str); 13] = [
    ("path", "a library's path, in quotes"),
    ("version", r#"a semver requirement, such as "^1.2""#),
    ("enabled", SWITCH),
    ("isolate", SWITCH),
    ("requires_env", VARIABLES),
    ("pass_env", VARIABLES),
    ("env", r#"a table of texts, such as { ACME_REGION = "eu" }"#),
    ("allow", TOOLS),
    ("deny", TOOLS),
    ("read_only", SWITCH),
    ("prefix", r#"letters, digits and underscores, such as "acme""#),
    ("timeout_s", "above 0 and at most 86400, in seconds"),
    ("config", "a table"),
];

impl Default for PackSettings {
    fn default() -> Self {
        Self {
            path: None,
            version: None,
            enabled: true,
            isolate: None,
            requires_env: Vec::new(),
            pass_env: Vec::new(),
            env: BTreeMap::new(),
            allow: None,
            deny: Vec::new(),
            read_only: false,
            prefix: String::new(),
            timeout_s: DEFAULT_TIMEOUT_S,
            config: Map::new(),
            config_places: BTreeMap::new(),
        }
    }
}

impl PackSettings {
    /// What the types alone do not check.
    pub(super) fn is_in_range(&self) -> bool {
        let is_name = |name: &String| !name.is_empty() && !name.contains(['=', '\0']);
        self.timeout_s > 0.0
            && self.timeout_s <= MAX_TIMEOUT_S
            && self.prefix.chars().all(|c| c.is_ascii_alphanumeric() || "_-.".contains(c))
            && self.requires_env.iter().chain(&self.pass_env).chain(self.env.keys()).all(is_name)
    }

    pub(crate) fn timeout(&self) -> Duration {
        Duration::try_from_secs_f64(self.timeout_s.min(MAX_TIMEOUT_S)).unwrap_or_default()
    }

    /// Puts flags in the place of the file's settings of the same names.
    pub(crate) fn override_config(&mut self, flags: Map<String, Value>) {
        for (name, value) in flags {
            self.config.retain(|key, _| setting_key(key) != setting_key(&name));
            self.config_places.remove(&name);
            self.config.insert(name, value);
        }
    }

    /// The pack's settings, spelt as its schema spells them. The pack checks them too, but only
    /// the host knows their lines.
    pub(crate) fn config_for(
        &self,
        schema: &Map<String, Value>,
    ) -> Result<Map<String, Value>, String> {
        let known =
            schema.get("properties").and_then(Value::as_object).cloned().unwrap_or_default();
        let takes_any = schema.get("additionalProperties").is_some_and(|extra| *extra != false);
        let mut config = Map::new();
        for (key, value) in &self.config {
            let declared = known.iter().find(|(name, _)| setting_key(name) == setting_key(key));
            let name = declared.map_or(key, |(name, _)| name);
            let problem = match declared {
                _ if config.contains_key(name) => Some(format!("`{name}` is set twice; keep one")),
                Some((_, Value::Object(schema))) => {
                    conform::violations(value, schema, &format!("`{key}`")).into_iter().next()
                }
                None if !takes_any => Some(unknown_key(key, known.keys().map(String::as_str))),
                _ => None,
            };
            if let (Some(problem), Some(place)) = (problem, self.config_places.get(key)) {
                return Err(format!("{place}: {problem}"));
            }
            config.insert(name.clone(), value.clone());
        }
        Ok(config)
    }
}
