//! Makes a scan of each file that the tree finds.

use std::io::ErrorKind;
use std::path::Path;
use std::sync::Arc;

use repo_files::PathError;

use super::forecast::Forecast;
use super::root::MAX_FILE_BYTES;
use super::scan::{Scan, may_hold_text};
use crate::format::paths::{self, INDEX};

pub struct Scanner(pub Arc<Forecast>);

impl repo_files::Reader for Scanner {
    type Value = Arc<Scan>;

    #[expect(clippy::disallowed_methods, reason = "it is parsed, and what is shown is redacted")]
    fn read(&self, file: &mut repo_files::File) -> Option<Arc<Scan>> {
        let path = file.path();
        let is_markdown = paths::markdown_stem(path).is_some();
        let is_doc = paths::is_in_doc_folder(path);
        if !may_hold_text(path) {
            return None;
        }
        let scan = match file.bytes(MAX_FILE_BYTES) {
            Ok(bytes) if is_doc => match self.0.scan_of(path, bytes) {
                Some(scan) => return Some(scan),
                None => Scan::whole(path, bytes),
            },
            Ok(bytes) => Scan::of_citations(path, bytes),
            // A secret among the documents is reported, not passed over.
            Err(PathError::Secret) => return (is_markdown && is_doc).then(Arc::default),
            Err(PathError::Io(error)) => match error.kind() {
                // It went or shrank meanwhile, which the next refresh takes in.
                ErrorKind::NotFound | ErrorKind::UnexpectedEof => return None,
                _ => Scan::failed(error.to_string()),
            },
            Err(PathError::TooLarge(_)) => Scan::failed("it is larger than 16 MiB".into()),
            Err(error) => Scan::failed(format!("it {error}")),
        };
        let holds_something = !scan.citations.is_empty()
            || !scan.ids.is_empty()
            || scan.index.is_some()
            || scan.fault.is_some();
        (is_markdown || holds_something).then(|| Arc::new(scan))
    }

    /// A folder with an index of its own is another project.
    fn skips_folder(&self, root: &Path, folder: &str) -> bool {
        root.join(folder).join(INDEX).exists()
    }

    fn is_marker(&self, path: &str) -> bool {
        path != INDEX && path.ends_with(INDEX)
    }
}
