//! Finds and loads pack libraries.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use abi_stable::library::AbiHeaderRef;
use packhost_plugin_api::abi::{self, ModuleRef};
use packhost_plugin_api::host::Endpoint;
use packhost_plugin_api::{API_VERSION, nearest};
use semver::{Version, VersionReq};

use crate::server::callbacks::LogLink;
use crate::system::paths;

/// The library of the pack `name`: a shipped one, else an installed one.
pub fn find(name: &str) -> Result<PathBuf, String> {
    let mut folders = Vec::from(paths::shipped_library_dirs());
    folders.extend(paths::user_library_dir());
    let file = paths::library_name(name);
    if let Some(path) = folders.iter().map(|folder| folder.join(&file)).find(|path| path.is_file())
    {
        return Ok(path);
    }
    let entries = folders.iter().flat_map(std::fs::read_dir).flatten().flatten();
    let known: Vec<_> = entries.filter_map(|entry| paths::pack_name(&entry.path())).collect();
    let hint = nearest(name, known.iter().map(String::as_str))
        .map(|nearest| format!(" Did you mean `{nearest}`?"));
    let searched: Vec<_> = folders[1..].iter().map(|folder| folder.display().to_string()).collect();
    Err(format!(
        "{file} is not in {}.{} Install it with `packhost install SOURCE`, build it with `cargo \
         build`, or set `path`",
        searched.join(" or "),
        hint.unwrap_or_default()
    ))
}

/// Whether the library came with the executable, and so is trusted to run in its process.
pub fn is_shipped(path: &Path) -> bool {
    let folder = path.parent().unwrap_or(path);
    paths::shipped_library_dirs().iter().any(|shipped| paths::same_file(shipped, folder))
}

/// Loads the library and creates a new instance of its pack.
#[allow(unsafe_code)]
pub fn load(path: &Path) -> Result<Box<dyn Endpoint>, String> {
    // A bare file name would be looked up on the system's library path.
    let path = std::path::absolute(path).map_err(|error| error.to_string())?;
    let shown = path.display();
    // A truncated library kills the process inside `dlopen`, so say first which one it is.
    tracing::debug!("opening {shown}");
    // SAFETY: opening runs the library's initialisers. Naming it in plugins.toml is consent.
    let library = unsafe { libloading::Library::new(&path) }.map_err(|error| {
        let cause = error.source().map_or_else(|| error.to_string(), ToString::to_string);
        format!("cannot open the library ({cause}); install it again, or correct `path`")
    })?;
    // SAFETY: `export_pack!` defines this symbol, and `upgrade` checks its magic string.
    let header = unsafe { library.get::<AbiHeaderRef>(abi::ENTRY_SYMBOL) }.map(|symbol| *symbol);
    // Vtables, strings and destructors point into the library, so it is never unloaded.
    std::mem::forget(library);
    let header = header
        .ok()
        .and_then(|header| header.upgrade().ok())
        .ok_or_else(|| format!("{shown} is not a tool pack; its crate must call `export_pack!`"))?;

    let theirs = header.version_strings().version.as_str();
    let refusal = |problem: &str, remedy: &str| {
        format!(
            "{shown} was built for pack API {theirs}, {problem} this host's {API_VERSION}; {remedy}"
        )
    };
    if !is_compatible(theirs) {
        return Err(refusal("which does not match", "upgrade packhost, or rebuild the pack"));
    }
    // The layout check passes for a library that omits its layout.
    let module = header.layout().and_then(|_| {
        header.init_root_module::<ModuleRef>().inspect_err(|dump| tracing::debug!("{dump}")).ok()
    });
    let module = module.ok_or_else(|| {
        refusal("but its layout differs from", "rebuild it against an unmodified API crate")
    })?;
    Ok(Box::new(module.create()(abi::host_object(Arc::new(LogLink)))))
}

fn is_compatible(pack_api: &str) -> bool {
    let ours = Version::parse(API_VERSION).expect("cargo checks crate versions");
    // A patch release adds nothing that a pack could depend on.
    let wanted = Version::parse(pack_api).map(|v| format!("^{}.{}", v.major, v.minor));
    wanted.and_then(|caret| VersionReq::parse(&caret)).is_ok_and(|caret| caret.matches(&ours))
}
