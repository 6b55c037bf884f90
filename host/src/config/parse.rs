//! Parses plugins.toml, giving the file and line of each mistake.

use std::ops::Range;
use std::path::Path;

use anyhow::{Error, Result, anyhow};
use packhost_plugin_api::{Env, nearest};
use serde::Deserialize;
use toml::Spanned;
use toml::de::{DeString, DeTable, DeValue, ValueDeserializer};

use super::settings::{KEYS, PackSettings};
use crate::system::text_file::line_at;

/// The newest `format` that this host reads. A file without the key is format 1.
const FORMAT: i64 = 1;

/// A pack's name, however it was typed.
pub fn pack_key(name: &str) -> String {
    name.trim().to_lowercase().replace('_', "-")
}

/// What spellings of one key have in common: `timeout_s`, `timeout-s` and `TimeoutS` are one.
pub(super) fn setting_key(key: &str) -> String {
    key.to_lowercase().replace(['_', '-'], "")
}

pub(super) fn unknown_key<'a>(key: &str, known: impl Iterator<Item = &'a str> + Clone) -> String {
    match (nearest(key, known.clone()), known.collect::<Vec<_>>().join(", ")) {
        (Some(nearest), _) => format!("unknown key `{key}`; did you mean `{nearest}`?"),
        (None, all) if all.is_empty() => format!("unknown key `{key}`; there are none here"),
        (None, all) => format!("unknown key `{key}`; the keys here are {all}"),
    }
}

pub(super) fn packs(text: &str, file: &Path, env: &Env) -> Result<Vec<(String, PackSettings)>> {
    let source = Source { text, file };
    let root = DeTable::parse(text).map_err(|error| source.toml_error(&error))?;
    let mut root = source.respell(root.into_inner(), &["format", "packs"])?;
    if let Some(format) = root.remove("format") {
        let span = format.span();
        if !(1..=FORMAT).contains(&source.read::<i64>(format)?) {
            let problem = format!("this packhost reads format {FORMAT}; upgrade it");
            return Err(source.error(span, &problem));
        }
    }
    let Some(tables) = root.remove("packs") else { return Ok(Vec::new()) };
    let mut packs: Vec<(String, PackSettings)> = Vec::new();
    for (typed, table) in source.table(tables, "`packs`")? {
        let name = pack_key(typed.get_ref());
        if let Err(problem) = super::check_pack_name(&name) {
            return Err(source.error(typed.span(), &problem));
        }
        if packs.iter().any(|(earlier, _)| *earlier == name) {
            return Err(source.error(typed.span(), &format!("`{name}` is here twice; keep one")));
        }
        let mut settings = source.settings(table, &name)?;
        let folder = file.parent().unwrap_or(file);
        settings.path = settings.path.map(|path| folder.join(env.expand_home(&path)));
        packs.push((name, settings));
    }
    Ok(packs)
}

struct Source<'a> {
    text: &'a str,
    file: &'a Path,
}

impl<'a> Source<'a> {
    fn settings(&self, value: Spanned<DeValue<'a>>, name: &str) -> Result<PackSettings> {
        let span = value.span();
        let table = self.table(value, &format!("`packs.{name}`"))?;
        let mut table = self.respell(table, &KEYS.map(|(key, _)| key))?;
        let config = table.remove("config").map(|config| self.table(config, "`config`"));
        if let Some(DeValue::Table(variables)) = table.get_mut("env").map(Spanned::get_mut) {
            // `FLAG = 1` can only mean the text as typed.
            for (_, value) in variables.iter_mut() {
                if let DeValue::Integer(_) | DeValue::Float(_) | DeValue::Boolean(_) =
                    value.get_ref()
                {
                    *value.get_mut() = DeValue::String(self.text[value.span()].into());
                }
            }
        }
        for (key, value) in &table {
            self.check_setting(key, value)?;
        }
        let mut settings: PackSettings = self.read(Spanned::new(span, DeValue::Table(table)))?;
        for (key, value) in config.transpose()?.into_iter().flatten() {
            settings.config_places.insert(key.get_ref().to_string(), self.place(key.span()));
            settings.config.insert(key.into_inner().into(), to_json(self.read(value)?));
        }
        Ok(settings)
    }

    /// Says what the key takes. serde's message would not name the key, and would quote its value,
    /// which may be a secret.
    fn check_setting(
        &self,
        key: &Spanned<DeString<'a>>,
        value: &Spanned<DeValue<'a>>,
    ) -> Result<()> {
        let alone = DeValue::Table([(key.clone(), value.clone())].into_iter().collect());
        let alone = ValueDeserializer::from(Spanned::new(value.span(), alone));
        let span = match PackSettings::deserialize(alone) {
            Ok(settings) if settings.is_in_range() => return Ok(()),
            Ok(_) => value.span(),
            Err(error) => error.span().unwrap_or(value.span()),
        };
        let (name, takes) = KEYS.iter().find(|(name, _)| name == key.get_ref()).expect("respelt");
        Err(self.error(span, &format!("`{name}` must be {takes}")))
    }

    /// Gives each key its spelling in `known`, and refuses any other.
    fn respell(&self, table: DeTable<'a>, known: &[&'static str]) -> Result<DeTable<'a>> {
        let mut respelt = DeTable::new();
        for (key, value) in table {
            let (span, typed) = (key.span(), key.get_ref());
            let Some(name) = known.iter().find(|name| setting_key(name) == setting_key(typed))
            else {
                return Err(self.error(span, &unknown_key(typed, known.iter().copied())));
            };
            if respelt.insert(Spanned::new(span.clone(), (*name).into()), value).is_some() {
                return Err(self.error(span, &format!("`{name}` is set twice; keep one")));
            }
        }
        Ok(respelt)
    }

    fn table(&self, value: Spanned<DeValue<'a>>, what: &str) -> Result<DeTable<'a>> {
        let span = value.span();
        match value.into_inner() {
            DeValue::Table(table) => Ok(table),
            _ => Err(self.error(span, &format!("{what} must be a table, in [brackets]"))),
        }
    }

    fn read<T: Deserialize<'a>>(&self, value: Spanned<DeValue<'a>>) -> Result<T> {
        T::deserialize(ValueDeserializer::from(value)).map_err(|error| self.toml_error(&error))
    }

    /// Leaves out the line's text, which toml would quote and which may hold a secret.
    fn toml_error(&self, error: &toml::de::Error) -> Error {
        self.error(error.span().unwrap_or_default(), error.message().trim())
    }

    fn error(&self, span: Range<usize>, problem: &str) -> Error {
        anyhow!("{}: {problem}", self.place(span))
    }

    fn place(&self, span: Range<usize>) -> String {
        format!("{}:{}", self.file.display(), line_at(self.text, span.start))
    }
}

/// By hand, because serde would write a date as a private wrapper object.
fn to_json(value: toml::Value) -> serde_json::Value {
    match value {
        toml::Value::String(text) => text.into(),
        toml::Value::Integer(number) => number.into(),
        toml::Value::Float(number) => number.into(),
        toml::Value::Boolean(switch) => switch.into(),
        toml::Value::Datetime(date) => date.to_string().into(),
        toml::Value::Array(items) => items.into_iter().map(to_json).collect(),
        toml::Value::Table(table) => table.into_iter().map(|(key, v)| (key, to_json(v))).collect(),
    }
}
