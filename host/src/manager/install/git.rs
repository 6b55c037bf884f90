//! Asks a git repository for its tags and commits, with the user's own git and its credentials.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use packhost_plugin_api::text::listed;
use tempfile::TempDir;

use crate::system::text_file::printable;

#[derive(Clone, PartialEq)]
pub enum Reference {
    /// The tip of the default branch.
    Head,
    Tag(String),
    /// A commit's id, whole or short, or a branch.
    Rev(String),
}

/// Each tag's name and commit.
pub fn tags(url: &str) -> Result<Vec<(String, String)>> {
    let listing = git(None, &["ls-remote", "--tags", "--", url])?;
    let mut tags: Vec<(String, String)> = Vec::new();
    for (id, name) in listing.lines().filter_map(|line| line.split_once("\trefs/tags/")) {
        // An annotated tag is followed by a line with the commit that it points to.
        match (name.strip_suffix("^{}"), tags.last_mut()) {
            (Some(_), Some((_, commit))) => *commit = id.into(),
            _ => tags.push((name.into(), id.into())),
        }
    }
    Ok(tags)
}

/// The whole id of the commit that `reference` names now.
pub fn commit(url: &str, reference: &Reference) -> Result<String> {
    match reference {
        Reference::Head => {
            let listing = git(None, &["ls-remote", "--", url, "HEAD"])?;
            let head = listing.lines().find_map(|line| line.strip_suffix("\tHEAD"));
            Ok(head.context("that repository has no default branch; pass --tag or --rev")?.into())
        }
        Reference::Tag(wanted) => {
            let tags = tags(url)?;
            let found = tags.iter().find(|(name, _)| name == wanted);
            found.map(|(_, commit)| commit.clone()).with_context(|| {
                let known = listed(tags.iter().rev().map(|(name, _)| name), 10);
                format!("that repository has no tag `{wanted}`; its tags are [{known}]")
            })
        }
        Reference::Rev(_) => Ok(check_out(url, reference)?.1),
    }
}

/// A temporary checkout with its submodules, and the whole id of its commit.
pub fn check_out(url: &str, reference: &Reference) -> Result<(TempDir, String)> {
    let wanted = match reference {
        Reference::Rev(rev) => rev.clone(),
        _ => commit(url, reference)?,
    };
    ensure!(!wanted.starts_with('-'), "`{wanted}` is no revision");
    let folder = tempfile::tempdir()?;
    let target = folder.path().to_str().context("the temporary directory's name is not UTF-8")?;
    // All commits, since any may be wanted, but only that one's files.
    git(None, &["clone", "--quiet", "--no-checkout", "--filter=blob:none", "--", url, target])?;
    let here = |arguments: &[&str]| git(Some(folder.path()), arguments);
    let find =
        |name: &str| here(&["rev-parse", "--verify", "--quiet", &format!("{name}^{{commit}}")]);
    let id = find(&wanted)
        .or_else(|_| find(&format!("origin/{wanted}")))
        // A commit that is on no branch or tag, such as a pull request's.
        .or_else(|_| {
            here(&["fetch", "--quiet", "origin", &wanted]).and_then(|_| find("FETCH_HEAD"))
        });
    let Ok(id) = id else { bail!("that repository has no revision `{wanted}`") };
    here(&["checkout", "--quiet", "--detach", id.trim()])?;
    here(&["submodule", "--quiet", "update", "--init", "--recursive"])?;
    Ok((folder, id.trim().into()))
}

fn git(folder: Option<&Path>, arguments: &[&str]) -> Result<String> {
    let mut command = Command::new("git");
    // Not in the project, whose own git settings may name programs to run.
    let elsewhere = tempfile::tempdir()?;
    command.args(arguments).current_dir(folder.unwrap_or(elsewhere.path()));
    // A hook, such as one that runs `packhost sync` after a merge, has these set for its own repository.
    for variable in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"] {
        command.env_remove(variable);
    }
    let output = command.output().context("cannot run git; install it")?;
    let said = String::from_utf8_lossy(&output.stderr);
    let said = said.lines().map(printable).collect::<Vec<_>>().join("\n");
    ensure!(output.status.success(), "`git {}` failed: {said}", arguments[0]);
    Ok(String::from_utf8_lossy(&output.stdout).into())
}
