//! Works out an environment's module search path, from its files where they say enough.

use std::path::{Path, PathBuf};

use packhost_plugin_api::Env;

use super::installation::{Installation, Installations};
use super::trust::{Trust, project_folder, real};
use super::{Environment, entries, setting};
use crate::job::Job;
use crate::text::read_text;

#[derive(Clone, Debug, Default)]
pub struct Layout {
    /// The real path of the interpreter that the environment was made from, if that is there.
    pub base_python: Option<PathBuf>,
    /// The environment's own folder, unless it is a plain installation.
    pub prefix: Option<PathBuf>,
    pub version: String,
    pub stdlib: Vec<PathBuf>,
    pub sites: Vec<PathBuf>,
    /// PYTHONPATH, which is searched first.
    pub preferred: Vec<PathBuf>,
    pub trust: Trust,
}

impl Layout {
    pub fn of(
        environment: &Environment,
        root: Option<&Path>,
        env: &Env,
        installations: &Installations,
        job: &Job,
    ) -> Result<Self, String> {
        let (python, home) = (&environment.python, env.home());
        let project = root.and_then(|root| project_folder(root, home));
        let is_users_choice = environment.origin.is_users_choice();
        let mut layout = match venv(python, home).or_else(|| conda(python, home)) {
            Some(layout) => layout,
            None => {
                let places = [python.parent().and_then(real), real(python)];
                let is_projects =
                    |place: &PathBuf| project.iter().any(|top| place.starts_with(top));
                if !is_users_choice || places.iter().flatten().any(is_projects) {
                    return Err(format!(
                        "{} is a program of the project's, and those are never run",
                        python.display()
                    ));
                }
                let told = installations.ask(python, root, env, job)?;
                venv(&told.python, home).unwrap_or_else(|| told.into())
            }
        };
        let preferred = env.get("PYTHONPATH").into_iter().flat_map(std::env::split_paths);
        let preferred: Vec<_> = preferred.collect();
        let anchored = preferred.iter().map(|path| root.unwrap_or("".as_ref()).join(path));
        layout.preferred = anchored.filter(|path| path.is_absolute()).collect();

        // The standard library is where its landmark really is, whatever links lead there.
        let stdlib = layout.stdlib.iter().filter_map(|folder| real(&folder.join("os.py")));
        let stdlib = stdlib.filter(|file| file.ends_with("os.py"));
        let stdlib = stdlib.filter_map(|file| Some(file.parent()?.to_owned()));
        let unlinked = layout.stdlib.iter().chain(&layout.sites);
        let unlinked = unlinked.filter(|folder| real(folder).as_ref() == Some(folder)).cloned();
        let outside =
            preferred.iter().filter(|path| path.is_absolute()).filter_map(|folder| real(folder));
        let outside = outside.filter(|folder| !project.iter().any(|top| folder.starts_with(top)));
        let mut homes: Vec<_> = stdlib.chain(unlinked).chain(outside).collect();
        let is_projects = |python: &PathBuf| project.iter().any(|top| python.starts_with(top));
        if layout.base_python.as_ref().is_some_and(is_projects)
            && let Some(original) = layout.conda_original()
        {
            homes.extend(original.stdlib.into_iter().take(1));
            layout.base_python = original.base_python;
        }
        layout.trust = Trust::new(project, layout.prefix.as_deref(), homes, is_users_choice);
        Ok(layout)
    }

    /// The Python in conda's package cache, of which this environment's is a copy. It can run with
    /// the environment's modules, so a copy that lies in the project need not.
    fn conda_original(&self) -> Option<Self> {
        let records = self.prefix.as_ref()?.join("conda-meta");
        let start = format!("python-{}-", self.version);
        let name = entries(&records).into_iter().find(|name| name.starts_with(&start))?;
        // The record lists thousands of files too, which are not worth parsing.
        let record = read_text(&records.join(name)).ok()?;
        let value = record.split_once("\"extracted_package_dir\":")?.1;
        let package: PathBuf =
            serde_json::Deserializer::from_str(value).into_iter().next()?.ok()?;
        let programs = [&format!("bin/python{}", minor(&self.version)), "python.exe"];
        let python = programs.iter().find_map(|program| real(&package.join(program)))?;
        base_layout(&python, Some(&self.version), None).filter(|base| base.base_python.is_some())
    }

    pub fn version_numbers(&self) -> Vec<u64> {
        self.version.split('.').map_while(|number| number.parse().ok()).collect()
    }

    /// What tells one environment's scans from another's.
    pub fn key(&self) -> impl std::hash::Hash {
        (&self.base_python, &self.version, &self.stdlib, &self.sites, &self.preferred)
    }
}

impl From<Installation> for Layout {
    fn from(Installation { python, version, stdlib, sites }: Installation) -> Self {
        Self { base_python: real(&python), version, stdlib, sites, ..Self::default() }
    }
}

fn venv(python: &Path, user_home: Option<&Path>) -> Option<Layout> {
    let prefix = python.parent()?.parent()?;
    let config = read_text(&prefix.join("pyvenv.cfg")).ok()?;
    let stated = setting(&config, "version").or_else(|| setting(&config, "version_info"));
    let stated = stated.map(|version| {
        let numbers = version.split('.').take(3).map_while(|part| part.parse::<u8>().ok());
        numbers.map(|number| number.to_string()).collect::<Vec<_>>().join(".")
    });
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

    // Its own `python` is a link to the base, or else a copy or a launcher that is never run.
    let home = setting(&config, "home").map(Path::new).filter(|home| home.is_absolute());
    let names = [&format!("python{}", minor(&version)), "python3", "python", "python.exe"];
    let in_home = names.iter().filter_map(|name| Some(home?.join(name)));
    let programs = std::iter::once(python.to_owned()).chain(in_home);
    let own_folder = real(prefix)?;
    let base = programs
        .filter_map(|program| real(&program).filter(|program| !program.starts_with(&own_folder)))
        .find_map(|program| base_layout(&program, Some(&version), user_home));
    let base = base.unwrap_or_default();
    if setting(&config, "include-system-site-packages")
        .is_some_and(|on| on.eq_ignore_ascii_case("true"))
    {
        sites.extend(base.sites);
    }
    Some(Layout { prefix: Some(prefix.into()), version, sites, ..base })
}

/// A conda environment, whose packages lie inside its standard library. Other installations are
/// asked, because distributors patch where they look.
fn conda(python: &Path, user_home: Option<&Path>) -> Option<Layout> {
    let mut prefixes = python.ancestors().skip(1).take(2);
    let prefix = prefixes.find(|prefix| prefix.join("conda-meta").is_dir())?;
    let version = entries(&prefix.join("conda-meta")).into_iter().find_map(|record| {
        let version = record.strip_prefix("python-")?.split('-').next()?;
        version.starts_with(|first: char| first.is_ascii_digit()).then(|| version.to_owned())
    });
    Some(Layout {
        prefix: Some(prefix.into()),
        ..base_layout(python, version.as_deref(), user_home)?
    })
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
    let is_python = |program: &PathBuf| {
        let name = program.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        name.starts_with("python") || name.starts_with("pypy")
    };
    Some(Layout {
        base_python: real(python).filter(is_python),
        version: version.map(str::to_owned).or_else(|| version_of(&library)).unwrap_or_default(),
        sites: user.into_iter().chain([library.join("site-packages")]).chain(debian).collect(),
        stdlib: vec![library.clone(), library.join("lib-dynload"), prefix.join("DLLs")],
        ..Layout::default()
    })
}

fn minor(version: &str) -> String {
    version.split('.').take(2).collect::<Vec<_>>().join(".")
}

/// Finds the `lib/pythonX.Y` or `Lib` under `prefix` that holds `landmark`.
fn library_folder(prefix: &Path, version: Option<&str>, landmark: &str) -> Option<PathBuf> {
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

/// Reads `3.12` from a file or folder named `python3.12`.
pub fn version_of(path: &Path) -> Option<String> {
    let name = path.file_name()?.to_str()?;
    let version = name.strip_prefix("python").or_else(|| name.strip_prefix("pypy"))?;
    Some(version.trim_end_matches('t').to_owned()).filter(|version| version.contains('.'))
}
