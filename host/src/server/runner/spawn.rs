//! The one place where a pack's process is started.

use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::path::PathBuf;
use std::process::Stdio;

use packhost_plugin_api::Env;
use process_tree::ProcessTree;
use tokio::process::{Child, Command};

use super::confinement::Confinement;
use crate::config::TrustedCode;
use crate::system::logging;

/// What any program needs: its user, folders, locale, proxies and certificates.
#[rustfmt::skip]
const MINIMAL_VARIABLES: &[&str] = &[
    "HOME", "LOGNAME", "USER", "PATH", "SHELL", "TERM", "TMPDIR", "TZ", "LANG", "LC_ALL", "LC_CTYPE",
    "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "LD_LIBRARY_PATH",
    "RUST_BACKTRACE", "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY",
    "http_proxy", "https_proxy", "all_proxy", "no_proxy",
    "SSL_CERT_FILE", "SSL_CERT_DIR", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE",
    "APPDATA", "LOCALAPPDATA", "PATHEXT", "SYSTEMDRIVE", "SYSTEMROOT", "TEMP", "TMP", "USERPROFILE",
    logging::VARIABLE,
];

pub fn is_minimal(variable: &str) -> bool {
    MINIMAL_VARIABLES.contains(&variable)
}

/// The part of `env` that a child sees: the minimal set, and `named`.
pub fn visible_variables<'a>(env: &Env, named: impl Iterator<Item = &'a String>) -> Env {
    let names = MINIMAL_VARIABLES.iter().copied().chain(named.map(String::as_str));
    names.filter_map(|name| Some((name, env.get(name)?))).collect()
}

/// How to start a pack's process, the first time and after each crash.
#[derive(Clone, Default)]
pub struct Launch {
    pub program: PathBuf,
    pub args: Vec<OsString>,
    /// Its whole environment.
    pub env: Env,
    /// Its working directory; by default, the host's.
    pub folder: Option<PathBuf>,
    /// A file that its stderr is appended to; by default it shares the host's.
    pub log: Option<PathBuf>,
    /// Its sandbox, if it has one.
    pub confinement: Option<Confinement>,
    /// What must not have changed since the configuration was read.
    pub trusted_code: TrustedCode,
}

impl Launch {
    /// Starts the process with pipes for stdin and stdout. Dropping the tree kills it, and the
    /// programs that it has started.
    pub fn spawn(&self) -> io::Result<(Child, ProcessTree)> {
        self.trusted_code.check()?;
        let mut command = Command::new(&self.program);
        command.args(&self.args).env_clear().envs(self.env.iter());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).kill_on_drop(true);
        if let Some(folder) = &self.folder {
            command.current_dir(folder);
        }
        if let Some(log) = &self.log {
            command.stderr(File::options().create(true).append(true).open(log)?);
        }
        if let Some(confinement) = &self.confinement {
            confinement.apply(command.as_std_mut())?;
        }
        process_tree::prepare(command.as_std_mut());
        let child = command.spawn()?;
        #[cfg(unix)]
        let leader = child.id();
        #[cfg(windows)]
        let leader = child.raw_handle();
        Ok((child, ProcessTree::new(leader.expect("it has not been waited for"))?))
    }
}
