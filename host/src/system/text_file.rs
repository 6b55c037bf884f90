//! A user's file that we edit, keeping its byte-order mark and line ends.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use toml_edit::DocumentMut;

const BOM: &str = "\u{feff}";

pub struct TextFile {
    pub path: PathBuf,
    original: Option<String>,
    _lock: Option<atomic_write::Lock>,
}

impl TextFile {
    /// A file that does not exist reads as empty.
    pub fn read(path: &Path) -> Result<Self> {
        // A repository can hold a link to a device, which would never end.
        ensure!(!path.exists() || path.is_file(), "{} is not a plain file", path.display());
        let original = match std::fs::read_to_string(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            text => Some(text.with_context(|| format!("cannot read {} as UTF-8", path.display()))?),
        };
        Ok(Self { original, ..Self::empty(path) })
    }

    /// Reads it in order to write it. Other packhost processes wait until this is dropped.
    pub fn lock(path: &Path) -> Result<Self> {
        let lock = atomic_write::Lock::for_file(path)
            .with_context(|| format!("cannot write {}", path.display()))?;
        Ok(Self { _lock: Some(lock), ..Self::read(path)? })
    }

    pub fn empty(path: &Path) -> Self {
        Self { path: path.into(), original: None, _lock: None }
    }

    pub fn exists(&self) -> bool {
        self.original.is_some()
    }

    /// The text, without a byte-order mark and with `\n` for uniform CRLF.
    pub fn text(&self) -> String {
        let text = without_bom(self.original.as_deref().unwrap_or_default());
        if self.is_crlf() { text.replace("\r\n", "\n") } else { text.into() }
    }

    pub fn toml(&self) -> Result<DocumentMut> {
        let text = self.text();
        text.parse().map_err(|error: toml_edit::TomlError| {
            let line = error.span().map_or(1, |span| line_at(&text, span.start));
            self.unparsable(&format!("line {line}: {}", error.message().trim()))
        })
    }

    pub fn unparsable(&self, problem: &str) -> anyhow::Error {
        anyhow::anyhow!(
            "{} is left as it is ({problem}); fix it, then try again",
            self.path.display()
        )
    }

    /// Replaces the file atomically, unless it has changed since it was read: editors and clients
    /// take no lock. Gives the text as it was written.
    pub fn write(&self, text: &str) -> Result<String> {
        let had_bom = self.original.as_ref().is_some_and(|text| text.starts_with(BOM));
        let text = if self.is_crlf() { text.replace('\n', "\r\n") } else { text.into() };
        let failed = || format!("cannot write {}", self.path.display());
        let bytes = [if had_bom { BOM } else { "" }, &text].concat();
        let staged = atomic_write::stage(&self.path, &bytes).with_context(failed)?;
        let unchanged = Self::read(&self.path)?.original == self.original;
        ensure!(
            unchanged,
            "{} was changed by another program just now; try again",
            self.path.display()
        );
        staged.replace().with_context(failed)?;
        Ok(bytes)
    }

    fn is_crlf(&self) -> bool {
        let count = |end| self.original.as_deref().unwrap_or_default().matches(end).count();
        count("\r\n") > 0 && count("\r\n") == count("\n")
    }
}

pub fn without_bom(text: &str) -> &str {
    text.trim_start_matches(BOM)
}

/// The number of the line that holds the byte at `offset`.
fn line_at(text: &str, offset: usize) -> usize {
    text.bytes().take(offset).filter(|byte| *byte == b'\n').count() + 1
}

/// Text from a stranger, with escapes for all that could hide or rewrite lines on a terminal.
pub fn printable(text: &str) -> String {
    let escape = |c: char| match c {
        '"' | '\'' | '\\' => c.to_string(),
        _ => c.escape_debug().to_string(),
    };
    text.chars().map(escape).collect()
}
