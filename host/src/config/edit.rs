//! Changes the user's plugins.toml, keeping its comments and layout.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use packhost_plugin_api::Env;
use toml_edit::{DocumentMut, TableLike, Value};

use super::parse::{self, pack_key, setting_key};
use super::{Config, PackSettings};
use crate::system::text_file::TextFile;
use crate::system::{paths, toml_edits};

pub struct ConfigEditor {
    file: TextFile,
    document: DocumentMut,
    /// As it was before any edit.
    before: Config,
}

impl ConfigEditor {
    /// Opens the named file, else the user's. A first user file starts as a copy of the shipped
    /// one, which it will hide, so that the shipped packs stay on.
    pub fn open(flag: Option<&Path>, env: &Env) -> Result<Self> {
        let named = super::named(flag, env)?.map(|(file, _)| file);
        let shipped = paths::shipped_config();
        let file = TextFile::read(&named.clone().map_or_else(paths::user_config, Ok)?)?;
        ensure!(
            !shipped.as_ref().is_some_and(|shipped| paths::same_file(shipped, &file.path)),
            "{} ships with packhost and an upgrade replaces it; leave out --config and {} to use \
             your own file",
            file.path.display(),
            super::VARIABLE
        );
        let document = match shipped.filter(|_| !file.exists() && named.is_none()) {
            Some(shipped) => TextFile::read(&shipped)?.toml()?,
            None => file.toml()?,
        };
        let packs = parse::packs(&document.to_string(), &file.path, env)?;
        Ok(Self { file, document, before: Config { source: None, packs } })
    }

    /// The settings of a pack that must be in the file.
    pub fn settings(&self, pack: &str) -> Result<&PackSettings> {
        self.before.settings(pack).with_context(|| self.before.unknown_pack(pack))
    }

    /// Enables the pack, with `library` as its path.
    pub fn add(&mut self, pack: &str, library: &Path) -> Result<()> {
        let library = library.to_str().context("the pack folder's name is not UTF-8; rename it")?;
        // Absolute, because clients do not pass on the variables that locate the pack folder.
        set(self.table(pack)?, "path", library.into());
        self.set_enabled(pack, true)
    }

    pub fn set_enabled(&mut self, pack: &str, enabled: bool) -> Result<()> {
        let is_new = self.before.settings(pack).is_none();
        let table = self.table(pack)?;
        let is_new = is_new && table.is_empty();
        // An empty new table would not be written at all.
        if !enabled || is_new || spelling(table, "enabled", setting_key).is_some() {
            set(table, "enabled", enabled.into());
        }
        Ok(())
    }

    pub fn remove(&mut self, pack: &str) -> Result<()> {
        let root = self.document.as_table_mut();
        let parent = spelling(root, "packs", setting_key).unwrap_or_default();
        let key = spelling(child(root, "packs", setting_key)?, pack, pack_key).unwrap_or_default();
        self.document = toml_edits::without(self.document.clone(), &parent, &key).parse()?;
        Ok(())
    }

    /// Writes the file, and gives its path.
    pub fn save(self) -> Result<PathBuf> {
        self.file.write(&self.document.to_string())?;
        Ok(self.file.path)
    }

    fn table(&mut self, pack: &str) -> Result<&mut dyn TableLike> {
        child(child(self.document.as_table_mut(), "packs", setting_key)?, pack, pack_key)
    }
}

/// How the file spells `key`.
fn spelling(table: &dyn TableLike, key: &str, fold: fn(&str) -> String) -> Option<String> {
    table.iter().map(|(typed, _)| typed).find(|typed| fold(typed) == fold(key)).map(String::from)
}

fn child<'a>(
    table: &'a mut dyn TableLike,
    key: &str,
    fold: fn(&str) -> String,
) -> Result<&'a mut dyn TableLike> {
    let key = spelling(table, key, fold).unwrap_or(key.into());
    toml_edits::child(table, &key).with_context(|| format!("`{key}` must be a table"))
}

fn set(table: &mut dyn TableLike, key: &str, value: Value) {
    let key = spelling(table, key, setting_key).unwrap_or(key.into());
    toml_edits::set(table, &key, value);
}
