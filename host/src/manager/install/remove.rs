//! Takes a pack out.

use anyhow::Result;

use super::store::Store;
use crate::Surroundings;
use crate::config::edit::{ConfigEditor, Target};
use crate::config::{Config, Origin};
use crate::system::paths;

/// Takes the pack out of the file, and deletes what `install` stored unless another file uses it.
pub fn remove(pack: &str, target: &Target, surroundings: &Surroundings) -> Result<Vec<String>> {
    let store = Store::open()?;
    let is_stored = |settings: &crate::PackSettings| {
        settings.pin().is_some()
            || settings.command.is_none()
                && settings.path.as_ref().is_none_or(|path| *path == store.by_name(pack))
    };
    let mut editor = ConfigEditor::open(target, surroundings)?;
    let was_stored = is_stored(editor.settings(pack)?);
    editor.remove(pack)?;
    let lapse = editor.trust_notice();
    let edited = editor.save()?;
    let mut lines = vec![format!("removed {pack} from {}{lapse}", edited.display())];
    if !was_stored {
        return Ok(lines);
    }
    // A table may use the pack without having installed it. The shipped file names packs that it
    // expects beside the executable.
    let in_force = Config::load(None, surroundings).unwrap_or_default();
    let own = in_force.source.iter().filter(|(_, origin)| *origin != Origin::Shipped);
    let mut own = own.filter(|_| in_force.settings(pack).is_some_and(is_stored));
    let holder = own.next().map(|(file, _)| match &in_force.project {
        Some(project) if paths::same_file(file, &edited) => project.file(),
        _ => file.clone(),
    });
    if let Some(file) = store.user(pack, &surroundings.env)?.or(holder) {
        lines.push(format!("kept its installed builds, since {} has it too", file.display()));
        return Ok(lines);
    }
    for (path, outcome) in store.delete(pack)? {
        lines.push(match outcome {
            Ok(()) => format!("deleted {}", path.display()),
            // Windows deletes no library that a running host has loaded.
            Err(error) => format!("could not delete {} ({error}); it is unused now, and you can delete it once your clients are closed", path.display()),
        });
    }
    Ok(lines)
}
