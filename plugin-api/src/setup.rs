//! What a pack is given when it starts.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;
use std::ops::Deref;
use std::path::{Path, PathBuf};

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// A pack's surroundings.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Setup {
    /// Use this and not the process environment, which lacks what plugins.toml sets.
    pub env: Env,
    /// The folder of the plugins.toml that was read.
    pub config_dir: PathBuf,
    /// A folder for this pack's caches. It may not exist yet.
    pub cache_dir: PathBuf,
    /// The project that the client works in, if there is one.
    pub project: Option<PathBuf>,
}

/// Environment variables, as a value.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Env(BTreeMap<String, String>);

impl Env {
    /// The variable's value, unless it is unset or blank.
    pub fn get(&self, name: &str) -> Option<&str> {
        let value = self.0.get(&*key(name))?;
        (!value.trim().is_empty()).then_some(value)
    }

    /// Sets a variable.
    pub fn set(&mut self, name: &str, value: impl Into<String>) {
        self.0.insert(key(name).into(), value.into());
    }

    /// Every variable, by name.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(name, value)| (&**name, &**value))
    }

    /// The user's home folder.
    pub fn home(&self) -> Option<&Path> {
        self.get(if cfg!(windows) { "USERPROFILE" } else { "HOME" }).map(Path::new)
    }

    /// Replaces a leading `~` as a shell would; no shell sees config files or tool arguments.
    pub fn expand_home(&self, path: &Path) -> PathBuf {
        match (path.strip_prefix("~"), self.home()) {
            (Ok(rest), Some(home)) => home.join(rest),
            _ => path.into(),
        }
    }
}

/// Windows ignores case in the names of variables.
fn key(name: &str) -> Cow<'_, str> {
    if cfg!(windows) { name.to_uppercase().into() } else { name.into() }
}

impl<K: AsRef<str>, V: Into<String>> FromIterator<(K, V)> for Env {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(variables: I) -> Self {
        let entry = |(name, value): (K, V)| (key(name.as_ref()).into(), value.into());
        Self(variables.into_iter().map(entry).collect())
    }
}

/// Shows names only, since values may be secrets.
impl fmt::Debug for Env {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.0.keys()).finish()
    }
}

/// The config of a pack that has no settings.
#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
pub struct NoConfig {}

/// A path among a pack's settings, which arrives absolute: `~` is expanded, and a relative path
/// starts at plugins.toml or, for a flag, at the working directory.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(transparent)]
pub struct ConfigPath(pub PathBuf);

impl ConfigPath {
    /// Makes each path in `config` absolute, against `base`.
    #[doc(hidden)]
    pub fn anchor(
        config: &mut Map<String, Value>,
        schema: &Map<String, Value>,
        base: &Path,
        env: &Env,
    ) {
        fn visit(value: &mut Value, schema: &Value, resolve: &dyn Fn(&str) -> String) {
            match value {
                Value::String(path) if schema["format"] == "path" => *path = resolve(path),
                Value::Array(items) => {
                    items.iter_mut().for_each(|item| visit(item, &schema["items"], resolve));
                }
                Value::Object(members) => {
                    for (name, member) in members {
                        let declared = schema["properties"].get(name);
                        visit(member, declared.unwrap_or(&schema["additionalProperties"]), resolve);
                    }
                }
                _ => {}
            }
        }
        let resolve = |path: &str| base.join(env.expand_home(path.as_ref())).display().to_string();
        let Some(properties) = schema.get("properties") else { return };
        for (name, value) in config {
            visit(value, &properties[name], &resolve);
        }
    }
}

impl Deref for ConfigPath {
    type Target = Path;

    fn deref(&self) -> &Path {
        &self.0
    }
}

impl JsonSchema for ConfigPath {
    fn schema_name() -> Cow<'static, str> {
        "ConfigPath".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "string", "format": "path"})
    }
}
