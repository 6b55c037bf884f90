use packhost_plugin_api::text::{clip, nearest};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Answer, Answered, Context, remarks};
use crate::answer::take_rows;
use crate::failure::Failure;
use crate::library::{Detail, Kind, Library};
use crate::search::{Hit, Query, search};

const MAX_QUERY_BYTES: usize = 2000;
const KINDS: &str = "function, class, method, attribute, module or constant";

/// Search the API docs of an installed Python library by plain words or a partial or misspelt name.
/// Returns functions and classes, best first, with import lines. Use it when unsure what to call.
#[derive(Deserialize, JsonSchema)]
pub struct Arguments {
    /// Words or a name; empty browses
    query: String,
    /// Needed unless just one is loaded
    library: Option<String>,
    /// Only what this module offers
    module: Option<String>,
    /// function, class, method, attribute, module or constant
    kind: Option<String>,
    /// 1 to 100, default 20
    limit: Option<i64>,
    offset: Option<usize>,
    project_root: Option<String>,
}

pub fn run(context: &Context, arguments: Arguments) -> Answer {
    if arguments.query.len() > MAX_QUERY_BYTES {
        return Err(Failure::arguments(
            format!("The query is longer than {MAX_QUERY_BYTES} bytes."),
            "Describe one task, in a sentence or two.",
        ));
    }
    let (library, mut answer) =
        context.browse(arguments.library.as_deref(), arguments.project_root.as_deref())?;
    let room = context.room(&answer, 90);
    let given = |text: Option<String>| {
        text.map(|text| text.trim().to_owned()).filter(|text| !text.is_empty())
    };
    let kind = given(arguments.kind).map(|kind| {
        serde_json::from_value::<Kind>(kind.to_lowercase().into()).map_err(|_| {
            Failure::new(
                "invalid_kind",
                format!("`{kind:.80}` is not a kind."),
                format!("Use {KINDS}."),
            )
        })
    });
    let kind = kind.transpose()?;
    let module = given(arguments.module).map(|name| {
        let found = library
            .module(name.trim_end_matches(':'))
            .or_else(|| library.module(&format!("{}.{name}", library.about.name)));
        found.ok_or(name)
    });
    let hits = match module.transpose() {
        Ok(module) => search(&library, &Query { text: &arguments.query, module, kind }),
        Err(unknown) => {
            let guess = nearest(
                &unknown,
                library.modules.iter().map(|&id| library.symbol(id).name.as_str()),
            );
            let guess = guess.map(|guess| format!(" Did you mean `{guess}`?")).unwrap_or_default();
            answer["hint"] =
                format!("There is no module `{unknown:.80}`.{guess} get_overview lists them.")
                    .into();
            Vec::new()
        }
    };
    let (offset, limit) =
        (arguments.offset.unwrap_or(0), arguments.limit.unwrap_or(20).clamp(1, 100));
    let results = take_rows(
        hits.iter().skip(offset).take(limit as usize).map(|hit| result(&library, hit)),
        room,
    );
    let end = offset.saturating_add(results.len());
    answer["results"] = results.into();
    answer["total"] = hits.len().into();
    answer["truncated"] = (end < hits.len()).into();
    if end < hits.len() {
        answer["next_offset"] = end.into();
    } else if hits.is_empty() && answer.get("hint").is_none() {
        answer["hint"] =
            "Nothing matched. Try other words, or browse a module with an empty query.".into();
    }
    Ok(Answered { reading: reading(&answer), value: answer })
}

/// A line for each hit, with how it is used or else its import, unless the hit above has the same.
fn reading(answer: &Value) -> String {
    let mut lines = Vec::new();
    let mut import = "";
    for hit in answer["results"].as_array().into_iter().flatten() {
        let text = |key: &str| hit[key].as_str().unwrap_or_default();
        let mut line = format!("{}  {}", text("id"), clip(text("summary"), 140));
        line.extend(
            remarks(hit, &["doc_inherited_from", "deprecated", "via"])
                .iter()
                .map(|it| format!(" [{it}]")),
        );
        if hit.get("usage").is_some() {
            line.push_str(&format!(" [use: {}]", text("usage")));
            import = "";
        } else if std::mem::replace(&mut import, text("import")) != import {
            line.push_str(&format!(" [{import}]"));
        }
        lines.push(line);
    }
    lines.extend(remarks(answer, &["next_offset", "hint", "note", "python"]));
    lines.join("\n")
}

fn result(library: &Library, hit: &Hit) -> Value {
    let (symbol, route) = (library.symbol(hit.symbol), hit.route(library));
    let (id, Detail { key, doc_from, .. }) = (library.id(&route), library.detail(hit.symbol));
    let mut result = json!({"id": id, "kind": symbol.kind, "summary": symbol.summary, "import": library.import_line(&route)});
    if key != id {
        result["resolved_via_alias"] = key.into();
    }
    let way = library.through_instance(&route);
    if let Some(usage) = library.usage(way.as_ref().unwrap_or(&route)) {
        let import = way.map(|way| format!("{}; ", library.import_line(&way)));
        result["usage"] = (import.unwrap_or_default() + &usage).into();
    } else if let Some(giver) = route.holder().and_then(|class| library.symbol(class).via) {
        result["via"] = library.id(&library.route(giver)).into();
    }
    if let Some(base) = doc_from {
        result["doc_inherited_from"] = base.into();
    }
    if symbol.is_deprecated {
        result["deprecated"] = true.into();
    }
    result
}
