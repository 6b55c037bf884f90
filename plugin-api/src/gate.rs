//! Conditions on the environment under which a tool is listed.

use serde::{Deserialize, Serialize};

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

    /// Open when all of `gates` are.
    pub fn all(gates: impl IntoIterator<Item = Gate>) -> Self {
        Self::All(gates.into_iter().collect())
    }

    /// Says what the gate still needs, or `None` if it is open. It never quotes the environment.
    pub fn unmet(&self, env: &Env) -> Option<String> {
        match self {
            Self::Set(name) => env.get(name).is_none().then(|| format!("{name} to be set")),
            Self::Equals(name, value) => {
                (env.get(name).map(str::trim) != Some(value)).then(|| format!("{name}={value}"))
            }
            Self::All(gates) => {
                let needs: Vec<_> = gates.iter().filter_map(|gate| gate.unmet(env)).collect();
                (!needs.is_empty()).then(|| needs.join(" and "))
            }
        }
    }

    pub(crate) fn variables(&self) -> Vec<&str> {
        match self {
            Self::Set(name) | Self::Equals(name, _) => vec![name],
            Self::All(gates) => gates.iter().flat_map(Self::variables).collect(),
        }
    }
}
