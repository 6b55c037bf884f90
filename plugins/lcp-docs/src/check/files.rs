//! The files to check, and the modules that are the project's own.

use std::path::{Path, PathBuf};

use repo_files::{File, Reader, Root, Tree};
use rustc_hash::FxHashSet;

use crate::job::Job;
use crate::text::{MAX_FILE_BYTES, decode};

/// Lists the files that git would, outside Python environments.
struct Listing;

impl Reader for Listing {
    type Value = ();

    fn read(&self, _: &mut File) -> Option<()> {
        None
    }

    fn skips_folder(&self, root: &Path, folder: &str) -> bool {
        folder.ends_with("node_modules")
            || ["pyvenv.cfg", "conda-meta"].iter().any(|mark| root.join(folder).join(mark).exists())
    }
}

pub struct Files {
    root: Root,
    /// From the root.
    pub chosen: Vec<String>,
}

impl Files {
    /// Expands `paths`, which must lie in the project.
    pub fn find(project: &Path, paths: &[String], job: &Job) -> Result<Self, String> {
        let root = Root::open(project).map_err(|error| error.to_string())?;
        let mut chosen = Vec::new();
        for given in paths {
            let path = root.relative(given).and_then(|path| root.resolve(&path));
            let path = path.map_err(|error| error.to_string())?;
            let place = root.path().join(&path);
            if place.is_file() {
                chosen.push(path);
            } else if place.is_dir() {
                let inside = python_files(&place, job)?;
                chosen.extend(
                    inside.iter().map(|file| repo_files::paths::join(&path, file).to_string()),
                );
            } else {
                return Err(format!("{given:.200} does not exist"));
            }
        }
        chosen.sort();
        chosen.dedup();
        Ok(Self { root, chosen })
    }

    #[expect(clippy::disallowed_methods, reason = "it is parsed, and each finding is redacted")]
    pub fn read(&self, path: &str) -> Result<String, String> {
        let raw = self.root.raw(path, MAX_FILE_BYTES).map_err(|error| error.to_string())?;
        Ok(decode(raw.expose()))
    }
}

fn python_files(folder: &Path, job: &Job) -> Result<Vec<String>, String> {
    let mut tree = Tree::new(folder, Listing).unwatched();
    tree.refresh(&|| job.is_cancelled()).map_err(|error| error.to_string())?;
    Ok(tree.paths().filter(|path| path.ends_with(".py")).map(|path| path.to_string()).collect())
}

/// Tells whether the project has a module of this name beside or above a file, which would be
/// imported in place of an installed one.
pub fn is_near(project: &Path, file: &str, name: &str) -> bool {
    let file = project.join(file);
    let folders = file.ancestors().skip(1).take_while(|folder| folder.starts_with(project));
    let is_searched =
        |folder: &&Path| !folder.join("__init__.py").exists() && !folder.ends_with("site-packages");
    let searched = folders.filter(is_searched);
    let mut searched = searched.map(PathBuf::from).chain([project.join("src")]);
    searched.any(|folder| {
        folder.join(format!("{name}.py")).exists() || folder.join(name).join("__init__.py").exists()
    })
}

/// The names of all the project's modules and their folders. Its tools may put any on the path.
pub fn module_names(project: &Path, job: &Job) -> FxHashSet<String> {
    let files = crate::environment::real(project).and_then(|root| python_files(&root, job).ok());
    let parts = files.iter().flatten().flat_map(|file| file.trim_end_matches(".py").split('/'));
    parts.map(str::to_owned).collect()
}
