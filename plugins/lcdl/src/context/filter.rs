//! Narrows a ranking to some of the files.

use globset::{GlobSet, GlobSetBuilder};
use repo_files::paths;

use super::Role;
use super::segment::Document;
use crate::error::{Error, Result};

const MAX_GLOBS: usize = 200;

#[derive(Default)]
pub struct Filter {
    include: GlobSet,
    exclude: GlobSet,
    roles: &'static [Role],
}

impl Filter {
    /// As in `.gitignore`, a glob without `/` matches at any depth, and a folder covers all below it.
    pub fn new(include: &[String], exclude: &[String]) -> Result<Self> {
        Ok(Self {
            include: compile("include", include)?,
            exclude: compile("exclude", exclude)?,
            roles: &[],
        })
    }

    pub fn only(roles: &'static [Role]) -> Self {
        Self { roles, ..Self::default() }
    }

    pub fn admits_all(&self) -> bool {
        self.include.is_empty() && self.exclude.is_empty() && self.roles.is_empty()
    }

    pub(super) fn admits(&self, document: &Document) -> bool {
        (self.roles.is_empty() || self.roles.contains(&document.role))
            && self.admits_path(&document.path)
    }

    pub(super) fn admits_path(&self, path: &str) -> bool {
        (self.include.is_empty() || self.include.is_match(path))
            && (self.exclude.is_empty() || !self.exclude.is_match(path))
    }
}

fn compile(argument: &str, globs: &[String]) -> Result<GlobSet> {
    let invalid = |cause: String| {
        Error::invalid_arguments(format!(
            "{argument}: {cause}. Use globs such as \"src/**\" or \"*.py\"."
        ))
    };
    if globs.len() > MAX_GLOBS {
        return Err(Error::invalid_arguments(format!(
            "{argument} has {} globs. Give at most {MAX_GLOBS}.",
            globs.len()
        )));
    }
    let mut set = GlobSetBuilder::new();
    for written in globs.iter().filter(|glob| !glob.trim().is_empty()) {
        let is_anchored = written.trim().trim_end_matches(['/', '\\']).contains(['/', '\\']);
        let glob = match paths::tidy(written) {
            glob if glob.is_empty() => "**".to_owned(),
            glob if is_anchored => glob,
            glob => format!("**/{glob}"),
        };
        for pattern in [format!("{glob}/**"), glob].iter().rev() {
            set.add(paths::glob(pattern).map_err(invalid)?);
        }
    }
    set.build().map_err(|cause| invalid(cause.to_string()))
}
