//! Spares the next call the work of reading an edit back.
//!
//! An edit's outcome is worked out before it is written, to report its findings. It is used again
//! only once the files on disk prove to be exactly those that it was made from.

use std::sync::Arc;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::Project;
use super::scan::Scan;

#[derive(Default)]
pub struct Forecast(Mutex<Option<Expected>>);

struct Expected {
    project: Arc<Project>,
    written: FxHashMap<String, Vec<u8>>,
}

impl Forecast {
    /// Notes what the project will be once these files hold these bytes.
    pub fn expect<'a>(
        &self,
        project: Arc<Project>,
        written: impl Iterator<Item = (&'a str, &'a [u8])>,
    ) {
        let written = written.map(|(path, bytes)| (path.into(), bytes.into())).collect();
        *self.0.lock() = Some(Expected { project, written });
    }

    /// What a file holds, if it was expected to have these bytes.
    pub(super) fn scan_of(&self, path: &str, bytes: &[u8]) -> Option<Arc<Scan>> {
        let expected = self.0.lock();
        let Expected { project, written } = expected.as_ref()?;
        let files = &project.files;
        let at = files
            .position(path)
            .ok()
            .filter(|_| written.get(path).is_some_and(|own| own == bytes))?;
        Some(files.scans[at].1.clone())
    }

    /// Ends the forecast. Gives its project if that consists of just these scans.
    pub(super) fn take_if_true<'a>(
        &self,
        scans: impl Iterator<Item = &'a Arc<Scan>>,
    ) -> Option<Arc<Project>> {
        let Expected { project, .. } = self.0.lock().take()?;
        project
            .files
            .scans
            .iter()
            .map(|(_, scan)| Arc::as_ptr(scan))
            .eq(scans.map(Arc::as_ptr))
            .then_some(project)
    }
}
