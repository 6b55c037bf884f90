//! Puts packhost into a client's configuration, and checks what is there.

mod check;
mod entry;
mod location;
mod packs;
mod request;
mod skills;

use anyhow::Result;
pub use check::{Finding, Verdict, check};
pub use location::Location;

pub use request::Request;

use self::packs::Packs;
use super::clients::{self, Client, SERVER_KEY, Server};
use crate::Surroundings;
use crate::system::text_file::{TextFile, printable};

/// The entry alone, since the user's file may hold other servers' secrets.
pub async fn print(request: &Request<'_>) -> Result<String> {
    let Location { client, file, .. } = request.location;
    let (entry, _) = entry::build(request, &Packs::open(request).await?, None)?;
    Ok(clients::edit(*client, &TextFile::empty(file), Some(&entry))?.trim_end().into())
}

/// Writes the entry and the packs' skills. Gives lines for the user.
pub async fn connect(request: &Request<'_>) -> Result<Vec<String>> {
    let (location, client) = (request.location, request.location.client);
    let packs = Packs::open(request).await?;
    let file = location.lock()?;
    let servers = clients::servers(client, &clients::read(client, &file)?);
    let old = servers.iter().find(|server| server.is_ours());
    let kept = entry::kept_config(request, old);
    // The packs that were opened are not those that such an entry serves.
    let packs = if kept.is_some() { Packs::default() } else { packs };
    let (entry, notes) = entry::build(request, &packs, old)?;
    let text = clients::edit(client, &file, Some(&entry))?;
    file.write(&text)?;
    drop(file);

    let mut lines =
        vec![format!("wrote `{SERVER_KEY}` to {}; restart the client", location.file.display())];
    if location.root.is_some() {
        lines.push(client.trust_step().into());
    }
    let may_be_strict =
        matches!(client, Client::ClaudeCode | Client::ClaudeDesktop | Client::Antigravity);
    if may_be_strict && serde_json::from_str::<serde::de::IgnoredAny>(&text).is_err() {
        lines.push(
            "The file has comments or trailing commas, which this client may not accept.".into(),
        );
    }
    lines.extend(notes);
    lines.extend(replaced(&servers, &packs));
    if let Some(file) = kept {
        lines.push(format!(
            "It keeps `--config {}`, so that file alone is read. To pass on its packs' variables and \
             skills, connect with that option; to drop it, connect with --remove first.",
            file.display()
        ));
    } else {
        if request.has_skills {
            lines.extend(skills::update(location, &packs, &request.surroundings.env)?);
        }
        lines.push(
            "Run this again after you add, trust or update a pack, for its variables and skills."
                .into(),
        );
    }
    Ok(lines.iter().map(|line| printable(line)).collect())
}

fn replaced(servers: &[Server], packs: &Packs) -> Vec<String> {
    let line = |other: &Server| {
        let (name, _) = packs
            .manifests
            .iter()
            .find(|(_, manifest)| manifest.replaces.iter().any(|command| other.runs(command)))?;
        Some(format!("The pack {name} replaces the entry `{}`; you can take that out.", other.key))
    };
    servers.iter().filter(|server| !server.is_ours()).filter_map(line).collect()
}

/// Takes the entry out, and the skills unless another connected client reads the same folder.
pub fn disconnect(location: &Location, surroundings: &Surroundings) -> Result<Vec<String>> {
    let (shown, env) = (location.file.display(), &surroundings.env);
    // Locking would create the file's folder.
    let file =
        if location.file.exists() { location.lock()? } else { TextFile::empty(&location.file) };
    let text = clients::edit(location.client, &file, None)?;
    let mut lines = vec![format!("{shown} has no entry `{SERVER_KEY}`")];
    if text != file.text() {
        file.write(&text)?;
        lines = vec![format!("removed `{SERVER_KEY}` from {shown}")];
    }
    drop(file);
    let folder = location.skills_dir(env)?;
    let shares_them = |other: Location| {
        other.skills_dir(env).is_ok_and(|theirs| theirs == folder)
            && other.read().is_ok_and(|ours| ours.is_some())
    };
    let mut others =
        Client::all().filter_map(|other| Location::of(other, location.root.as_deref(), env).ok());
    if !others.any(shares_them) {
        lines.extend(skills::update(location, &Packs::default(), env)?);
    }
    Ok(lines)
}
