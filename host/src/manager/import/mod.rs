//! Copies a client's stdio servers into plugins.toml. It starts none of them.

mod table;

use anyhow::{Result, bail, ensure};
use packhost_plugin_api::text::listed;
use serde_json::Value;

use super::clients::{self, Client, Server};
use super::connect::Location;
use crate::Surroundings;
use crate::config::check_pack_name;
use crate::config::edit::{ConfigEditor, Target};
use crate::system::text_file::printable;

/// Imports the servers called `names`, or all. `own` is the named file or the user's.
///
/// A project's entries go to the project's file and wait for trust there, because anyone may have
/// written them. The user's entries go to `own`.
pub fn import(
    client: Client,
    names: &[String],
    only_users: bool,
    own: &Target,
    surroundings: &Surroundings,
) -> Result<Vec<String>> {
    let env = &surroundings.env;
    let project = surroundings.project.as_deref().filter(|_| !only_users);
    let in_project = project.and_then(|folder| Location::nearest(client, folder, env));
    let mut searched = Vec::new();
    for location in in_project.into_iter().chain([Location::of(client, None, env)?]) {
        let mut servers = servers(&location, surroundings)?;
        servers.retain(|server| names.is_empty() || names.contains(&server.key));
        if servers.is_empty() {
            searched.push(location.file.display().to_string());
            continue;
        }
        let missing = names.iter().filter(|name| !servers.iter().any(|s| s.key == **name));
        let missing = listed(missing, 10);
        ensure!(missing.is_empty(), "{} has no entry {missing}", location.file.display());
        let target = match (&location.root, own) {
            (Some(_), Target::User) => Target::choose(None, true, surroundings)?,
            _ => own.clone(),
        };
        let lines = copy(&servers, &location, &target, surroundings)?;
        return Ok(lines.iter().map(|line| printable(line)).collect());
    }
    let which = if names.is_empty() { String::new() } else { format!(" {}", listed(names, 10)) };
    bail!("there is no server{which} to import in {}", searched.join(" or "))
}

fn servers(location: &Location, surroundings: &Surroundings) -> Result<Vec<Server>> {
    let document = clients::read(location.client, &location.open()?)?;
    // `claude mcp add` keeps a project's servers in the user's file, under the project's path.
    let project = surroundings.project.as_ref().and_then(|folder| folder.to_str());
    let local = project.map_or(&Value::Null, |project| &document["projects"][project]);
    let mut servers = clients::servers(location.client, local);
    servers.extend(clients::servers(location.client, &document));
    servers.retain(|server| !server.is_ours() && !server.runs("packhost serve"));
    Ok(servers)
}

fn copy(
    servers: &[Server],
    location: &Location,
    target: &Target,
    surroundings: &Surroundings,
) -> Result<Vec<String>> {
    let mut editor = ConfigEditor::open(target, surroundings)?;
    editor.withhold_trust();
    let (mut lines, mut added) = (Vec::new(), Vec::new());
    for server in servers {
        let name = pack_name(&server.key);
        let is_taken = editor.settings(&name).is_ok() || added.contains(&name);
        let table = check_pack_name(&name)
            .and_then(|()| {
                if is_taken { Err(format!("there is already a pack `{name}`")) } else { Ok(()) }
            })
            .and_then(|()| table::Table::of(server, &surroundings.env));
        match table {
            Ok(table) => {
                lines.push(format!("imported {name}: {}", table.command.join(" ")));
                lines.extend(table.advice(&name).map(|advice| format!("  {advice}")));
                table.write(&name, &mut editor)?;
                added.push(name);
            }
            Err(reason) => lines.push(format!("left out {}: {reason}", server.key)),
        }
    }
    ensure!(!added.is_empty(), "nothing was imported; {}", printable(&lines.join("; ")));
    let lapse = editor.trust_notice();
    lines.push(format!("wrote {}{lapse}", editor.save()?.display()));
    lines.push(format!(
        "Run `packhost connect {}`, then take these servers out of {}, or the model sees their tools twice.",
        location.client,
        location.file.display()
    ));
    Ok(lines)
}

/// Such as `my-server` for `My Server`.
fn pack_name(key: &str) -> String {
    let words = key.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let name = words.collect::<Vec<_>>().join("-").to_lowercase();
    if name.starts_with(|c: char| c.is_ascii_digit()) { format!("mcp-{name}") } else { name }
}
