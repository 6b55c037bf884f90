//! Finds and loads pack libraries.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use abi_stable::library::AbiHeaderRef;
use packhost_plugin_api::abi::{self, ModuleRef};
use packhost_plugin_api::host::Endpoint;
use packhost_plugin_api::{API_VERSION, nearest};
use semver::{Version, VersionReq};

use crate::server::call::LogLink;
use crate::system::paths;

#[derive(Debug, thiserror::Error)]
pub enum LibraryError {
    #[error(
        "{file} is not in {searched}.{hint} Install it with `packhost install SOURCE`, build it \
         with `cargo build`, or set `path`"
    )]
    NotFound { file: String, searched: String, hint: String },
    #[error("cannot open the library ({0}); install it again, or correct `path`")]
    Unreadable(String),
    #[error("{0} is not a tool pack; its crate must call `export_pack!`")]
    NoPack(PathBuf),
    #[error(
        "{0} was built for pack API {1}, which does not match this host's {API_VERSION}; upgrade \
         packhost, or rebuild the pack"
    )]
    OtherVersion(PathBuf, String),
    #[error(
        "{0} was built for pack API {1}, but its layout differs from this host's {API_VERSION}; \
         rebuild it against an unmodified API crate"
    )]
    OtherLayout(PathBuf, String),
}

fn folders() -> Vec<PathBuf> {
    paths::shipped_library_dirs().into_iter().chain(paths::user_library_dir()).collect()
}

/// The library of the pack `name`: a shipped one, else an installed one.
pub fn locate(name: &str) -> Option<PathBuf> {
    let file = paths::library_name(name);
    folders().iter().map(|folder| folder.join(&file)).find(|path| path.is_file())
}

/// As [`locate`], and says where it looked.
pub fn find(name: &str) -> Result<PathBuf, LibraryError> {
    locate(name).ok_or_else(|| {
        let folders = folders();
        let entries = folders.iter().flat_map(std::fs::read_dir).flatten().flatten();
        let known: Vec<_> = entries.filter_map(|entry| paths::pack_name(&entry.path())).collect();
        let hint = nearest(name, known.iter().map(String::as_str))
            .map(|nearest| format!(" Did you mean `{nearest}`?"));
        let searched: Vec<_> = folders[1..].iter().map(|folder| folder.to_string_lossy()).collect();
        LibraryError::NotFound {
            file: paths::library_name(name),
            searched: searched.join(" or "),
            hint: hint.unwrap_or_default(),
        }
    })
}

/// Whether the library came with the executable, and so is trusted to run in its process.
pub fn is_shipped(path: &Path) -> bool {
    let folder = path.parent().unwrap_or(path);
    paths::shipped_library_dirs().iter().any(|shipped| paths::same_file(shipped, folder))
}

/// Loads the library and creates a new instance of its pack.
#[allow(unsafe_code)]
pub fn load(path: &Path) -> Result<Box<dyn Endpoint>, LibraryError> {
    // A bare file name would be looked up on the system's library path.
    let path = std::path::absolute(path).unwrap_or_else(|_| path.into());
    // A truncated library kills the process inside `dlopen`, so say first which one it is.
    tracing::debug!("opening {}", path.display());
    // SAFETY: opening runs the library's initialisers. Naming it in plugins.toml is consent.
    let library = unsafe { libloading::Library::new(&path) }.map_err(|error| {
        let cause = error.source().map_or_else(|| error.to_string(), ToString::to_string);
        // Windows does not say which file it means.
        LibraryError::Unreadable(match cfg!(windows) {
            true => format!("{}: {}", path.display(), cause.replace("%1", "it")),
            false => cause,
        })
    })?;
    // SAFETY: `export_pack!` defines this symbol, and `upgrade` checks its magic string.
    let header = unsafe { library.get::<AbiHeaderRef>(abi::ENTRY_SYMBOL) }.map(|symbol| *symbol);
    // Vtables, strings and destructors point into the library, so it is never unloaded.
    std::mem::forget(library);
    let header = header
        .ok()
        .and_then(|header| header.upgrade().ok())
        .ok_or_else(|| LibraryError::NoPack(path.clone()))?;

    let theirs = header.version_strings().version.as_str();
    if !is_compatible(theirs) {
        return Err(LibraryError::OtherVersion(path, theirs.into()));
    }
    // The layout check passes for a library that omits its layout.
    let module = header.layout().and_then(|_| {
        header.init_root_module::<ModuleRef>().inspect_err(|dump| tracing::debug!("{dump}")).ok()
    });
    let module = module.ok_or_else(|| LibraryError::OtherLayout(path, theirs.into()))?;
    Ok(Box::new(module.create()(abi::host_object(Arc::new(LogLink)))))
}

fn is_compatible(pack_api: &str) -> bool {
    let ours = Version::parse(API_VERSION).expect("cargo checks crate versions");
    // A patch release adds nothing that a pack could depend on.
    let wanted = Version::parse(pack_api).map(|v| format!("^{}.{}", v.major, v.minor));
    wanted.and_then(|caret| VersionReq::parse(&caret)).is_ok_and(|caret| caret.matches(&ours))
}
