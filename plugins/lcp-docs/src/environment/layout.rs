//! Works out an environment's module search path, from its files where they say enough.

use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::{Interpreter, entries, setting};
use crate::stamps::read_text;

const MAX_REMEMBERED: usize = 64;

/// Runs with `-S`, so no `.pth` file, and therefore no package, gets to run.
const DESCRIBE: &str = "import json, site, sys
sites = [site.getusersitepackages(), *site.getsitepackages()]
answer = dict(python=sys.executable, version='%d.%d.%d' % sys.version_info[:3], stdlib=sys.path, sites=sites)
with open(sys.argv[2], 'w') as file: json.dump(answer, file)";

#[derive(Clone, Debug, Default, Deserialize, Hash)]
pub struct Layout {
    /// The interpreter itself, where the environment's may be a launcher.
    pub python: PathBuf,
    pub version: String,
    pub stdlib: Vec<PathBuf>,
    pub sites: Vec<PathBuf>,
    /// PYTHONPATH, which is searched first.
    #[serde(skip)]
    pub preferred: Vec<PathBuf>,
}

/// Remembers what interpreters said about themselves.
#[derive(Default)]
pub struct Layouts(Mutex<FxHashMap<(PathBuf, Option<PathBuf>), Layout>>);

impl Layouts {
    pub fn of(&self, interpreter: Interpreter, project: Option<&Path>) -> Result<Layout, String> {
        let python = interpreter.python;
        let home = interpreter.env.home();
        let mut layout = match venv(python, home).or_else(|| installation(python, home)) {
            Some(layout) => layout,
            None => self.ask(interpreter, project)?,
        };
        let preferred =
            interpreter.env.get("PYTHONPATH").into_iter().flat_map(std::env::split_paths);
        layout.preferred = preferred
            .filter_map(|path| {
                Some(project.unwrap_or("".as_ref()).join(path)).filter(|path| path.is_absolute())
            })
            .collect();
        Ok(layout)
    }

    /// Asks in the project's folder, where a version manager's launcher finds its setting.
    fn ask(&self, interpreter: Interpreter, project: Option<&Path>) -> Result<Layout, String> {
        let key = (interpreter.python.to_owned(), project.map(Path::to_owned));
        if let Some(layout) = self.0.lock().get(&key).filter(|layout| layout.python.exists()) {
            return Ok(layout.clone());
        }
        let folder = project.filter(|project| !points_launcher_at_folder(project));
        let answer = interpreter.run(&["-S"], DESCRIBE, "", folder)?;
        let told: Layout = serde_json::from_slice(&answer)
            .map_err(|_| format!("{} is not a Python interpreter", interpreter.python.display()))?;
        let layout = venv(&told.python, interpreter.env.home()).unwrap_or(told);
        let mut known = self.0.lock();
        if known.len() >= MAX_REMEMBERED {
            known.clear();
        }
        known.insert(key, layout.clone());
        Ok(layout)
    }
}

/// asdf takes `path:folder` for a version, by which a repository could have its own program run.
fn points_launcher_at_folder(project: &Path) -> bool {
    let files = [".tool-versions", ".python-version"];
    let settings = project.ancestors().flat_map(|folder| files.map(|file| folder.join(file)));
    settings
        .filter_map(|file| read_text(&file).ok())
        .any(|text| text.contains("path:") || text.contains(".."))
}

impl Layout {
    pub fn version_numbers(&self) -> Vec<u64> {
        self.version.split('.').map_while(|number| number.parse().ok()).collect()
    }
}

fn venv(python: &Path, user_home: Option<&Path>) -> Option<Layout> {
    let prefix = python.parent()?.parent()?;
    let config = read_text(&prefix.join("pyvenv.cfg")).ok()?;
    let stated = setting(&config, "version").or_else(|| setting(&config, "version_info"));
    let stated = stated.map(|version| version.split('.').take(3).collect::<Vec<_>>().join("."));
    let library = library_folder(prefix, stated.as_deref(), "site-packages");
    let version = stated.or_else(|| version_of(library.as_deref()?)).unwrap_or_default();
    let mut sites: Vec<_> = library.iter().map(|library| library.join("site-packages")).collect();
    let lib64 =
        library.as_ref().and_then(|library| Some(prefix.join("lib64").join(library.file_name()?)));
    sites.extend(
        lib64
            .filter(|folder| folder.is_dir() && !prefix.join("lib64").is_symlink())
            .map(|folder| folder.join("site-packages")),
    );

    let from_home = setting(&config, "home").map(|home| Path::new(home).join("python"));
    let programs = [python.canonicalize().ok(), from_home];
    let base = programs
        .iter()
        .flatten()
        .find_map(|program| base_layout(program, Some(&version), user_home));
    let base = base.unwrap_or_default();
    if setting(&config, "include-system-site-packages")
        .is_some_and(|on| on.eq_ignore_ascii_case("true"))
    {
        sites.extend(base.sites);
    }
    Some(Layout {
        python: python.into(),
        version,
        stdlib: base.stdlib,
        sites,
        preferred: Vec::new(),
    })
}

/// A conda environment, whose packages lie inside its standard library. Other installations are
/// asked, because distributors patch where they look.
fn installation(python: &Path, user_home: Option<&Path>) -> Option<Layout> {
    let mut prefixes = python.ancestors().skip(1).take(2);
    let records =
        prefixes.find_map(|prefix| Some(prefix.join("conda-meta")).filter(|meta| meta.is_dir()))?;
    let version = entries(&records).into_iter().find_map(|record| {
        let version = record.strip_prefix("python-")?.split('-').next()?;
        version.starts_with(|first: char| first.is_ascii_digit()).then(|| version.to_owned())
    });
    base_layout(python, version.as_deref(), user_home)
}

fn base_layout(python: &Path, version: Option<&str>, user_home: Option<&Path>) -> Option<Layout> {
    let mut prefixes = python.ancestors().skip(1).take(2);
    let (prefix, library) =
        prefixes.find_map(|prefix| Some((prefix, library_folder(prefix, version, "os.py")?)))?;
    let versioned = Path::new("lib").join(library.file_name()?);
    let user = user_home.map(|home| home.join(".local").join(&versioned).join("site-packages"));
    let debian = [prefix.join("local").join(&versioned), prefix.join("lib/python3")];
    let debian = debian
        .into_iter()
        .map(|folder| folder.join("dist-packages"))
        .filter(|folder| folder.is_dir());
    Some(Layout {
        python: python.into(),
        version: version.map(str::to_owned).or_else(|| version_of(&library)).unwrap_or_default(),
        sites: user.into_iter().chain([library.join("site-packages")]).chain(debian).collect(),
        stdlib: vec![library.clone(), library.join("lib-dynload"), prefix.join("DLLs")],
        preferred: Vec::new(),
    })
}

/// Finds the `lib/pythonX.Y` or `Lib` under `prefix` that holds `landmark`.
fn library_folder(prefix: &Path, version: Option<&str>, landmark: &str) -> Option<PathBuf> {
    let minor = |version: &str| version.split('.').take(2).collect::<Vec<_>>().join(".");
    let wanted = version.map(minor).filter(|wanted| !wanted.is_empty());
    let usual = wanted.iter().map(|wanted| prefix.join(format!("lib/python{wanted}")));
    let listed = ["lib", "lib64"].into_iter().flat_map(|lib| {
        entries(&prefix.join(lib)).into_iter().map(move |name| prefix.join(lib).join(name))
    });
    let fitting = listed.filter(|folder| {
        version_of(folder)
            .is_some_and(|found| wanted.as_ref().is_none_or(|wanted| *wanted == found))
    });
    usual.chain(fitting).chain([prefix.join("Lib")]).find(|folder| folder.join(landmark).exists())
}

fn version_of(library: &Path) -> Option<String> {
    let name = library.file_name()?.to_str()?;
    let version = name.strip_prefix("python").or_else(|| name.strip_prefix("pypy"))?;
    Some(version.trim_end_matches('t').to_owned()).filter(|version| version.contains('.'))
}
