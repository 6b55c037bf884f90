//! Installs exactly the builds that the configuration pins, and changes no configuration.

use std::collections::HashMap;

use anyhow::{Context, Result, bail, ensure};

use super::installer::{Installer, check_version};
use super::source::{Candidate, Reference, Source};
use super::store::Store;
use crate::PackSettings;
use crate::config::Config;
use crate::config::pin::{self, Pin};
use crate::system::digest;
use crate::system::text_file::printable;

/// What each repository's commit has built, since a workspace may hold several packs.
type Builds = HashMap<(String, String), Vec<Candidate>>;

/// Tells `report` about each pinned pack. One that fails does not stop the others.
pub async fn sync(
    config: &Config,
    installer: &Installer<'_>,
    mut report: impl FnMut(&str),
) -> Result<()> {
    let (mut builds, mut pinned, mut failed) = (Builds::new(), 0, Vec::new());
    for (name, settings) in config.packs.iter().filter(|(_, settings)| settings.enabled) {
        let Some(pin) = settings.pin() else { continue };
        pinned += 1;
        match sync_one(name, settings, &pin, installer, &mut builds).await {
            Ok(outcome) => report(&format!("{name}: {outcome}")),
            Err(error) => {
                report(&format!("{name}: not installed: {error:#}"));
                failed.push(&**name);
            }
        }
    }
    if config.project.as_ref().is_some_and(|project| project.waiting().next().is_some()) {
        bail!("the project's packs were left out; run `packhost trust`, then sync again");
    }
    ensure!(failed.is_empty(), "could not install {}", failed.join(", "));
    if pinned == 0 {
        report("no enabled pack is pinned, so there is nothing to install");
    }
    Ok(())
}

async fn sync_one(
    name: &str,
    settings: &PackSettings,
    pin: &Pin,
    installer: &Installer<'_>,
    builds: &mut Builds,
) -> Result<String> {
    let is_intact = settings.path.as_ref().is_some_and(|file| match pin {
        // Two builds of one commit need not have the same bytes.
        Pin::Build { .. } => file.is_file(),
        _ => digest::of_file(file).is_ok_and(|found| found == pin.id()),
    });
    let fetched = if is_intact { None } else { Some(fetch(name, pin, installer, builds)?) };
    let (store, mut outcome) = (Store::open()?, "up to date".to_string());
    if let Some(Candidate { bytes, .. }) = fetched {
        let (manifest, _) = installer.load(&bytes, settings.sandbox.as_ref(), &store).await?;
        check_version(&manifest, settings)?;
        store.put(name, &pin.id(), &bytes)?;
        outcome = format!("installed {}", printable(&manifest.version));
    }
    if let Some(place) = settings.place("rev").or(settings.place("sha256")) {
        let history = store.history(name, &place.file)?;
        store.set_history(name, &place.file, history, &installer.surroundings.env)?;
    }
    Ok(outcome)
}

pub(super) fn fetch(
    name: &str,
    pin: &Pin,
    installer: &Installer,
    builds: &mut Builds,
) -> Result<Candidate> {
    let env = &installer.surroundings.env;
    let (source, rev) = match pin {
        Pin::Download(download) => {
            return Candidate::choose(&Source::Download(download.clone()).fetch(env)?, name);
        }
        Pin::Local { .. } => {
            bail!("it has no `source`; run `packhost install` on its file or directory")
        }
        Pin::Build { source, rev } => (source, rev),
    };
    let key = (source.clone(), rev.clone());
    if !builds.contains_key(&key) {
        let source = Source::Git { url: source.clone(), reference: Reference::Rev(rev.clone()) };
        let built = source.fetch(env).with_context(|| {
            format!("no built library is offered for {}, and building it failed", pin::platform())
        })?;
        builds.insert(key.clone(), built);
    }
    let candidate = Candidate::choose(&builds[&key], name)?;
    // git also takes a branch whose name looks like a commit's id.
    ensure!(candidate.keys.rev == Some(pin.id()), "its source gave another commit than `rev`");
    Ok(candidate)
}
