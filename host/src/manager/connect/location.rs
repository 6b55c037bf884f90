//! One client's file: a project's, or the user's.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use packhost_plugin_api::Env;

use crate::manager::clients::{self, Client, Server};
use crate::system::paths;
use crate::system::text_file::{TextFile, printable};

pub struct Location {
    pub client: Client,
    pub file: PathBuf,
    /// The project whose file it is, without links.
    pub root: Option<PathBuf>,
}

impl Location {
    /// The client's file in the project at `root`, or else the user's.
    pub fn of(client: Client, root: Option<&Path>, env: &Env) -> Result<Self> {
        let Some(root) = root.map(paths::destination) else {
            return Ok(Self { client, file: client.user_file(env)?, root: None });
        };
        let file = client.project_file(&root).context("this client has no file in a project")?;
        Ok(Self { client, file: root.join(file), root: Some(root) })
    }

    /// The client's file in `folder` or the nearest folder above it.
    pub fn nearest(client: Client, folder: &Path, env: &Env) -> Option<Self> {
        let roots = folder.ancestors().take_while(|root| paths::can_be_project(root));
        roots
            .filter_map(|root| Self::of(client, Some(root), env).ok())
            .find(|found| found.file.exists())
    }

    pub fn open(&self) -> Result<TextFile> {
        self.check_is_inside(&self.file)?;
        TextFile::read(&self.file)
    }

    pub(super) fn lock(&self) -> Result<TextFile> {
        self.check_is_inside(&self.file)?;
        TextFile::lock(&self.file)
    }

    /// Our entry, if the file has one.
    pub(super) fn read(&self) -> Result<Option<Server>> {
        clients::ours(self.client, &self.open()?)
    }

    pub(super) fn skills_dir(&self, env: &Env) -> Result<Option<PathBuf>> {
        self.client.skills_dir(self.root.as_deref(), env)
    }

    /// A repository chooses where its links lead. The user's own files may be links to anywhere.
    pub(super) fn check_is_inside(&self, path: &Path) -> Result<()> {
        let real = paths::destination(path);
        ensure!(
            self.root.as_ref().is_none_or(|root| real.starts_with(root)),
            "{} is left as it is: it leads out of the project, to {}. Replace the link, or pass --user",
            path.display(),
            printable(&real.to_string_lossy())
        );
        Ok(())
    }
}
