use packhost_plugin_api::{Call, nearest};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{Answer, Opened};
use crate::answer::{Entry, Part, page, size, squeeze};
use crate::failure::Failure;
use crate::library::{Library, Route};
use crate::search::{Query, search};
use crate::shelf::Shelf;

const MAX_IDS: usize = 200;
const MAX_ID_BYTES: usize = 500;
const MAX_SUGGESTED_IDS: usize = 10;
/// A symbol is put off to another call rather than cut below this.
const MIN_SHARE: usize = 3000;
const ID_FORMS: &str =
    "An id is `module:name`, `module:Class#member` or a dotted path; search gives them.";
const ASK_AGAIN: &str = "Ask again for the ids that were not returned.";

/// Get exact signatures, docs, members, import line and location of Python symbols. Use it before calling them; ask for several at once.
#[derive(Deserialize, JsonSchema)]
pub struct Arguments {
    /// From search, or dotted paths such as requests.Session.get
    ids: Vec<String>,
    /// Needed unless just one is loaded
    library: Option<String>,
    /// Return only this, in full, paged by offset
    part: Option<Part>,
    offset: Option<usize>,
    project_root: Option<String>,
}

pub fn run(shelf: &Shelf, arguments: Arguments, call: &Call) -> Answer {
    let Arguments { ids, part, offset, .. } = &arguments;
    if ids.len() > MAX_IDS || ids.iter().any(|id| id.len() > MAX_ID_BYTES) {
        return Err(Failure::arguments(
            format!("One call takes at most {MAX_IDS} ids of {MAX_ID_BYTES} bytes each."),
            "Ask for fewer at a time.",
        ));
    }
    let mut opened =
        Opened::new(shelf, arguments.library.as_deref(), arguments.project_root.as_deref(), call)?;
    let reached = |id: &String| opened.library.find(id).map_or_else(|(holder, _)| holder, Some);
    if opened.library.about.has_deferred_gaps
        && ids
            .iter()
            .filter_map(reached)
            .any(|route| opened.library.has_deferred_gap(route.symbol()))
    {
        opened = Opened::of(shelf, shelf.complete(&opened.library, &|| call.is_cancelled())?);
    }
    let Opened { library, answer: notes, cap } = opened;
    let (mut found, mut missing, mut suggestions) = (Vec::new(), Vec::new(), Map::new());
    for id in ids {
        match library.find(id) {
            Ok(route) => found.push((id.as_str(), route)),
            Err((holder, name)) => {
                missing.push(id);
                let near =
                    (missing.len() <= MAX_SUGGESTED_IDS).then(|| suggest(&library, holder, name));
                suggestions.extend(
                    near.filter(|near| !near.is_empty()).map(|near| (id.clone(), near.into())),
                );
            }
        }
    }
    let mut answer = json!({"symbols": [], "not_found": missing});
    if !missing.is_empty() {
        answer["suggestions"] = suggestions.into();
        answer["hint"] = ID_FORMS.into();
    }
    notes.as_object().into_iter().flatten().for_each(|(key, note)| answer[key] = note.clone());
    if size(&answer) > cap / 2 && !found.is_empty() {
        answer.as_object_mut().and_then(|answer| answer.shift_remove("suggestions"));
        squeeze(&mut answer, cap / 2);
    }

    let later = |from: usize| found[from..].iter().map(|(id, _)| *id).collect::<Vec<_>>();
    let entries: Vec<_> = found.iter().map(|_| std::cell::OnceCell::new()).collect();
    let render = |at: usize, budget| {
        let (id, route) = &found[at];
        match *part {
            Some(part) => page(&library, id, route, part, offset.unwrap_or(0), budget),
            None => entries[at].get_or_init(|| Entry::new(&library, id, route.clone())).fit(budget),
        }
    };
    let room = cap.saturating_sub(size(&answer));
    let reserve = |from: usize| {
        if from < found.len() {
            (size(&later(from)) + ASK_AGAIN.len() + 45).min(cap / 3)
        } else {
            0
        }
    };
    // Take symbols while each can have a useful share. Then the small leave room for the large.
    let mut wholes = Vec::new();
    let mut least = 0;
    for at in 0..found.len() {
        let whole = render(at, room.saturating_sub(1));
        least += size(&whole).min(MIN_SHARE) + 1;
        if at > 0 && least + reserve(at + 1) > room {
            break;
        }
        wholes.push(whole);
    }
    let mut left = room.saturating_sub(reserve(wholes.len()));
    let mut order: Vec<_> = (0..wholes.len()).collect();
    order.sort_by_cached_key(|&at| size(&wholes[at]));
    for (done, &at) in order.iter().enumerate() {
        let share = (left / (order.len() - done)).saturating_sub(1);
        if size(&wholes[at]) > share {
            wholes[at] = render(at, share);
        }
        left = left.saturating_sub(size(&wholes[at]) + 1);
    }
    if wholes.len() < found.len() {
        answer["truncated"] = true.into();
        answer["not_returned"] = later(wholes.len()).into();
        answer["hint"] = answer["hint"]
            .as_str()
            .map_or(ASK_AGAIN.into(), |forms| format!("{forms} {ASK_AGAIN}"))
            .into();
    }
    answer["symbols"] = Value::Array(wholes);
    Ok(answer)
}

/// Suggests the nearest name in the module or class that was reached, then the best elsewhere.
fn suggest(library: &Library, holder: Option<Route>, name: &str) -> Vec<String> {
    let beside = holder.and_then(|holder| {
        let members = library.members(holder.symbol());
        let guess = nearest(name, members.iter().map(|&id| library.symbol(id).name.as_str()))?;
        Some(holder.then(library.member(holder.symbol(), guess)?))
    });
    let hits = if name.is_empty() {
        Vec::new()
    } else {
        search(library, &Query { text: name, module: None, kind: None })
    };
    let elsewhere = hits
        .iter()
        .map(|hit| hit.route(library))
        .filter(|route| beside.as_ref().is_none_or(|beside| beside.symbol() != route.symbol()));
    beside.iter().cloned().chain(elsewhere).take(3).map(|route| library.id(&route)).collect()
}
