//! Turns one entry of a client's into a pack's table.

use anyhow::Result;
use packhost_plugin_api::Env;
use serde_json::Value;
use toml_edit::Array;

use crate::config::edit::ConfigEditor;
use crate::manager::clients::Server;
use crate::manager::secrets;
use crate::system::surroundings::is_reference;

#[derive(Default)]
pub struct Table {
    pub command: Vec<String>,
    cwd: Option<String>,
    env: Vec<(String, String)>,
    /// Variables that the client took from its own environment.
    pass_env: Vec<String>,
    /// Variables whose values are not copied. Such a value may be what keeps the server read-only,
    /// so it must not start without.
    requires_env: Vec<String>,
    allow: Option<Vec<String>>,
    deny: Option<Vec<String>>,
    is_disabled: bool,
}

impl Table {
    /// Or why the entry cannot be imported.
    pub fn of(server: &Server, env: &Env) -> Result<Self, String> {
        let fields = &server.fields;
        if server.words.first().is_none_or(|program| program.trim().is_empty()) {
            return Err("it has no command, and only servers on stdio can be packs".into());
        }
        if let Some(index) = secrets::find_in(&server.words) {
            return Err(format!(
                "word {} of its command may be a secret. Give the server that in a variable, or add it with `packhost install --command`",
                index + 1
            ));
        }
        if fields.get("envFile").is_some() {
            return Err(
                "packhost reads no `envFile`; add it with `packhost install --env NAME --command`"
                    .into(),
            );
        }
        let expanded = |text: &str| {
            expand(text, env).ok_or(format!(
                "packhost cannot fill in `{text}`; add it with `packhost install --command`"
            ))
        };
        let mut table = Self {
            command: server.words.iter().map(|word| expanded(word)).collect::<Result<_, _>>()?,
            cwd: fields["cwd"].as_str().map(expanded).transpose()?,
            pass_env: server.passed_variables().into_iter().map(String::from).collect(),
            allow: server.list("enabled_tools").or(server.list("includeTools")),
            deny: ["disabled_tools", "excludeTools", "disabledTools"]
                .iter()
                .find_map(|key| server.list(key)),
            is_disabled: fields["disabled"] == true || fields["enabled"] == false,
            ..Self::default()
        };
        for (name, value) in &server.env {
            let value = match value {
                Value::String(text) => text.clone(),
                other => other.to_string(),
            };
            match expand(&value, env).filter(|value| secrets::is_plain_setting(name, value)) {
                Some(value) => table.env.push((name.clone(), value)),
                None if is_reference(name, &value) => table.pass_env.push(name.clone()),
                None => table.requires_env.push(name.clone()),
            }
        }
        Ok(table)
    }

    pub fn advice(&self, pack: &str) -> Option<String> {
        let names = self.requires_env.join(", ");
        (!names.is_empty()).then(|| format!(
            "it is off until you set {names}, in the client's environment or under [packs.{pack}.env] in your own plugins.toml; no value was copied"
        ))
    }

    pub fn write(self, pack: &str, editor: &mut ConfigEditor) -> Result<()> {
        let some = |list: Vec<String>| Some(list).filter(|list| !list.is_empty());
        for (key, list) in [
            ("command", Some(self.command)),
            ("pass_env", some(self.pass_env)),
            ("requires_env", some(self.requires_env)),
            ("allow", self.allow),
            ("deny", self.deny),
        ] {
            list.map(|list| editor.set(pack, key, Array::from_iter(list))).transpose()?;
        }
        self.cwd.map(|cwd| editor.set(pack, "cwd", cwd)).transpose()?;
        for (name, value) in self.env {
            editor.set_in(pack, "env", &name, value.into())?;
        }
        editor.set_enabled(pack, !self.is_disabled)
    }
}

/// Fills in the clients' placeholders for folders; `None` if any other is left.
fn expand(text: &str, env: &Env) -> Option<String> {
    let home = env.home().map_or("${userHome}".into(), |home| home.to_string_lossy());
    let text = text.replace("${workspaceFolder}", ".").replace("${userHome}", &home);
    let is_bare_reference = text.starts_with('$') && !text.contains(' ');
    (!is_bare_reference && !["${", "{env:", "{file:"].iter().any(|open| text.contains(open)))
        .then_some(text)
}
