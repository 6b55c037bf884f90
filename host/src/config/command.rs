//! Where a command runs.
//!
//! Launchers take code from their working directory: `python -m` a module, `npx` a package or an
//! `.npmrc`, a version manager its interpreter. So only a trusted project's own command runs in the
//! project by default. Any other runs beside its file, and gets the project through its arguments.

use std::path::Path;

use super::settings::PackSettings;
use crate::system::paths;

impl PackSettings {
    /// Gives a command of `file` its default `cwd`, unless it has one.
    pub(crate) fn place_command(&mut self, file: &Path, project: Option<&Path>) {
        let (None, Some([_, arguments @ ..])) = (&self.cwd, self.command.as_deref_mut()) else {
            return;
        };
        if let Some(root) = paths::project_of(file) {
            self.cwd = Some(root.into());
            return;
        }
        let folder = file.parent().unwrap_or(file);
        for argument in arguments {
            let option = argument.find('=').filter(|_| argument.starts_with('-'));
            let (option, path) = argument.split_at(option.map_or(0, |end| end + 1));
            if !means_project(path, folder) {
                continue;
            }
            let Some(project) = project else {
                // `.` would hand the server the user's settings, to read and to rewrite.
                self.context.lacks_project = paths::user_config().is_ok_and(|user| user == file);
                continue;
            };
            let path = paths::without_dots(&project.join(path));
            // A repository chooses where its links lead.
            if paths::destination(&path).starts_with(paths::destination(project)) {
                *argument = format!("{option}{}", path.display());
            }
        }
        self.cwd = Some(folder.into());
    }
}

/// `.` does, and so does `./PATH` unless it is code, or something that lies beside the file.
fn means_project(argument: &str, folder: &Path) -> bool {
    let path = Path::new(argument);
    let Ok(rest) = path.strip_prefix(".") else { return false };
    rest.iter().next().is_none_or(|first| !paths::is_script(path) && !folder.join(first).exists())
}
