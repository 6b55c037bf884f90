//! The settings of one pack, as the server uses them.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use packhost_plugin_api::host::{conform, published_name};
use packhost_plugin_api::{ConfigPath, Env};
use semver::VersionReq;
use serde::Deserialize;
use serde_json::{Map, Value};
use wildmatch::WildMatch;

use super::error::Place;
use super::names::{setting_key, unknown_key};
use super::pin::{self, Download, Pin};
use super::sandbox::SandboxSettings;
use super::trusted_code::TrustedCode;

/// Twice what clients wait, so by default it only ends calls that nobody awaits.
const DEFAULT_TIMEOUT_S: f64 = 120.0;
const MAX_SECONDS: f64 = 86_400.0;

/// Stands among a pack's origins for its table's header.
pub const TABLE: &str = "table";

const SWITCH: &str = "true or false, without quotes";
const VARIABLES: &str = r#"a list of variables' names, such as ["ACME_TOKEN"]"#;
const TOOLS: &str = r#"a list of tools' names, such as ["acme_*"]"#;

/// Defines each key once: its field, its default, what it takes (for messages), and perhaps a
/// check that its type does not make.
macro_rules! settings {
    ($(
        $(#[doc = $doc:literal])+
        $key:ident: $type:ty = $default:expr, $takes:expr $(, if $is_valid:expr)?;
    )+) => {
        /// One `[packs.NAME]` table of plugins.toml, with its paths made absolute.
        #[derive(Clone, Debug, PartialEq, Deserialize)]
        #[serde(default)]
        #[non_exhaustive]
        pub struct PackSettings {
            $($(#[doc = $doc])+ pub $key: $type,)+
            #[serde(skip)]
            pub(crate) context: Context,
        }

        impl Default for PackSettings {
            fn default() -> Self {
                Self { $($key: $default,)+ context: Context::default() }
            }
        }

        /// Each key, and what it takes.
        pub(super) const KEYS: &[(&str, &str)] = &[$((stringify!($key), $takes)),+];

        impl PackSettings {
            /// Sets a key of [`KEYS`]; false if it does not take this value.
            pub(super) fn set(&mut self, key: &str, value: toml::Value) -> bool {
                match key {
                    $(stringify!($key) => value.try_into().is_ok_and(|value: $type| {
                        self.$key = value;
                        $(
                            let is_valid: fn(&$type) -> bool = $is_valid;
                            if !is_valid(&self.$key) {
                                return false;
                            }
                        )?
                        true
                    }),)+
                    _ => false,
                }
            }
        }
    };
}

settings! {
    /// The library; by default it is looked up by the pack's name.
    path: Option<PathBuf> = None, "a library's path, in quotes";
    /// An MCP server's program and arguments, to run in place of a library.
    command: Option<Vec<String>> = None, r#"a list of words, such as ["npx", "-y", "acme-mcp"]"#,
        if |command| command.iter().all(|words| is_command(words));
    /// The command's working directory; by default its file's folder, or for a project's file the
    /// project.
    cwd: Option<PathBuf> = None, "a directory's path, in quotes";
    /// How many seconds an unused command keeps running; 0 keeps it for good.
    idle_s: f64 = 300.0, "from 0 to 86400, in seconds",
        if |seconds| (0.0..=MAX_SECONDS).contains(seconds);
    /// Where `packhost sync` gets the pack: a git URL, or a built library's HTTPS address.
    source: Option<String> = None, "a git URL or a library's HTTPS address, in quotes";
    /// The git tag that `rev` was found under.
    tag: Option<String> = None, r#"a git tag, such as "v1.2.0""#;
    /// The commit of `source` to build.
    rev: Option<String> = None, "a whole commit id; `packhost install URL --rev REV` writes it",
        if |rev| rev.iter().all(|rev| pin::is_commit(rev));
    /// The checksum of the library at `source`, or of one installed from this machine.
    sha256: Option<String> = None, "64 hex digits, in quotes",
        if |hash| hash.iter().all(|hash| pin::is_sha256(hash));
    /// Built libraries of `rev`, by platform, which spare compiling it.
    libraries: BTreeMap<String, Download> = BTreeMap::new(),
        r#"a table such as { linux-x86_64 = { url = "https://…", sha256 = "…" } }"#,
        if |libraries| libraries.values().all(Download::is_valid);
    /// The versions of the pack that will do.
    version: Option<VersionReq> = None, r#"a semver requirement, such as "^1.2""#;
    /// Whether to load it.
    enabled: bool = true, SWITCH;
    /// Whether it runs in a child process; by default, unless it ships with the executable. Only
    /// the `packhost` executable can be that child.
    isolate: Option<bool> = None, SWITCH;
    /// The only files and network that it may use; by default it is unconfined.
    sandbox: Option<SandboxSettings> = None,
        r#"a table such as { read = ["."], write = [], network = false }, with no `..` in a path"#,
        if |sandbox| sandbox.iter().all(SandboxSettings::is_valid);
    /// Variables without which the whole pack is absent.
    requires_env: Vec<String> = Vec::new(), VARIABLES, if |names| names.iter().all(is_variable);
    /// Variables that an isolated pack or a command sees besides those that it declares.
    pass_env: Vec<String> = Vec::new(), VARIABLES, if |names| names.iter().all(is_variable);
    /// Variables to set for this pack alone.
    env: BTreeMap<String, String> = BTreeMap::new(),
        r#"a table of texts, such as { ACME_REGION = "eu" }"#,
        if |env| env.keys().all(is_variable);
    /// Patterns of the only tools to list.
    allow: Option<Vec<String>> = None, TOOLS;
    /// Patterns of tools to leave out.
    deny: Vec<String> = Vec::new(), TOOLS;
    /// Whether to list only the read-only tools.
    read_only: bool = false, SWITCH;
    /// What to put before its tools' names.
    prefix: String = String::new(), r#"letters, digits and underscores, such as "acme""#,
        if |prefix| prefix.chars().all(|c| c.is_ascii_alphanumeric() || "_-.".contains(c));
    /// The time limit of a call, in seconds.
    timeout_s: f64 = DEFAULT_TIMEOUT_S, "above 0 and at most 86400, in seconds",
        if |seconds| *seconds > 0.0 && *seconds <= MAX_SECONDS;
    /// The pack's own settings.
    config: Map<String, Value> = Map::new(), "a table";
}

fn is_command(words: &[String]) -> bool {
    words.first().is_some_and(|program| !program.trim().is_empty())
        && !words.iter().any(|word| word.contains('\0'))
}

fn is_variable(name: impl AsRef<str>) -> bool {
    !name.as_ref().is_empty() && !name.as_ref().contains(['=', '\0'])
}

/// What follows from where the settings were written, and is no key of its own.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Context {
    /// Where the sandbox's relative paths start.
    pub project: Option<PathBuf>,
    /// Whether its command names the project, and none is open.
    pub lacks_project: bool,
    /// An untrusted project's `allow`, which a tool must match besides the user's.
    pub also_allow: Option<Vec<String>>,
    /// Whether a file sets `timeout_s`, even to the default.
    pub has_timeout: bool,
    /// For each key of `config`, the folder of its file.
    pub config_dirs: BTreeMap<String, PathBuf>,
    /// For a command of a trusted project.
    pub trusted_code: TrustedCode,
    pub origins: Origins,
}

/// Each setting in force, such as `deny` or `env.NAME`, and its line.
#[derive(Clone, Debug, Default)]
pub(crate) struct Origins(pub Vec<(String, Place)>);

/// A pack whose table has only moved is unchanged, and a reload must not restart it.
impl PartialEq for Origins {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl PackSettings {
    /// A call's time limit: the operator's, else the tool's own, else the default.
    pub(crate) fn timeout_or(&self, own: Option<Duration>) -> Duration {
        let is_set = self.context.has_timeout || self.timeout_s != DEFAULT_TIMEOUT_S;
        own.filter(|_| !is_set).unwrap_or_else(|| seconds(self.timeout_s))
    }

    /// How long an unused command keeps running; `None` is for good.
    pub fn idle(&self) -> Option<Duration> {
        Some(seconds(self.idle_s)).filter(|idle| !idle.is_zero())
    }

    /// These settings, with those of `other` that the host applies itself and that so need no
    /// restart: which tools are listed, and the time limit.
    pub(crate) fn with_filters_of(&self, other: &Self) -> Self {
        let Context { also_allow, has_timeout, .. } = other.context.clone();
        Self {
            allow: other.allow.clone(),
            deny: other.deny.clone(),
            read_only: other.read_only,
            timeout_s: other.timeout_s,
            context: Context { also_allow, has_timeout, ..self.context.clone() },
            ..self.clone()
        }
    }

    /// How this machine gets the pack, if it is pinned.
    pub(crate) fn pin(&self) -> Option<Pin> {
        if let Some(offered) = self.libraries.get(&pin::platform()) {
            return Some(Pin::Download(offered.clone()));
        }
        Some(match (self.source.clone(), self.sha256.clone()) {
            (Some(url), Some(sha256)) => Pin::Download(Download { url, sha256 }),
            (None, Some(sha256)) => Pin::Local { sha256 },
            (source, None) => Pin::Build { source: source?, rev: self.rev.clone()? },
        })
    }

    /// What to do when there is no file at `path`.
    pub(crate) fn missing_library(&self) -> String {
        let path = self.path.clone().unwrap_or_default();
        let remedy = match self.pin() {
            None => return format!("there is no file {}; correct `path`", path.display()),
            Some(Pin::Local { .. }) => "install it again",
            Some(_) => "run `packhost sync`",
        };
        format!("its pinned build is not at {}; {remedy}", path.display())
    }

    /// A tool's name as it is published.
    pub(crate) fn prefixed(&self, name: &str) -> String {
        match published_name(&self.prefix).to_lowercase().trim_end_matches('_') {
            "" => name.into(),
            prefix => format!("{prefix}_{name}"),
        }
    }

    /// Whether a pattern of `allow` or `deny` names the tool, with or without its prefix.
    pub(crate) fn names(&self, pattern: &str, tool: &str) -> bool {
        let pattern = WildMatch::new(&published_name(pattern.trim()).to_lowercase());
        pattern.matches(tool) || pattern.matches(&self.prefixed(tool))
    }

    /// The setting that leaves this tool, prompt or resource out, if one does.
    pub(crate) fn withholds(&self, name: &str, is_read_only: bool) -> Option<&'static str> {
        let matches = |patterns: &[String]| patterns.iter().any(|text| self.names(text, name));
        if !self.allow.iter().chain(&self.context.also_allow).all(|allow| matches(allow)) {
            Some("not in `allow`")
        } else if matches(&self.deny) {
            Some("in `deny`")
        } else {
            (self.read_only && !is_read_only).then_some("not read-only, and `read_only` is set")
        }
    }

    /// Puts flags in the place of the file's settings of the same names.
    pub(crate) fn override_config(&mut self, flags: Map<String, Value>) {
        for (name, value) in flags {
            self.config.retain(|key, _| setting_key(key) != setting_key(&name));
            self.context.origins.0.retain(|(key, _)| key.strip_prefix("config.") != Some(&name));
            self.config.insert(name, value);
        }
    }

    /// The pack's settings, spelt as its schema spells them, and with each path starting at the
    /// file that gave it. The pack checks them too, but only the host knows their lines.
    pub(crate) fn config_for(
        &self,
        schema: &Map<String, Value>,
        env: &Env,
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
            if let (Some(problem), Some(place)) = (problem, self.place(&format!("config.{key}"))) {
                return Err(format!("{place}: {problem}"));
            }
            let mut setting = Map::from_iter([(name.clone(), value.clone())]);
            if let Some(folder) = self.context.config_dirs.get(key) {
                ConfigPath::anchor(&mut setting, schema, folder, env);
            }
            config.extend(setting);
        }
        Ok(config)
    }

    /// Where a file sets this key.
    pub(crate) fn place(&self, key: &str) -> Option<&Place> {
        self.context.origins.0.iter().rfind(|(name, _)| name == key).map(|(_, place)| place)
    }
}

fn seconds(seconds: f64) -> Duration {
    Duration::try_from_secs_f64(seconds.min(MAX_SECONDS)).unwrap_or_default()
}
