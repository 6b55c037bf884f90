//! The keys of a table that say which library it means.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use toml_edit::InlineTable;

use crate::PackSettings;
use crate::config::edit::ConfigEditor;
use crate::config::pin::{Download, Pin};

/// They mean what they do in [`PackSettings`].
#[derive(Clone, Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
pub struct LibraryKeys {
    pub path: Option<PathBuf>,
    pub source: Option<String>,
    pub tag: Option<String>,
    pub rev: Option<String>,
    pub sha256: Option<String>,
    pub libraries: BTreeMap<String, Download>,
}

impl LibraryKeys {
    pub fn of(settings: &PackSettings) -> Self {
        let PackSettings { path, source, tag, rev, sha256, libraries, .. } = settings.clone();
        // A pin's path is not written: it follows from the pin.
        let path = path.filter(|_| settings.pin().is_none());
        Self { path, source, tag, rev, sha256, libraries }
    }

    pub fn pin(&self) -> Option<Pin> {
        let Self { source, rev, sha256, libraries, .. } = self.clone();
        PackSettings { source, rev, sha256, libraries, ..Default::default() }.pin()
    }

    /// Such as `v1.2.0 (commit 0123456789ab)`.
    pub fn describe(&self) -> String {
        match self {
            Self { tag: Some(tag), rev: Some(rev), .. } => format!("{tag} (commit {rev:.12})"),
            Self { rev: Some(rev), .. } => format!("commit {rev:.12}"),
            Self { sha256: Some(sha256), .. } => format!("SHA-256 {sha256:.12}"),
            Self { path, .. } => path.clone().unwrap_or_default().display().to_string(),
        }
    }

    /// Makes them the table's only keys of this kind.
    pub fn write(&self, pack: &str, editor: &mut ConfigEditor) -> Result<()> {
        let path = self.path.as_ref().map(|path| path.to_str().context("the path is not UTF-8"));
        for (key, value) in [
            ("path", path.transpose()?),
            ("source", self.source.as_deref()),
            ("tag", self.tag.as_deref()),
            ("rev", self.rev.as_deref()),
            ("sha256", self.sha256.as_deref()),
        ] {
            match value {
                Some(value) => editor.set(pack, key, value)?,
                None => editor.unset(pack, key)?,
            }
        }
        editor.unset(pack, "libraries")?;
        for (platform, Download { url, sha256 }) in &self.libraries {
            let download = InlineTable::from_iter([("url", url), ("sha256", sha256)]);
            editor.set_in(pack, "libraries", platform, download.into())?;
        }
        Ok(())
    }
}
