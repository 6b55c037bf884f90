//! Moves a pin forward, or back.

use anyhow::{Context, Result, bail};
use semver::Version;

use super::installer::{Installer, Occasion};
use super::keys::LibraryKeys;
use super::source::{Candidate, Reference, Source};
use super::store::Store;
use super::{download, git, release, sync};
use crate::PackSettings;
use crate::config::pin::Pin;
use crate::system::paths;

/// Where to move a pin.
pub enum Goal {
    /// The newest release that `version` allows, or for a pin without a tag, the newest commit.
    Newest,
    Reference(Reference),
    /// Another source altogether, such as a newer library's address.
    Source(Source),
}

/// Moves the pins of these packs, all of one file, or of none if one fails.
pub async fn update(
    packs: &[(String, PackSettings)],
    goal: &Goal,
    installer: &Installer<'_>,
) -> Result<Vec<String>> {
    let (mut lines, mut candidates) = (Vec::new(), Vec::new());
    // A workspace's packs are built once.
    let mut fetched: Vec<(Source, Vec<Candidate>)> = Vec::new();
    for (name, settings) in packs {
        let source = match next(settings, goal, installer).with_context(|| name.clone())? {
            Ok(source) => source,
            Err(reason) => {
                lines.push(format!(
                    "{name} stays at {}: {reason}",
                    LibraryKeys::of(settings).describe()
                ));
                continue;
            }
        };
        if !fetched.iter().any(|(earlier, _)| *earlier == source) {
            fetched.push((source.clone(), source.fetch(&installer.surroundings.env)?));
        }
        for (_, all) in fetched.iter().filter(|(earlier, _)| *earlier == source) {
            candidates.push(Candidate::choose(all, name)?);
        }
    }
    if !candidates.is_empty() {
        lines.extend(installer.apply(candidates, Occasion::Update).await?);
    }
    Ok(lines)
}

/// The source to install from, or the reason to stay.
fn next(
    settings: &PackSettings,
    goal: &Goal,
    installer: &Installer,
) -> Result<Result<Source, String>> {
    let (url, rev) = match (goal, &settings.source, &settings.rev) {
        (Goal::Source(source), ..) => {
            installer.check_shareable(source)?;
            return Ok(Ok(source.clone()));
        }
        (_, Some(url), Some(rev)) => (url, rev),
        (Goal::Newest, Some(_), None) => {
            return Ok(Err("an address names one build; pass --from URL and --sha256 HEX".into()));
        }
        _ => bail!("it was not installed from git; pass --from SOURCE, or install it again"),
    };
    let git = |reference| Ok(Ok(Source::Git { url: url.clone(), reference }));
    if let Goal::Reference(reference) = goal {
        return git(reference.clone());
    }
    let Some(tag) = &settings.tag else {
        let is_current = git::commit(url, &Reference::Head)?.eq_ignore_ascii_case(rev);
        return if is_current { Ok(Err("it is up to date".into())) } else { git(Reference::Head) };
    };
    let Some((series, current)) = version_of(tag) else {
        return Ok(Err("its tag is no version, so none is newer; pass --tag".into()));
    };
    let tags = git::tags(url)?;
    let mut newer: Vec<_> = (tags.iter())
        .filter_map(|(name, _)| Some((version_of(name).filter(|(s, _)| *s == series)?.1, name)))
        .filter(|(version, _)| *version > current && version.pre.is_empty())
        .collect();
    newer.sort();
    let is_allowed =
        |version| settings.version.as_ref().is_none_or(|wanted| wanted.matches(version));
    if let Some((_, newest)) = newer.iter().rfind(|(version, _)| is_allowed(version)) {
        return git(Reference::Tag(newest.to_string()));
    }
    if tags.iter().any(|(name, commit)| name == tag && !commit.eq_ignore_ascii_case(rev)) {
        return Ok(Err(format!(
            "{tag} now names another commit; if you expect that, pass --tag {tag}"
        )));
    }
    // A release's libraries may be published after its tag was pinned.
    if settings.libraries.is_empty()
        && !release::offers(url, tag, &installer.surroundings.env).is_empty()
    {
        return git(Reference::Tag(tag.clone()));
    }
    Ok(Err(newer
        .last()
        .map_or("it is up to date".into(), |(_, newest)| format!("`version` rules out {newest}"))))
}

/// What stands before the version in a tag such as `v1.2.0` or `acme-v1.2.0`, and the version.
fn version_of(tag: &str) -> Option<(&str, Version)> {
    tag.match_indices(|c: char| c.is_ascii_digit())
        .find_map(|(at, _)| Some((&tag[..at], tag[at..].parse().ok()?)))
}

/// Names the build again that the table had before its last install or update on this machine.
pub async fn rollback(pack: &str, installer: &Installer<'_>) -> Result<Vec<String>> {
    let file = installer.target.file()?;
    let keys = Store::open()?.history(pack, &file)?.pop().with_context(|| {
        format!("no earlier build of {pack} is known on this machine; use `packhost update {pack} --tag TAG`")
    })?;
    let earlier = match keys.pin() {
        Some(pin) => stored(pack, &pin)
            .or_else(|_| sync::fetch(pack, &pin, installer, &mut Default::default()))?,
        None => Candidate::of_file(&keys.path.clone().unwrap_or_default())?,
    };
    // The history holds whole paths, and in a committed file one would lead to this clone.
    let folder = file.parent().filter(|_| installer.target.is_shared());
    let relative = keys.path.as_deref().and_then(|path| path.strip_prefix(folder?).ok());
    let keys = LibraryKeys { path: relative.map(Into::into).or(keys.path.clone()), ..keys };
    let candidate = Candidate { name: Some(pack.into()), keys, ..earlier };
    installer.apply(vec![candidate], Occasion::Rollback).await
}

/// The pinned build from this machine's store, unless it has been altered there.
fn stored(pack: &str, pin: &Pin) -> Result<Candidate> {
    let candidate = Candidate::of_file(&paths::stored_library(pack, &pin.id())?)?;
    if !matches!(pin, Pin::Build { .. }) {
        download::check(&candidate.bytes, &pin.id())?;
    }
    Ok(candidate)
}
