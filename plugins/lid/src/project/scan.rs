//! What is kept of each file between calls.

use std::sync::{Arc, OnceLock};

use memchr::{memchr, memmem};
use repo_files::roles::FileType;

use super::root::Root;
use crate::format::citations::{self, Citation};
use crate::format::document::Document;
use crate::format::id::Sketch;
use crate::format::index::Index;
use crate::format::paths::{self, INDEX, JOURNAL, OLD_JOURNAL};
use crate::format::{Problem, text};

#[derive(Default)]
pub struct Scan {
    pub citations: Vec<Citation>,
    /// Of the IDs anywhere in the file, so that a renaming need not read every file.
    pub ids: Sketch,
    pub index: Option<Result<Arc<Index>, Problem>>,
    /// Why the file could not be searched.
    pub fault: Option<String>,
    /// Outside the method's folders, Markdown is parsed only once something points at it.
    document: OnceLock<Arc<Document>>,
}

impl Scan {
    /// Reads all that the file may hold.
    pub fn whole(path: &str, bytes: &[u8]) -> Self {
        let mut scan = Self::of_citations(path, bytes);
        if path == INDEX {
            scan.index = Some(Index::parse(&String::from_utf8_lossy(bytes)).map(|mut index| {
                index.problems.extend(text::not_utf8(bytes));
                Arc::new(index)
            }));
        } else if paths::markdown_stem(path).is_some() {
            scan.document = Arc::new(Document::decode(path, bytes)).into();
        }
        scan
    }

    /// Reads a file that the tree does not hold, because it is ignored, secret or behind a link.
    pub fn from_disk(root: &Root, path: &str) -> Self {
        match root.read(path) {
            Ok(bytes) => Self::whole(path, &bytes.unwrap_or_default()),
            Err(error) => Self::failed(error.to_string()),
        }
    }

    pub(super) fn of_citations(path: &str, bytes: &[u8]) -> Self {
        if is_utf16(bytes) && memmem::find(bytes, b"@\0s\0p\0e\0c").is_some() {
            return Self::failed("it is saved as UTF-16, not UTF-8".into());
        }
        if memchr(0, &bytes[..bytes.len().min(8000)]).is_some() {
            return Self::default();
        }
        Self { citations: citations::parse(path, bytes), ids: Sketch::of(bytes), ..Self::default() }
    }

    pub(super) fn failed(cause: String) -> Self {
        Self { fault: Some(cause), ..Self::default() }
    }

    pub fn document(&self, root: &Root, path: &str) -> Arc<Document> {
        let read = || match root.read(path) {
            Ok(bytes) => Document::decode(path, &bytes.unwrap_or_default()),
            Err(error) => Document::unreadable(format!("the file ({error})")),
        };
        self.document.get_or_init(|| Arc::new(read())).clone()
    }
}

fn is_utf16(bytes: &[u8]) -> bool {
    matches!(bytes, [0xff, 0xfe, ..] | [0xfe, 0xff, ..])
}

/// Whether a file is one that people write text in, and that tools may open.
pub fn is_searched(path: &str) -> bool {
    may_hold_text(path) && !repo_files::secrets::is_secret(path)
}

pub(super) fn may_hold_text(path: &str) -> bool {
    FileType::of(path) != FileType::Binary
        && ![JOURNAL, OLD_JOURNAL].contains(&path)
        && !paths::name(path).starts_with(atomic_write::STAGING_PREFIX)
}
