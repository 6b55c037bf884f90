//! The bearer token that every HTTP request must carry.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use hyper::HeaderMap;
use hyper::header::AUTHORIZATION;
use packhost_plugin_api::Env;
use subtle::ConstantTimeEq;

use crate::system::text_file::without_bom;
use crate::system::{digest, paths};

pub const VARIABLE: &str = "PACKHOST_HTTP_TOKEN";

pub struct Token {
    /// Digests are compared, so that the time taken does not even tell the token's length.
    digest: String,
    /// The file that holds it, unless the variable does.
    file: Option<PathBuf>,
}

impl Token {
    /// The variable's; else that of the user's token file, which is made on first use.
    pub fn find(env: &Env) -> Result<Self> {
        if let Some(token) = env.get(VARIABLE) {
            return Ok(Self { digest: digest::of_bytes(token.trim()), file: None });
        }
        let file = paths::data_dir()?.join("http-token");
        let token = read_or_create(&file)
            .with_context(|| format!("set {VARIABLE}, or fix {}", file.display()))?;
        Ok(Self { digest: digest::of_bytes(token), file: Some(file) })
    }

    /// Where a user finds it.
    pub fn place(&self) -> String {
        self.file.as_ref().map_or(VARIABLE.into(), |file| file.display().to_string())
    }

    pub fn admits(&self, headers: &HeaderMap) -> bool {
        let header =
            headers.get(AUTHORIZATION).and_then(|value| str::from_utf8(value.as_bytes()).ok());
        header.and_then(|value| value.split_once(' ')).is_some_and(|(scheme, token)| {
            let is_same = digest::of_bytes(token.trim()).as_bytes().ct_eq(self.digest.as_bytes());
            scheme.eq_ignore_ascii_case("bearer") && is_same.into()
        })
    }
}

fn read_or_create(file: &Path) -> Result<String> {
    if !file.exists() {
        let token = format!("{}\n", uuid::Uuid::new_v4().simple());
        match atomic_write::stage_private(file, token)?.create() {
            // Another server was first.
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            created => created?,
        }
    }
    #[cfg(unix)]
    ensure!(
        std::os::unix::fs::MetadataExt::mode(&file.metadata()?) & 0o077 == 0,
        "other users can read it; delete it to get a new token"
    );
    let token = without_bom(&std::fs::read_to_string(file)?).trim().to_string();
    ensure!(!token.is_empty(), "it is empty; delete it to get a new token");
    Ok(token)
}
