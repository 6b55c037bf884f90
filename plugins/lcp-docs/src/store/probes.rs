//! Keeps what the interpreter said of single paths, for as long as the scan that they complete.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};
use rustc_hash::FxHashMap;

use crate::scan::{Probe, Status};

type Known = FxHashMap<String, Arc<Probe>>;

/// The file has a line of JSON for each run of the interpreter, so that processes can share it.
#[derive(Default)]
pub struct Probes {
    file: Option<PathBuf>,
    /// Read on first use.
    known: Mutex<Option<Known>>,
}

impl Probes {
    pub fn new(file: Option<PathBuf>) -> Self {
        Self { file, known: Mutex::default() }
    }

    #[expect(clippy::disallowed_methods, reason = "our own cache, redacted when it is shown")]
    fn known(&self) -> MappedMutexGuard<'_, Known> {
        let load = || {
            let text = self.file.as_ref().and_then(|file| std::fs::read_to_string(file).ok());
            let lines = text.iter().flat_map(|text| text.lines());
            let runs = lines.filter_map(|line| serde_json::from_str::<BTreeMap<_, _>>(line).ok());
            runs.flatten().map(|(path, probe): (String, Probe)| (path, Arc::new(probe))).collect()
        };
        MutexGuard::map(self.known.lock(), |known| known.get_or_insert_with(load))
    }

    pub fn get(&self, path: &str) -> Option<Arc<Probe>> {
        self.known().get(path).cloned()
    }

    pub fn keep(&self, probes: BTreeMap<String, Probe>) {
        let lasting: BTreeMap<_, _> = probes.iter().filter(|(_, probe)| lasts(probe)).collect();
        if let Some(file) = self.file.as_ref().filter(|_| !lasting.is_empty())
            && let Err(error) = append(file, &lasting)
        {
            tracing::warn!("{} was not written: {error}", file.display());
        }
        self.known().extend(probes.into_iter().map(|(path, probe)| (path, Arc::new(probe))));
    }

    /// Lets imports that failed be tried again.
    pub fn forget_failures(&self) {
        self.known.lock().iter_mut().for_each(|known| known.retain(|_, probe| lasts(probe)));
    }
}

/// A failure may have a cause outside the files that the scan watches.
fn lasts(probe: &Probe) -> bool {
    !matches!(probe.status, Status::Broken | Status::Failed)
}

fn append(file: &Path, probes: &impl serde::Serialize) -> io::Result<()> {
    // The line end comes first, so that a torn line spoils only itself.
    let line = format!("\n{}", serde_json::to_string(probes)?);
    std::fs::File::options().create(true).append(true).open(file)?.write_all(line.as_bytes())
}
