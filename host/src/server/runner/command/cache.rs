//! Remembers a server's manifest between runs of the host.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use packhost_plugin_api::Env;
use packhost_plugin_api::host::decode;
use serde::de::IgnoredAny;

use crate::config::PackSettings;
use crate::system::digest;

/// No pack can have this name, so no sandboxed pack can write here.
const FOLDER: &str = "_commands";

pub struct Cache {
    file: PathBuf,
}

impl Cache {
    /// Each way of running a server has its own file, since its tools may depend on any of that.
    /// The variables that every child gets are left out, as they differ from a shell to a client.
    /// So are the values of those that are passed on, which are secrets and may rotate.
    pub fn new(cache_dir: &Path, pack: &str, settings: &PackSettings, env: &Env) -> Self {
        let PackSettings { command, cwd, sandbox, requires_env, pass_env, env: own, .. } = settings;
        let passed = requires_env.iter().chain(pass_env).filter(|name| env.get(name).is_some());
        let key =
            (env!("CARGO_PKG_VERSION"), command, cwd, sandbox, own, passed.collect::<Vec<_>>());
        let hash = digest::of_bytes(format!("{key:?}"));
        Self { file: cache_dir.join(FOLDER).join(format!("{pack}-{hash:.32}.json")) }
    }

    /// Returns the encoded manifest, if there is a whole one.
    pub fn read(&self) -> Option<Arc<str>> {
        let manifest = std::fs::read_to_string(&self.file).ok()?;
        decode::<IgnoredAny>(&manifest).is_ok().then(|| manifest.into())
    }

    /// A failure only makes the next start slower.
    pub fn write(&self, manifest: &str) {
        let written = std::fs::create_dir_all(self.file.parent().unwrap_or(&self.file))
            .and_then(|()| atomic_write::replace_private(&self.file, manifest));
        if let Err(error) = written {
            tracing::warn!("cannot remember a server's tools in {}: {error}", self.file.display());
        }
    }
}
