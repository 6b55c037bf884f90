use packhost_plugin_api::text::clip_bytes;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Answer, Answered, Context, remarks, rows};
use crate::answer::take_rows;
use crate::library::{Kind, Reach};

/// List the modules of an installed Python library, with how much each holds. Use it to choose a
/// module to browse with search.
#[derive(Deserialize, JsonSchema)]
pub struct Arguments {
    /// Needed unless just one is loaded
    library: Option<String>,
    offset: Option<usize>,
    project_root: Option<String>,
}

pub fn run(context: &Context, arguments: Arguments) -> Answer {
    let (library, mut answer) =
        context.browse(arguments.library.as_deref(), arguments.project_root.as_deref())?;
    let about = &library.about;
    answer["library"] = json!({"name": about.name, "version": about.version, "language": about.language, "schema_version": "1.0", "source": library.resolved.source});
    if let Some(compatibility) =
        about.compatibility.as_deref().and_then(|json| serde_json::from_str::<Value>(json).ok())
    {
        answer["library"]["compatibility"] = compatibility;
    }
    // Each symbol counts under the module that it is imported from.
    let mut counts = vec![0usize; library.symbols.len()];
    for id in library.listed() {
        let module = std::iter::successors(Some(id), |&id| library.symbol(id).parent)
            .find(|&id| library.symbol(id).kind == Kind::Module);
        module.into_iter().for_each(|module| counts[module as usize] += 1);
    }
    let is_shown = |&id: &u32| {
        library.symbol(id).reach != Reach::Hidden || !library.detail(id).requires.is_empty()
    };
    let modules: Vec<_> = library.modules.iter().copied().filter(is_shown).collect();
    let row = |&id: &u32| {
        let symbol = library.symbol(id);
        let mut row = json!({"module": symbol.name, "symbols": counts[id as usize]});
        if symbol.reach == Reach::Hidden {
            row["requires"] = library.detail(id).requires.into();
        } else if symbol.reach == Reach::Public
            && modules.len() <= 150
            && library.detail(id).is_documented()
        {
            row["summary"] = clip_bytes(&symbol.summary, 80).into();
        }
        row
    };
    let offset = arguments.offset.unwrap_or(0);
    let taken = take_rows(modules.iter().skip(offset).map(row), context.room(&answer, 140));
    let end = offset.saturating_add(taken.len());

    answer["modules"] = taken.into();
    answer["total_symbols"] = library.listed().count().into();
    if end < modules.len() {
        answer["truncated"] = true.into();
        answer["next_offset"] = end.into();
        answer["hint"] =
            format!("{} more modules: ask with offset={end}.", modules.len() - end).into();
    }
    let mut lines =
        vec![format!("{} {}: modules, with their symbol counts", about.name, about.version)];
    lines.extend(rows(&answer["modules"], &["module", "symbols", "summary"]));
    lines.extend(remarks(&answer, &["note", "python", "hint"]));
    Ok(Answered { reading: lines.join("\n"), value: answer })
}
