use packhost_plugin_api::text::json_size;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Answer, Answered, Context, remarks, rows};
use crate::answer::{Entry, Part, page, share, squeeze};
use crate::environment::Project;
use crate::failure::Failure;
use crate::lookup::{Found, Miss, look_up, suggest};
use crate::names::{as_path, is_within, top_level};
use crate::scan::Depth;
use crate::shelf::Loaded;

const MAX_IDS: usize = 200;
const MAX_ID_BYTES: usize = 500;
const MAX_SUGGESTED_IDS: usize = 10;
const ID_FORMS: &str =
    "An id is `module:name`, `module:Class#member` or a dotted path; search gives them.";
const ASK_AGAIN: &str = "Ask again for the ids that were not returned.";

/// Get the exact signatures, docs and import lines of installed Python functions and classes, or
/// learn that they do not exist. Use it before calling them; ask for several at once.
#[derive(Deserialize, JsonSchema)]
pub struct Arguments {
    /// From search, or dotted paths such as requests.Session.get
    ids: Vec<String>,
    /// Not needed for a full path
    library: Option<String>,
    /// Return only this, in full, paged by offset
    part: Option<Part>,
    offset: Option<usize>,
    project_root: Option<String>,
}

/// An id that was not found, with what it may have been meant to be.
struct Missed<'a>(&'a str, Miss, Vec<String>);

pub fn run(context: &Context, arguments: Arguments) -> Answer {
    let Arguments { ids, part, offset, .. } = &arguments;
    if ids.len() > MAX_IDS || ids.iter().any(|id| id.len() > MAX_ID_BYTES) {
        return Err(Failure::arguments(
            format!("One call takes at most {MAX_IDS} ids of {MAX_ID_BYTES} bytes each."),
            "Ask for fewer at a time.",
        ));
    }
    let project = context.named_project(arguments.project_root.as_deref())?;
    let mut answer = json!({"symbols": [], "not_found": []});
    let (mut found, mut missed) = (Vec::new(), Vec::new());
    for (library, places) in group(context, ids, arguments.library.as_deref(), project.as_ref())? {
        let asked: Vec<_> = places.iter().map(|&at| ids[at].as_str()).collect();
        let library = match library {
            Ok(library) if asked.iter().any(|id| library.has_deferred_gap(id)) => {
                context.shelf.complete(&library, &context.job)?
            }
            Ok(library) => library,
            Err(failure) => {
                let missing =
                    |&at: &usize| (at, Missed(&ids[at], unresolved(&failure), Vec::new()));
                missed.extend(places.iter().map(missing));
                continue;
            }
        };
        context.remark_on(&library, &mut answer);
        let outcomes = look_up(&context.shelf.resolver, &library, &asked, &context.job);
        for (at, outcome) in places.into_iter().zip(outcomes) {
            match outcome {
                Ok(symbol) => found.push((at, (ids[at].as_str(), symbol))),
                Err(miss) => {
                    let near = (missed.len() < MAX_SUGGESTED_IDS).then(|| suggest(&library, &miss));
                    missed.push((at, Missed(&ids[at], miss, near.unwrap_or_default())));
                }
            }
        }
    }
    let (found, missed) = (in_order(found), in_order(missed));
    let cap = context.cap();
    add_misses(&mut answer, &missed, if found.is_empty() { cap } else { cap / 2 });
    let mut reading = add_symbols(&mut answer, &found, *part, offset.unwrap_or(0), cap);
    reading.extend(missed.iter().map(Missed::reading));
    reading.extend(remarks(&answer, &["note", "python"]));
    Ok(Answered { reading: reading.join("\n\n"), value: answer })
}

fn in_order<T>(mut placed: Vec<(usize, T)>) -> Vec<T> {
    placed.sort_by_key(|(at, _)| *at);
    placed.into_iter().map(|(_, item)| item).collect()
}

type Group = (Result<Loaded, Failure>, Vec<usize>);

/// Gives each library with the places of its ids. An id that starts with a library's name belongs
/// to that, unless the library that the call names has it.
fn group(
    context: &Context,
    ids: &[String],
    named: Option<&str>,
    project: Option<&Project>,
) -> Result<Vec<Group>, Failure> {
    let Context { shelf, session, job, .. } = context;
    let named = named.filter(|name| !name.trim().is_empty());
    let default =
        std::cell::LazyCell::new(|| session.pick(shelf, named, project, Depth::Urgent, job));
    let mut groups: Vec<Group> = Vec::new();
    if named.is_some() || ids.is_empty() {
        groups.push((Ok((*default).clone()?), Vec::new()));
    }
    for (at, id) in ids.iter().enumerate() {
        let path = as_path(id);
        let has = |library: &Loaded| {
            is_within(&path, &library.about.name) || library.module(top_level(&path)).is_some()
        };
        let is_named = named.is_some() && default.as_ref().is_ok_and(|it| it.find(id).is_ok());
        let known = groups.iter().position(|(library, _)| library.as_ref().is_ok_and(has));
        if let Some(known) = is_named.then_some(0).or(known) {
            groups[known].1.push(at);
            continue;
        }
        let library = session.pick_for_path(shelf, &path, project, job).or_else(|failure| {
            let is_path = path.contains('.') && !path.starts_with(char::is_uppercase);
            match &*default {
                Ok(default) if named.is_some() || !is_path || default.find(id).is_ok() => {
                    Ok(default.clone())
                }
                Err(no_default) if !is_path => Err(no_default.clone()),
                _ => Err(failure),
            }
        });
        let is_same = |(other, _): &&mut Group| {
            other
                .as_ref()
                .is_ok_and(|other| library.as_ref().is_ok_and(|it| it.request == other.request))
        };
        match groups.iter_mut().find(is_same) {
            Some((_, places)) => places.push(at),
            None => groups.push((library, vec![at])),
        }
    }
    match groups.first() {
        Some((Err(first), _)) if groups.iter().all(|(it, _)| it.is_err()) => Err(first.clone()),
        _ => Ok(groups),
    }
}

fn unresolved(failure: &Failure) -> Miss {
    let reason = failure.message.trim_end_matches('.').into();
    Miss {
        is_absent: failure.is_not_installed(),
        is_unasked: false,
        reason,
        holder: None,
        name: String::new(),
    }
}

impl Missed<'_> {
    fn status(&self) -> &'static str {
        if self.1.is_absent { "absent" } else { "unknown" }
    }

    fn reading(&self) -> String {
        let Self(id, miss, near) = self;
        let near =
            if near.is_empty() { String::new() } else { format!(" Similar: {}", near.join(", ")) };
        let caution = if miss.is_absent { "" } else { " It may exist." };
        format!("{id} is {}: {}.{caution}{near}", self.status(), miss.reason.trim_end_matches('.'))
    }
}

fn add_misses(answer: &mut Value, missed: &[Missed], budget: usize) {
    if missed.is_empty() {
        return;
    }
    answer["not_found"] = missed.iter().map(|it| it.0).collect();
    let verdict = |it: &Missed| json!({"status": it.status(), "reason": it.1.reason});
    answer["misses"] = missed.iter().map(|it| (it.0, verdict(it))).collect();
    let near = missed.iter().filter(|it| !it.2.is_empty());
    answer["suggestions"] = near.map(|it| (it.0, it.2.clone())).collect();
    answer["hint"] = ID_FORMS.into();
    for dispensable in ["suggestions", "misses"] {
        if json_size(answer) > budget {
            answer.as_object_mut().and_then(|answer| answer.shift_remove(dispensable));
        }
    }
    squeeze(answer, budget);
}

/// Adds as many symbols as fit, and returns their reading forms.
fn add_symbols(
    answer: &mut Value,
    found: &[(&str, Found)],
    part: Option<Part>,
    offset: usize,
    cap: usize,
) -> Vec<String> {
    let later = |from: usize| found[from..].iter().map(|(id, _)| *id).collect::<Vec<_>>();
    let entries: Vec<_> = found.iter().map(|_| std::cell::OnceCell::new()).collect();
    let entry = |at: usize| entries[at].get_or_init(|| Entry::new(found[at].0, &found[at].1));
    let render = |at: usize, budget| match part {
        Some(part) => page(found[at].0, &found[at].1, part, offset, budget),
        None => entry(at).fit(budget),
    };
    let reserve = |from: usize| match from < found.len() {
        true => (json_size(&later(from)) + ASK_AGAIN.len() + 45).min(cap / 3),
        false => 0,
    };
    let symbols = share(found.len(), cap.saturating_sub(json_size(answer)), reserve, render);
    let read = |(at, symbol)| part.map_or_else(|| entry(at).reading(), |_| page_reading(symbol));
    let mut reading: Vec<_> = symbols.iter().enumerate().map(read).collect();
    if symbols.len() < found.len() {
        let left_out = later(symbols.len());
        reading.push(format!("Not returned, so ask again: {}", left_out.join(", ")));
        answer["truncated"] = true.into();
        answer["not_returned"] = left_out.into();
        answer["hint"] = answer["hint"]
            .as_str()
            .map_or(ASK_AGAIN.into(), |forms| format!("{forms} {ASK_AGAIN}"))
            .into();
    }
    answer["symbols"] = symbols.into();
    reading
}

fn page_reading(page: &Value) -> String {
    let text = |key: &str| page[key].as_str().unwrap_or_default();
    let mut lines = vec![match page.get("line") {
        Some(line) => format!("# {}:{line}", text("file")),
        None => format!("# {}: {}", text("id"), text("import")),
    }];
    lines.extend(page["text"].as_str().map(|text| text.trim_end().to_owned()));
    lines.extend(rows(&page["members"], &["id", "summary"]));
    lines.extend(remarks(page, &["note", "next_offset"]));
    lines.join("\n")
}
