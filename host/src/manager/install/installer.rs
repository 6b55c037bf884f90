//! Checks libraries, stores them, and names them in a plugins.toml.

use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use packhost_plugin_api::Manifest;
use serde_json::Value;

use super::changes;
use super::keys::LibraryKeys;
use super::source::{Candidate, Source};
use super::store::Store;
use crate::config::edit::{ConfigEditor, Target};
use crate::config::{Config, TABLE, check_pack_name, pack_key, pin};
use crate::manager::{inspect, secrets};
use crate::system::paths;
use crate::system::text_file::printable;
use crate::{PackSettings, SandboxSettings, Surroundings};

pub struct Installer<'a> {
    pub target: Target,
    pub surroundings: &'a Surroundings,
    /// Load the libraries without a sandbox, and write no `sandbox` table.
    pub is_unconfined: bool,
    /// Say what would happen, and change nothing.
    pub is_dry_run: bool,
}

/// Why a table gets another library, which decides what else happens to it.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Occasion {
    Install,
    Update,
    Rollback,
}

/// A candidate that is known to load, and to be allowed.
struct Verified {
    name: String,
    candidate: Candidate,
    manifest: Manifest,
    /// Whether it had to be loaded again, without a sandbox.
    took_all_rights: bool,
    /// The table before, which is empty if there was none.
    before: PackSettings,
}

impl Installer<'_> {
    /// Installs every pack of the source, or only `name`. Gives lines for the user.
    pub async fn install(&self, source: &Source, name: Option<&str>) -> Result<Vec<String>> {
        self.check_shareable(source)?;
        // A broken file should show before a long build, not after.
        ConfigEditor::open(&self.target, self.surroundings)?;
        let mut candidates = source.fetch(&self.surroundings.env)?;
        if let Some(name) = name {
            candidates = vec![Candidate::choose(&candidates, &pack_key(name))?];
        }
        self.apply(candidates, Occasion::Install).await
    }

    /// Refuses a source that must not go into a file that is committed.
    pub(super) fn check_shareable(&self, source: &Source) -> Result<()> {
        if !self.target.is_shared() {
            return Ok(());
        }
        let url = match source {
            Source::Download(download) => &download.url,
            Source::Git { url, .. } => url,
            Source::Folder(_) | Source::Library { .. } => bail!(
                "a teammate could not get this pack; give its git URL, or its HTTPS address with --sha256"
            ),
        };
        ensure!(
            !url.split_once('?').is_some_and(|(_, query)| secrets::holds_secret(query)),
            "the address's query may hold a secret, which would be committed; give an address without one"
        );
        Ok(())
    }

    /// Installs all candidates, or none if one is refused.
    pub(super) async fn apply(
        &self,
        candidates: Vec<Candidate>,
        occasion: Occasion,
    ) -> Result<Vec<String>> {
        let store = Store::open()?;
        let mut editor = ConfigEditor::open(&self.target, self.surroundings)?;
        let (mut packs, mut lines) = (Vec::new(), Vec::new());
        for candidate in candidates {
            let refused = format!("{} was not installed", candidate.label);
            let pack = self.verify(candidate, &store, &editor).await.context(refused.clone())?;
            let (name, version) = (&pack.name, &pack.manifest.version);
            let verb = if self.is_dry_run { "would install" } else { "installed" };
            lines.push(format!("{verb} {name} {version}, {}", pack.candidate.keys.describe()));
            let mut details = self.compare(&pack, &store).await;
            if pack.took_all_rights {
                details.push("it does not load in a sandbox, so it was checked without one".into());
            }
            details.push(self.confine(&pack, &mut editor).context(refused)?);
            details.extend(next_steps(&pack));
            lines.extend(details.iter().map(|line| format!("  {line}")));
            packs.push(pack);
        }
        if !self.is_dry_run {
            lines.push(self.commit(&packs, occasion, &store, editor)?);
        }
        // Nearly all of it is the pack's own words.
        Ok(lines.iter().map(|line| printable(line)).collect())
    }

    /// Loads the very bytes that will be installed, with no rights if that works, and else with
    /// those that its table will give it. Also says whether that took all of the user's.
    pub(super) async fn load(
        &self,
        bytes: &[u8],
        table: Option<&SandboxSettings>,
        store: &Store,
    ) -> Result<(Manifest, bool)> {
        let copy = store.stage(bytes)?;
        let inspect = |sandbox| inspect::library(&copy, sandbox, self.surroundings);
        let table = table.filter(|_| !self.is_unconfined);
        let can_confine = !self.is_unconfined && sandbox::available().is_ok();
        let no_rights = can_confine.then(SandboxSettings::default);
        if can_confine && let Ok(manifest) = inspect(no_rights.clone()).await {
            return Ok((manifest, false));
        }
        // Failing on purpose gains a pack nothing that declaring no needs would not. But a dry run
        // is no consent to run it.
        let sandbox = table.cloned().or(no_rights.filter(|_| self.is_dry_run));
        let is_confined = sandbox.is_some();
        let manifest = inspect(sandbox).await.map_err(|error| {
            let reason = error.to_string().replace(&*copy.to_string_lossy(), "it");
            let reason = reason.replace("; install it again, or correct `path`", "");
            let or =
                if is_confined { "; to check it with no sandbox, pass --unconfined" } else { "" };
            anyhow!("{}. It must be a pack built for {}{or}", printable(&reason), pin::platform())
        })?;
        Ok((manifest, can_confine && !is_confined))
    }

    async fn verify(
        &self,
        candidate: Candidate,
        store: &Store,
        editor: &ConfigEditor<'_>,
    ) -> Result<Verified> {
        let in_force = Config::load(None, self.surroundings).unwrap_or_default();
        // Its table is known for sure only once it has loaded, and said its name.
        let likely = candidate.name.clone().or_else(|| paths::pack_name(candidate.label.as_ref()));
        let table = likely.and_then(|name| {
            let in_force = in_force.settings(&name).and_then(|table| table.sandbox.clone());
            in_force.or_else(|| editor.trusted_settings(&name).sandbox)
        });
        let (manifest, took_all_rights) =
            self.load(&candidate.bytes, table.as_ref(), store).await?;
        let name = candidate.name.clone().unwrap_or_else(|| pack_key(&manifest.name));
        check_pack_name(&name).map_err(|problem| anyhow!(printable(&problem)))?;
        let before = editor.trusted_settings(&name);
        let is_command = editor.settings(&name).is_ok_and(|table| table.command.is_some());
        ensure!(!is_command, "`{name}` is a command; remove it, or pass --name");
        check_version(&manifest, &before)?;
        // Another file's requirement counts if its table will get this build: a project's pin gets
        // the user's `version`, and a table that names no build gets the last one installed.
        if let Some(other) = in_force.settings(&name)
            && (self.target.is_shared()
                || other.command.is_none()
                    && other.path.as_ref().is_none_or(|path| *path == store.by_name(&name)))
        {
            check_version(&manifest, other)?;
        }
        Ok(Verified { name, candidate, manifest, took_all_rights, before })
    }

    /// What changes for an agent, if the table had another build.
    async fn compare(&self, pack: &Verified, store: &Store) -> Vec<String> {
        let old = pack.before.path.clone().unwrap_or_else(|| store.by_name(&pack.name));
        let loaded = match std::fs::read(old) {
            Ok(bytes) if bytes == pack.candidate.bytes => return Vec::new(),
            Ok(bytes) => self.load(&bytes, pack.before.sandbox.as_ref(), store).await.ok(),
            Err(_) if pack.before.path.is_none() => return Vec::new(),
            Err(_) => None,
        };
        let Some((old, _)) = loaded else {
            return vec!["what changed is unknown, as the build before does not load here".into()];
        };
        [vec![format!("it was {}", old.version)], changes::between(&old, &pack.manifest)].concat()
    }

    /// Writes the sandbox that the pack asks for. A table that is there is the user's, and a new
    /// build must not widen it.
    fn confine(&self, pack: &Verified, editor: &mut ConfigEditor) -> Result<String> {
        let needs = pack.manifest.needs.as_ref().map(|needs| SandboxSettings {
            read: needs.read.iter().map(Into::into).collect(),
            write: needs.write.iter().map(Into::into).collect(),
            network: needs.network,
        });
        let needs = match (&pack.before.sandbox, needs) {
            (Some(table), Some(needs)) if *table != needs => {
                return Ok(format!("its sandbox stays {table}, though it asks for {needs}"));
            }
            (Some(table), _) => return Ok(format!("its sandbox stays {table}")),
            (None, Some(needs)) if !self.is_unconfined => needs,
            (None, _) => return Ok("unconfined: it runs with all your rights".into()),
        };
        if let Err(cause) = sandbox::available() {
            bail!("it asks for a sandbox, but {cause}; pass --unconfined to run it without one");
        }
        ensure!(needs.is_valid(), "it declares an empty path or one with `..`; tell its author");
        editor.set_sandbox(&pack.name, &needs)?;
        Ok(format!("it is confined to what it asks for: {needs}"))
    }

    /// The libraries come first, so that a running server finds them when the file changes.
    fn commit(
        &self,
        packs: &[Verified],
        occasion: Occasion,
        store: &Store,
        mut editor: ConfigEditor,
    ) -> Result<String> {
        let (file, mut histories) = (self.target.file()?, Vec::new());
        for pack @ Verified { name, candidate, before, .. } in packs {
            if let Some(pin) = candidate.keys.pin() {
                store.put(name, &pin.id(), &candidate.bytes)?;
            }
            histories.push(history_after(pack, occasion, &file, store)?);
            candidate.keys.write(name, &mut editor)?;
            if candidate.is_standard && before.isolate.is_none() && before.sandbox.is_none() {
                editor.set(name, "isolate", false)?;
            }
            if occasion == Occasion::Install {
                editor.set_enabled(name, true)?;
            }
        }
        let lapse = editor.trust_notice();
        editor.save()?;
        for (Verified { name, candidate, .. }, history) in packs.iter().zip(histories) {
            store.set_history(name, &file, history, &self.surroundings.env)?;
            // A project must not decide what a pack's name means in other projects.
            if !self.target.is_shared() {
                store.put_by_name(name, &candidate.bytes)?;
            }
        }
        let verb = if occasion == Occasion::Install { "enabled" } else { "pinned" };
        Ok(format!("{verb} in {}{lapse}", file.display()))
    }
}

pub(super) fn check_version(manifest: &Manifest, settings: &PackSettings) -> Result<()> {
    let Some(wanted) = &settings.version else { return Ok(()) };
    let place = settings.place("version").map_or(String::new(), |place| format!(" at {place}"));
    ensure!(
        manifest.version.parse().is_ok_and(|version| wanted.matches(&version)),
        "it is version {}, and `version = \"{wanted}\"`{place} rules that out; change that first",
        printable(&manifest.version)
    );
    Ok(())
}

fn history_after(
    Verified { name, candidate, before, .. }: &Verified,
    occasion: Occasion,
    file: &Path,
    store: &Store,
) -> Result<Vec<LibraryKeys>> {
    let mut history = store.history(name, file)?;
    if occasion == Occasion::Rollback {
        history.pop();
        return Ok(history);
    }
    let (mut old, copy) = (LibraryKeys::of(before), store.by_name(name));
    // This install replaces the copy that the table has used, so that gets a place of its own.
    let is_in_table = before.place(TABLE).is_some() && paths::project_of(file).is_none();
    if is_in_table && before.path.as_ref().is_none_or(|path| *path == copy) && copy.is_file() {
        let Candidate { bytes, keys, .. } = Candidate::of_file(&copy)?;
        store.put(name, keys.sha256.as_deref().unwrap_or_default(), &bytes)?;
        old = keys;
    }
    if old != candidate.keys && old != LibraryKeys::default() {
        history.push(old);
    }
    Ok(history)
}

/// What the user must still do for the pack to work.
fn next_steps(Verified { name, manifest, before, .. }: &Verified) -> Vec<String> {
    let mut steps = Vec::new();
    let required = manifest.config_schema.get("required").and_then(Value::as_array);
    let set = before.config_for(&manifest.config_schema, &Default::default()).unwrap_or_default();
    let required = required.into_iter().flatten().filter_map(Value::as_str);
    for setting in required.filter(|setting| !set.contains_key(*setting)) {
        steps.push(format!(
            "it will not start until you set `{setting}` under [packs.{name}.config]"
        ));
    }
    let variables = manifest.variables.iter().filter(|name| !before.env.contains_key(*name));
    let variables = variables.map(String::as_str).collect::<Vec<_>>().join(", ");
    if !variables.is_empty() {
        steps.push(format!(
            "run `packhost connect CLIENT` again, so that the client passes on {variables}"
        ));
    } else if !manifest.skills.is_empty() {
        steps.push("run `packhost connect CLIENT` again to install its skills".into());
    }
    steps
}
