//! Conditions on the environment and the settings under which a tool is listed.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::Env;

/// When a tool is listed and callable. Gates are data, so the host can say why a tool is absent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Gate {
    /// The variable is set and not blank.
    Set(String),
    /// The variable has this value, surrounding white space aside.
    Equals(String, String),
    /// The pack's setting is given, and is not `false` or empty.
    Setting(String),
    /// The pack's setting has this value.
    SettingEquals(String, Value),
    /// Each of these is open.
    All(Vec<Gate>),
}

impl Gate {
    /// Open when `variable` is set and not blank.
    pub fn set(variable: &str) -> Self {
        Self::Set(variable.into())
    }

    /// Open when `variable` is `value`.
    pub fn equals(variable: &str, value: &str) -> Self {
        Self::Equals(variable.into(), value.into())
    }

    /// Open when the pack's setting `key` is given, and is not `false` or empty. A gate sees what
    /// the operator wrote, not the default in the config struct.
    pub fn setting(key: &str) -> Self {
        Self::Setting(key.into())
    }

    /// Open when the pack's setting `key` is given as `value`.
    pub fn setting_equals(key: &str, value: impl Into<Value>) -> Self {
        Self::SettingEquals(key.into(), value.into())
    }

    /// Open when all of `gates` are.
    pub fn all(gates: impl IntoIterator<Item = Gate>) -> Self {
        Self::All(gates.into_iter().collect())
    }

    /// Says what the gate still needs, or `None` if it is open. It never quotes the environment.
    pub fn unmet(&self, env: &Env, config: &Map<String, Value>) -> Option<String> {
        match self {
            Self::Set(name) => env.get(name).is_none().then(|| format!("{name} to be set")),
            Self::Equals(name, value) => {
                (env.get(name).map(str::trim) != Some(value)).then(|| format!("{name}={value}"))
            }
            Self::Setting(key) => {
                let given = config.get(key).map(spelling).unwrap_or_default().to_lowercase();
                matches!(&*given, "" | "null" | "false" | "[]" | "{}")
                    .then(|| format!("the setting `{key}`"))
            }
            Self::SettingEquals(key, value) => (config.get(key).map(spelling)
                != Some(spelling(value)))
            .then(|| format!("the setting `{key} = {value}`")),
            Self::All(gates) => {
                let needs: Vec<_> =
                    gates.iter().filter_map(|gate| gate.unmet(env, config)).collect();
                (!needs.is_empty()).then(|| needs.join(" and "))
            }
        }
    }

    /// Adds this gate to what `slot` already demands.
    pub(crate) fn add_to(self, slot: &mut Option<Self>) {
        *slot = Some(match slot.take() {
            Some(earlier) => Self::all([earlier, self]),
            None => self,
        });
    }

    pub(crate) fn variables(&self) -> Vec<&str> {
        match self {
            Self::Set(name) | Self::Equals(name, _) => vec![name],
            Self::Setting(_) | Self::SettingEquals(..) => Vec::new(),
            Self::All(gates) => gates.iter().flat_map(Self::variables).collect(),
        }
    }
}

/// A setting from a flag is text, so `"true"` must count as `true`.
fn spelling(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), |text| text.trim().into())
}
