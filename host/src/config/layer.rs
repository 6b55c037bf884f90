//! Lays a project's file over the user's.
//!
//! Anyone can put such a file in a repository. Until it is trusted, only what takes something away
//! from one of the user's packs applies. Everything else is a [`Request`], which waits.

use super::error::Place;
use super::file::{ConfigFile, Setting, Table};
use crate::system::text_file::printable;
use crate::system::toml_edits::to_json;

/// Something in a project's file that needs trust.
pub struct Request {
    /// `None` at the top level.
    pub pack: Option<String>,
    /// The setting; `None` if it asks to load a pack that the user does not have.
    pub key: Option<String>,
    /// Its value, and what it does to the user's own settings, safe to print.
    pub detail: String,
    pub place: Place,
    /// False if the outcome would be the same today, though not after the user's file changes.
    pub has_effect: bool,
}

pub(super) fn lay_over(base: &mut ConfigFile, project: &ConfigFile, is_trusted: bool) {
    // The user's log may be their employer's, so a project cannot move it.
    if is_trusted && base.audit_log.is_none() {
        base.audit_log = project.audit_log.clone();
    }
    for table in &project.packs {
        match base.packs.iter_mut().find(|own| own.name == table.name) {
            Some(own) if is_trusted => {
                own.settings.retain(|old| !table.settings.iter().any(|new| new.replaces(old)));
                own.settings.extend(table.settings.iter().cloned());
            }
            Some(own) => {
                let safe = table.settings.iter().filter(|setting| restricts(setting));
                own.settings.extend(safe.cloned().collect::<Vec<_>>());
            }
            None if is_trusted && loads(table) => base.packs.push(table.clone()),
            None => {}
        }
    }
}

/// Whether the table is more than a ban on a pack that some teammates may have.
fn loads(table: &Table) -> bool {
    !matches!(&table.settings[..], [only] if only.key == "enabled" && restricts(only))
}

/// Whether the setting, put after those of the user's table, can only take something away. Two
/// `allow` lists must both match. A sandbox does not count: it could hide from a server the very
/// file that limits it.
fn restricts(setting: &Setting) -> bool {
    match setting.key {
        "enabled" => setting.value.as_bool() == Some(false),
        "read_only" => setting.value.as_bool() == Some(true),
        "allow" | "deny" => true,
        _ => false,
    }
}

/// All that trust would add to the restrictions.
pub(super) fn requests(base: &ConfigFile, project: &ConfigFile) -> Vec<Request> {
    let request = |pack: Option<&Table>, setting: &Setting, remark: &str, has_effect| Request {
        pack: pack.map(|table| table.name.clone()),
        key: Some(printable(&setting.name())),
        detail: printable(&format!("{}{remark}", to_json(setting.value.clone()))),
        place: setting.place.clone(),
        has_effect,
    };
    let mut requests = Vec::from_iter(project.audit_log.iter().map(|log| match base.audit_log {
        Some(_) => request(None, log, " (unused while you have your own)", false),
        None => request(None, log, "", true),
    }));
    for table in project.packs.iter().filter(|table| loads(table)) {
        let own = base.table(&table.name);
        let owns = || own.iter().flat_map(|own| &own.settings);
        if own.is_none() {
            let (pack, place) = (Some(table.name.clone()), table.place.clone());
            requests.push(Request {
                pack,
                key: None,
                detail: String::new(),
                place,
                has_effect: true,
            });
        }
        for setting in &table.settings {
            let replaced = owns().find(|old| setting.replaces(old));
            let may_widen = setting.key == "allow" && replaced.is_some();
            if restricts(setting) && !may_widen {
                continue;
            }
            let mut remark =
                replaced.map_or(String::new(), |old| format!(" (replaces yours at {})", old.place));
            let variables: Vec<_> = owns()
                .filter(|old| old.key == "env")
                .filter_map(|old| old.member.clone())
                .collect();
            if matches!(setting.key, "path" | "command" | "source") && !variables.is_empty() {
                remark += &format!(" (gets your `env`: {})", variables.join(", "));
            }
            let has_effect = match setting.key {
                "enabled" | "read_only" | "allow" => {
                    replaced.is_some_and(|old| old.value != setting.value)
                }
                _ => true,
            };
            requests.push(request(Some(table), setting, &remark, has_effect));
        }
    }
    requests
}
