//! Parses plugins.toml, giving the file and line of each mistake.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use serde::Deserialize;
use toml::Spanned;
use toml::de::{DeTable, DeValue, ValueDeserializer};

use super::error::{Error, Place};
use super::file::{ConfigFile, Setting, Table};
use super::names::{check_pack_name, pack_key, setting_key, unknown_key};
use super::pin::is_https;
use super::sandbox::SandboxSettings;
use super::settings::{KEYS, PackSettings};

/// The newest `format` that this host reads. A file without the key is format 1.
const FORMAT: i64 = 1;

/// Keys that make no sense together.
const EXCLUSIVE: [(&str, &str); 8] = [
    ("command", "path"),
    ("command", "source"),
    ("command", "config"),
    ("source", "path"),
    ("command", "sha256"),
    ("sha256", "path"),
    ("sha256", "rev"),
    ("sha256", "tag"),
];

/// Keys that make no sense without one of some others.
const DEPENDENT: [(&str, &[&str]); 4] = [
    ("source", &["rev", "sha256"]),
    ("rev", &["source"]),
    ("tag", &["source"]),
    ("libraries", &["rev"]),
];

type Node<'a> = Spanned<DeValue<'a>>;

pub(super) fn read(file: &Path) -> Result<ConfigFile, Error> {
    parse(&std::fs::read_to_string(file).map_err(|error| Error::unreadable(file, &error))?, file)
}

pub(super) fn parse(text: &str, file: &Path) -> Result<ConfigFile, Error> {
    let line_ends = memchr::memchr_iter(b'\n', text.as_bytes()).collect();
    let source = Source { text, file: file.into(), line_ends };
    let root = DeTable::parse(text).map_err(|error| source.toml_error(&error))?;
    let mut root = source.respell(root.into_inner(), &["format", "audit_log", "packs"])?;
    if let Some(format) = root.remove("format") {
        let span = format.span();
        if !(1..=FORMAT).contains(&source.read::<i64>(format)?) {
            return Err(
                source.error(span, format!("this packhost reads format {FORMAT}; upgrade it"))
            );
        }
    }
    let mut parsed = ConfigFile::default();
    if let Some(log) = root.remove("audit_log") {
        if log.get_ref().as_str().is_none_or(|path| path.trim().is_empty()) {
            return Err(source.error(log.span(), "`audit_log` must be a file's path, in quotes"));
        }
        let place = source.place(log.span());
        let value = source.read(log)?;
        parsed.audit_log = Some(Setting { key: "audit_log", member: None, value, place });
    }
    let Some(tables) = root.remove("packs") else { return Ok(parsed) };
    for (typed, table) in source.table(tables, "`packs`")? {
        let name = pack_key(typed.get_ref());
        check_pack_name(&name).map_err(|problem| source.error(typed.span(), problem))?;
        if parsed.table(&name).is_some() {
            return Err(source.error(typed.span(), format!("`{name}` is here twice; keep one")));
        }
        let settings = source.settings(table, &name)?;
        let table = Table { name, place: source.place(typed.span()), settings };
        check_combination(&table)?;
        parsed.packs.push(table);
    }
    Ok(parsed)
}

/// Checks what no key shows alone. Layering can bring keys together too.
pub(super) fn check_combination(table: &Table) -> Result<(), Error> {
    let refuse = |key: &str, problem: String| {
        let place = table.get(key).map_or(&table.place, |setting| &setting.place).clone();
        Err(Error::Invalid { place, problem })
    };
    let has = |key: &str| table.get(key).is_some();
    if let Some((key, other)) = EXCLUSIVE.into_iter().find(|(key, other)| has(key) && has(other)) {
        return refuse(other, format!("{} has `{key}`, so it takes no `{other}`", table.name));
    }
    for (key, needs) in DEPENDENT {
        if has(key) && !needs.iter().any(|other| has(other)) {
            let needs = needs.join("` or `");
            return refuse(key, format!("`{key}` needs `{needs}`; `packhost install` writes them"));
        }
    }
    let source = table.get("source").and_then(|source| source.value.as_str());
    if has("sha256") && !source.is_none_or(is_https) {
        return refuse("source", "with `sha256`, `source` must start with https://".into());
    }
    if has("command") && table.get("isolate").is_some_and(|s| s.value.as_bool() == Some(false)) {
        return refuse("isolate", "a `command` is a process of its own; take `isolate` out".into());
    }
    Ok(())
}

struct Source<'a> {
    text: &'a str,
    file: Arc<Path>,
    line_ends: Vec<usize>,
}

impl<'a> Source<'a> {
    fn settings(&self, node: Node<'a>, pack: &str) -> Result<Vec<Setting>, Error> {
        let known: Vec<_> = KEYS.iter().map(|(key, _)| *key).collect();
        let mut settings = Vec::new();
        for (key, mut node) in
            self.respell(self.table(node, &format!("`packs.{pack}`"))?, &known)?
        {
            let &(name, takes) =
                KEYS.iter().find(|(name, _)| name == key.get_ref()).expect("respelt above");
            if let ("sandbox", DeValue::Table(table)) = (name, node.get_mut()) {
                *table = self.respell(std::mem::take(table), &SandboxSettings::KEYS)?;
            }
            let parts = match node.get_ref() {
                DeValue::Table(members) if matches!(name, "env" | "config") => (members.iter())
                    .map(|(key, node)| (Some(key.get_ref().to_string()), key.span(), node.clone()))
                    .collect(),
                _ => vec![(None, key.span(), node)],
            };
            for (member, span, node) in parts {
                let value = match node.get_ref() {
                    // `FLAG = 1` can only mean the text as typed.
                    DeValue::Integer(_) | DeValue::Float(_) | DeValue::Boolean(_)
                        if name == "env" =>
                    {
                        self.text[node.span()].into()
                    }
                    _ => self.read(node)?,
                };
                let setting = Setting { key: name, member, value, place: self.place(span.clone()) };
                // serde's message would not name the key, and would quote the value: a secret, perhaps.
                if !is_valid(&setting) {
                    return Err(self.error(span, format!("`{name}` must be {takes}")));
                }
                settings.push(setting);
            }
        }
        Ok(settings)
    }

    /// Gives each key its spelling in `known`, and refuses any other.
    fn respell(&self, table: DeTable<'a>, known: &[&'static str]) -> Result<DeTable<'a>, Error> {
        let mut respelt = DeTable::new();
        for (key, value) in table {
            let (span, typed) = (key.span(), key.get_ref());
            let Some(name) = known.iter().find(|name| setting_key(name) == setting_key(typed))
            else {
                return Err(self.error(span, unknown_key(typed, known.iter().copied())));
            };
            if respelt.insert(Spanned::new(span.clone(), (*name).into()), value).is_some() {
                return Err(self.error(span, format!("`{name}` is set twice; keep one")));
            }
        }
        Ok(respelt)
    }

    fn table(&self, node: Node<'a>, what: &str) -> Result<DeTable<'a>, Error> {
        let span = node.span();
        match node.into_inner() {
            DeValue::Table(table) => Ok(table),
            _ => Err(self.error(span, format!("{what} must be a table, in [brackets]"))),
        }
    }

    fn read<T: Deserialize<'a>>(&self, node: Node<'a>) -> Result<T, Error> {
        T::deserialize(ValueDeserializer::from(node)).map_err(|error| self.toml_error(&error))
    }

    /// Leaves out the line's text, which toml would quote and which may hold a secret.
    fn toml_error(&self, error: &toml::de::Error) -> Error {
        self.error(error.span().unwrap_or_default(), error.message().trim())
    }

    fn error(&self, span: Range<usize>, problem: impl Into<String>) -> Error {
        Error::Invalid { place: self.place(span), problem: problem.into() }
    }

    fn place(&self, span: Range<usize>) -> Place {
        let line = self.line_ends.partition_point(|end| *end < span.start) + 1;
        Place { file: self.file.clone(), line }
    }
}

fn is_valid(Setting { key, member, value, .. }: &Setting) -> bool {
    let whole = match member {
        // Only the pack knows what these take.
        Some(_) if *key == "config" => return true,
        Some(member) => toml::Table::from_iter([(member.clone(), value.clone())]).into(),
        None => value.clone(),
    };
    PackSettings::default().set(key, whole)
}
