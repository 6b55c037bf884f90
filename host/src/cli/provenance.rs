//! What `list` and `doctor` say about the files that were read, and what came from which.

use serde_json::{Value, json};

use crate::PackSettings;
use crate::config::project::Trust;
use crate::config::{Config, Request, TABLE};
use crate::system::text_file::printable;

/// A line for each file.
pub fn files(config: &Config) -> Vec<String> {
    let mut lines = vec![match &config.source {
        Some((file, origin)) => format!("config: {} ({})", file.display(), origin.describe()),
        None => "config: none found".into(),
    }];
    if let Some(project) = &config.project {
        lines.push(format!("project: {} ({})", project.file().display(), project.state()));
    }
    lines.extend(config.audit_log.iter().map(|log| format!("audit log: {}", log.display())));
    lines
}

/// A line for each pack of which something waits for trust.
pub fn waiting(config: &Config) -> Vec<String> {
    let waiting: Vec<_> = config.project.iter().flat_map(|project| project.waiting()).collect();
    let line = |requests: &[&Request]| {
        let keys: Vec<_> = requests.iter().filter_map(|request| request.key.as_deref()).collect();
        let what = match &requests[0].pack {
            Some(pack) if requests[0].key.is_none() => format!("the pack {pack}"),
            Some(pack) => format!("{} of {pack}", keys.join(", ")),
            None => keys.join(", "),
        };
        format!("waiting for `packhost trust`: {what} ({})", requests[0].place)
    };
    waiting.chunk_by(|one, next| one.pack == next.pack).map(line).collect()
}

/// A line for each file that sets something for the pack. With one file there is nothing to tell.
pub fn origins(config: &Config, settings: &PackSettings) -> Vec<String> {
    if config.project.is_none() {
        return Vec::new();
    }
    let by_file = settings.context.origins.0.chunk_by(|(_, one), (_, next)| one.file == next.file);
    let lines = by_file.map(|origins| {
        let keys = origins.iter().map(|(key, _)| &**key).filter(|key| *key != TABLE);
        let keys = printable(&keys.collect::<Vec<_>>().join(", "));
        format!(
            "from {}{}{keys}",
            origins[0].1.file.display(),
            if keys.is_empty() { "" } else { ": " }
        )
    });
    lines.collect()
}

/// The `file:line` of each of the pack's settings. `allow` and `deny` may have two.
pub fn origins_json(settings: &PackSettings) -> Value {
    let origins = settings.context.origins.0.iter();
    origins.map(|(key, place)| json!({"key": key, "from": place.to_string()})).collect()
}

pub fn project_json(config: &Config) -> Value {
    let Some(project) = &config.project else { return Value::Null };
    let waiting = project.waiting().map(|Request { pack, key, place, .. }| {
        json!({"pack": pack, "key": key, "from": place.to_string()})
    });
    json!({
        "file": project.file().to_string_lossy(),
        "trusted": project.trust == Trust::Given,
        "waiting": waiting.collect::<Value>(),
    })
}
