//! How far an environment is believed.
//!
//! A cloned or downloaded project can bring a whole environment, with links and `.pth` files that
//! lead anywhere. Such an environment may speak only of its own files, those of its base Python and
//! those of the project. One that the user made here may also lead outside, as editable installs
//! and uv's links do.

use std::fs::Metadata;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::sync::OnceLock;
use std::time::{Duration, SystemTime};

use repo_files::{Git, secrets};

use super::{editables, entries};
use crate::text::read_text;

/// The files in which the tools that make an environment write down where they made it.
const RECORDS: [&str; 6] = [
    "pyvenv.cfg",
    "bin/activate",
    "Scripts/activate.bat",
    "conda-meta/pixi_env_prefix",
    "conda-meta/history",
    "bin/pip",
];
/// How many paths of a record, and how many editable installs, are looked at. Each is a guess
/// that an archive's author could make.
const MAX_GUESSES: usize = 4;
/// Between a file's birth and its last write.
const WRITING_TIME: Duration = Duration::from_secs(2);
/// Between that write and the setting of its mode.
const FINISHING_TIME: Duration = Duration::from_millis(100);

/// All paths in it are real ones, without links.
#[derive(Clone, Debug, Default)]
pub struct Trust {
    /// The folder that holds whatever came with the project.
    project: Option<PathBuf>,
    /// The environment's own folder, as it was named.
    prefix: Option<PathBuf>,
    /// The folders of the environment and of its base Python.
    homes: Vec<PathBuf>,
    /// Worked out when first needed, since it may mean reading git's index.
    is_local: OnceLock<bool>,
}

impl Trust {
    /// `is_users_choice` tells whether the user's own settings led to `prefix`, and no file of
    /// the project's.
    pub fn new(
        project: Option<PathBuf>,
        prefix: Option<&Path>,
        homes: impl IntoIterator<Item = PathBuf>,
        is_users_choice: bool,
    ) -> Self {
        let real_prefix = prefix.and_then(real);
        let trust = Self {
            project,
            prefix: prefix.map(Path::to_owned),
            homes: homes.into_iter().chain(real_prefix.clone()).collect(),
            is_local: OnceLock::new(),
        };
        if is_users_choice && !real_prefix.is_some_and(|prefix| trust.is_in_project(&prefix)) {
            trust.is_local.get_or_init(|| true);
        }
        trust
    }

    /// Tells whether the environment was demonstrably made on this machine.
    pub fn is_local(&self) -> bool {
        *self.is_local.get_or_init(|| {
            self.prefix.as_deref().is_some_and(|prefix| was_made_here(prefix, &self.homes))
        })
    }

    pub fn project(&self) -> Option<&Path> {
        self.project.as_deref()
    }

    pub fn homes(&self) -> &[PathBuf] {
        &self.homes
    }

    pub fn is_in_project(&self, real: &Path) -> bool {
        self.project.as_ref().is_some_and(|project| real.starts_with(project))
    }

    pub fn is_in_environment(&self, real: &Path) -> bool {
        self.homes.iter().any(|home| real.starts_with(home))
    }

    fn is_near(&self, real: &Path) -> bool {
        self.is_in_environment(real) || self.is_in_project(real)
    }

    /// Tells whether a folder may be searched for modules. An absent one holds nothing to expose.
    pub fn admits_folder(&self, folder: &Path) -> bool {
        real(folder).is_none_or(|real| self.is_near(&real) || self.is_local())
    }

    /// Tells whether `path` may be read, given that it really is `target`. No link turns another
    /// kind of file into a module, and installers keep a file's name when they link to it.
    pub fn admits_link(&self, path: &Path, target: &Path) -> bool {
        let is_binary = path.extension().is_some_and(|suffix| suffix == "so");
        if self.is_near(target) {
            // `METADATA` and `.env` have the same extension: none.
            let is_alike = path.file_name() == target.file_name()
                || path.extension().is_some_and(|own| target.extension() == Some(own))
                    && !secrets::is_secret(&target.to_string_lossy());
            is_alike || is_binary || target.is_dir()
        } else {
            (path.file_name() == target.file_name() || is_binary) && self.is_local()
        }
    }
}

pub fn real(path: &Path) -> Option<PathBuf> {
    dunce::canonicalize(path).ok()
}

/// The top of a project's repository, or else its root. A home folder is no project: the user's
/// own Pythons live in it.
pub fn project_folder(root: &Path, home: Option<&Path>) -> Option<PathBuf> {
    let (root, home) = (real(root)?, home.and_then(real));
    let is_project = |folder: &&Path| {
        folder.parent().is_some() && !home.as_ref().is_some_and(|home| home.starts_with(folder))
    };
    let folders: Vec<_> = root.ancestors().take_while(is_project).collect();
    let top = folders.iter().rfind(|folder| folder.join(".git").exists());
    top.or(folders.first()).map(|folder| folder.to_path_buf())
}

/// An environment that came from elsewhere would have to guess the path where it is unpacked. If
/// it does, an archive still brings the times of its files along, and a clone tracks them.
fn was_made_here(prefix: &Path, homes: &[PathBuf]) -> bool {
    let Some(real_prefix) = real(prefix) else { return false };
    // A name such as `/proc/self/cwd/.venv` is right wherever it is unpacked.
    let is_fixed = |name: &&Path| {
        let mut folders = name.ancestors().filter_map(real);
        name.is_absolute() && !folders.any(|folder| folder.starts_with("/proc"))
    };
    let names: Vec<_> = [prefix, &real_prefix].into_iter().filter(is_fixed).collect();
    let names_its_place = |record: &&str| {
        let text = read_if_written_in_place(&real_prefix.join(record));
        text.is_some_and(|text| names.iter().any(|name| mentions(&text, name)))
    };
    // A relocatable environment does not name itself, but its editable installs name the project.
    let names_its_project = || {
        let sites = homes.iter().filter(|home| home.starts_with(&real_prefix));
        let records = sites.flat_map(|site| {
            entries(site).into_iter().map(|name| site.join(name).join("direct_url.json"))
        });
        let projects =
            records.filter_map(|file| editables::project(&read_if_written_in_place(&file)?));
        let is_beside = |project: PathBuf| {
            names.iter().filter_map(|name| name.parent()).any(|folder| project.starts_with(folder))
        };
        projects.take(MAX_GUESSES).any(is_beside)
    };
    let is_untracked = || match Git::open(&real_prefix) {
        Ok(None) => true,
        Ok(Some(git)) => !git.tracks_any_file(),
        Err(_) => false,
    };
    (RECORDS.iter().any(names_its_place) || names_its_project()) && is_untracked()
}

/// Tells whether a folder is among the first paths in a text that end in its name.
fn mentions(text: &str, folder: &Path) -> bool {
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    let ending = format!("{MAIN_SEPARATOR}{name}");
    let mut ends = text.match_indices(&ending).take(MAX_GUESSES).map(|(at, _)| at + ending.len());
    ends.any(|end| text[..end].ends_with(&*folder.to_string_lossy()))
}

fn read_if_written_in_place(path: &Path) -> Option<String> {
    path.symlink_metadata().ok().filter(|file| file.is_file() && was_written_in_place(file))?;
    read_text(path).ok()
}

/// Compares the time that a file claims with those that the system keeps for itself.
fn was_written_in_place(file: &Metadata) -> bool {
    let Ok(modified) = file.modified() else { return false };
    let is_soon = |first: SystemTime, then: SystemTime, most: Duration| {
        then.duration_since(first).is_ok_and(|gap| gap <= most)
    };
    #[cfg(unix)]
    let changed = {
        use std::os::unix::fs::MetadataExt;
        let parts = file.ctime().try_into().ok().zip(file.ctime_nsec().try_into().ok());
        parts.map(|(seconds, nanos)| SystemTime::UNIX_EPOCH + Duration::new(seconds, nanos))
    };
    #[cfg(not(unix))]
    let changed = None;
    // macOS moves the time of birth back along with the one that an archive sets.
    let born = file.created().ok().filter(|_| !cfg!(target_os = "macos"));
    changed.is_some_and(|changed| is_soon(modified, changed, FINISHING_TIME))
        || born.is_some_and(|born| is_soon(born, modified, WRITING_TIME))
}
