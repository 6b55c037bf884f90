//! Where packhost's own files lie.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX, EXE_SUFFIX};
use std::path::{Component, Path, PathBuf};
use std::sync::LazyLock;

use anyhow::{Context, Result};
use etcetera::BaseStrategy;

pub const CONFIG_FILE: &str = "plugins.toml";
const PROJECT_FOLDER: &str = ".packhost";

/// They move the user's config and data folders, so a server must see them as the shell does.
pub const FOLDER_VARIABLES: [&str; 2] = ["XDG_CONFIG_HOME", "XDG_DATA_HOME"];

/// As many links as Linux follows in one path.
const MAX_LINKS: usize = 40;

/// Resolved once, through links: the libraries lie beside the real file, and an upgrade may
/// replace it while we run.
static EXECUTABLE: LazyLock<PathBuf> = LazyLock::new(|| {
    let path = std::env::current_exe().unwrap_or_else(|_| "packhost".into());
    dunce::canonicalize(&path).unwrap_or(path)
});

pub fn executable() -> &'static Path {
    &EXECUTABLE
}

fn executable_dir() -> &'static Path {
    executable().parent().unwrap_or(Path::new(""))
}

/// Where the shipped packs and their plugins.toml lie: beside the executable, or, if that is
/// `PREFIX/bin/packhost` as a wheel installs it, in `PREFIX/lib/packhost`.
fn shipped_dir() -> PathBuf {
    let candidates =
        [executable_dir().into(), executable_dir().with_file_name("lib").join("packhost")];
    let found = candidates.into_iter().find(|dir: &PathBuf| dir.join(CONFIG_FILE).is_file());
    found.unwrap_or(executable_dir().into())
}

/// Whether the executable lies in a cache, as it does when `uvx`, `npx` or `pipx run` fetched it.
pub fn runs_from_cache() -> bool {
    let is_cache = |part: Component| {
        [".cache", "cache", "caches", "_npx"]
            .iter()
            .any(|name| part.as_os_str().eq_ignore_ascii_case(name))
    };
    executable().components().any(is_cache)
        || user_dirs()
            .is_ok_and(|dirs| !cfg!(windows) && executable().starts_with(dirs.cache_dir()))
}

/// The folders of the libraries that ship with the executable. In a cargo build `deps` comes
/// first, because the copy one level up goes stale.
pub fn shipped_library_dirs() -> [PathBuf; 2] {
    [executable_dir().join("deps"), shipped_dir()]
}

/// The plugins.toml of the archive or the checkout that the executable belongs to.
pub fn shipped_config() -> Option<PathBuf> {
    let config_in = |folder: &Path| Some(folder.join(CONFIG_FILE)).filter(|file| file.is_file());
    let checkout = || {
        let found = checkout();
        // `cargo test` leaves no list of sources. A debug build is not shipped, so may name a path.
        #[cfg(debug_assertions)]
        let found = found.or_else(|| {
            let folder = Path::new(env!("CARGO_MANIFEST_DIR")).parent()?;
            executable_dir().join("deps").is_dir().then(|| folder.into())
        });
        found
    };
    config_in(&shipped_dir()).or_else(|| config_in(&checkout()?))
}

/// The checkout that cargo built the executable from, wherever its target folder is. Cargo lists
/// the sources in a file beside it, in make's syntax, so no path need be compiled in.
fn checkout() -> Option<PathBuf> {
    let rule = std::fs::read_to_string(executable().with_extension("d")).ok()?.replace("\\ ", "\0");
    let mut sources =
        rule.split_ascii_whitespace().map(|word| PathBuf::from(word.replace('\0', " ")));
    let main = sources.find(|file| file.is_absolute() && file.ends_with("host/src/main.rs"))?;
    main.ancestors().nth(3).map(Into::into)
}

fn user_dirs() -> Result<impl BaseStrategy> {
    etcetera::choose_base_strategy().context("cannot find the home directory; set HOME")
}

pub fn home() -> Result<PathBuf> {
    Ok(user_dirs()?.home_dir().into())
}

/// The user's plugins.toml, which may not exist.
pub fn user_config() -> Result<PathBuf> {
    Ok(user_dirs()?.config_dir().join("packhost").join(CONFIG_FILE))
}

/// The plugins.toml that a team commits to the project at `root`.
pub fn project_config(root: &Path) -> PathBuf {
    root.join(PROJECT_FOLDER).join(CONFIG_FILE)
}

/// The project whose own plugins.toml `file` is, if it is one.
pub fn project_of(file: &Path) -> Option<&Path> {
    file.ends_with(project_config(Path::new(""))).then(|| file.ancestors().nth(2))?
}

/// Clients start servers in the root or the home folder when they have no project.
pub fn can_be_project(folder: &Path) -> bool {
    folder.parent().is_some() && !home().is_ok_and(|home| same_file(&home, folder))
}

pub fn data_dir() -> Result<PathBuf> {
    Ok(user_dirs()?.data_dir().join("packhost"))
}

/// Where installed libraries are looked up by name.
pub fn user_library_dir() -> Result<PathBuf> {
    Ok(data_dir()?.join("packs"))
}

/// Where all installed builds of a pack lie side by side.
pub fn versions_dir(pack: &str) -> Result<PathBuf> {
    Ok(data_dir()?.join("versions").join(pack))
}

/// The build of `pack` that has this checksum or commit.
pub fn stored_library(pack: &str, id: &str) -> Result<PathBuf> {
    Ok(versions_dir(pack)?.join(id).join(library_name(pack)))
}

pub fn cache_dir() -> Result<PathBuf> {
    Ok(user_dirs()?.cache_dir().join("packhost"))
}

/// The file name that cargo gives the library of the package `pack`.
pub fn library_name(pack: &str) -> String {
    format!("{DLL_PREFIX}{}{DLL_SUFFIX}", pack.replace('-', "_"))
}

/// The pack that a library is named after.
pub fn pack_name(library: &Path) -> Option<String> {
    let stem = library.file_name()?.to_str()?.strip_suffix(DLL_SUFFIX)?.strip_prefix(DLL_PREFIX)?;
    // With a hyphen it is a hashed build product, such as a macro crate.
    (!stem.contains('-')).then(|| stem.replace('_', "-"))
}

/// Whether both paths exist and lead to one file.
pub fn same_file(one: &Path, other: &Path) -> bool {
    dunce::canonicalize(one).is_ok_and(|one| dunce::canonicalize(other).is_ok_and(|o| o == one))
}

/// Where an absolute path leads through its links. Unlike with `canonicalize`, nothing need be there.
pub fn destination(path: &Path) -> PathBuf {
    dunce::canonicalize(path).unwrap_or_else(|_| walk(path, MAX_LINKS))
}

/// The path without `.` and `..`, as if it held no link.
pub fn without_dots(path: &Path) -> PathBuf {
    walk(path, 0)
}

fn walk(path: &Path, mut links_left: usize) -> PathBuf {
    let (mut done, mut rest) = (PathBuf::new(), path.to_path_buf());
    loop {
        let mut parts = rest.components();
        match parts.next() {
            None => return done,
            Some(Component::CurDir) => {}
            Some(Component::ParentDir) => drop(done.pop()),
            Some(part) => done.push(part),
        }
        rest = parts.as_path().to_path_buf();
        if links_left > 0
            && let Ok(target) = done.read_link()
        {
            links_left -= 1;
            done.pop();
            rest = target.join(rest);
        }
    }
}

/// Each file that `program` may mean, by a `PATH` of this value. Relative folders in it are passed
/// over, since they would be the project's.
pub fn find_program(program: &str, path: &str) -> Vec<PathBuf> {
    let folders = std::env::split_paths(path).filter(|folder| folder.is_absolute());
    // On Windows, npm's programs are batch files.
    let endings: &[_] = if cfg!(windows) { &[EXE_SUFFIX, ".cmd", ".bat"] } else { &[""] };
    let files = folders
        .flat_map(|folder| endings.iter().map(move |end| folder.join(format!("{program}{end}"))));
    files.filter(|file| is_executable(file)).collect()
}

/// Whether it is a file that the system would run.
pub fn is_executable(path: &Path) -> bool {
    #[cfg(unix)]
    let may_run =
        |file: &std::fs::Metadata| std::os::unix::fs::MetadataExt::mode(file) & 0o111 != 0;
    #[cfg(not(unix))]
    let may_run = |_: &std::fs::Metadata| {
        let ending = path.extension().unwrap_or_default();
        ["exe", "com", "cmd", "bat"].iter().any(|known| ending.eq_ignore_ascii_case(known))
    };
    path.metadata().is_ok_and(|file| file.is_file() && may_run(&file))
}

/// Whether its name says that it is code for another program to load.
pub fn is_script(path: &Path) -> bool {
    const ENDINGS: &str =
        "js mjs cjs ts mts py pyz rb pl php lua sh bash ps1 jar wasm so dylib dll";
    let ending = path.extension().unwrap_or_default();
    ENDINGS.split(' ').any(|known| ending.eq_ignore_ascii_case(known))
}
