//! A session's recent results, so that a model passes one on by its id and never writes it out.

use std::collections::VecDeque;
use std::sync::Arc;

use packhost_plugin_api::Call;
use packhost_plugin_api::text::clip;
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::Value;

use crate::error::{Code, Error, Result};
use crate::json::{items, strings, weigh};
use crate::snapshot::Snapshot;
use crate::unit::PatchUnit;

const MAX_RESULTS: usize = 200;
const MAX_BYTES: usize = 32 << 20;
/// Plans have a quota of their own, since many searches may come between a plan and its report.
const MAX_PLANS: usize = 16;

pub struct Results {
    /// Starts each id, so that one from another session or an earlier process names nothing here.
    tag: String,
    kept: Mutex<Kept>,
}

#[derive(Default)]
struct Kept {
    count: usize,
    /// Oldest first.
    entries: VecDeque<Entry>,
}

#[derive(Clone)]
struct Entry {
    data: Arc<Value>,
    bytes: usize,
    /// For a plan that was made in a repository, its files at that time.
    snapshot: Option<Arc<Snapshot>>,
}

/// The plan that a unit comes from, and the files as they were when it was made.
pub struct Planned {
    pub units: Vec<PatchUnit>,
    pub snapshot: Arc<Snapshot>,
}

impl Default for Results {
    fn default() -> Self {
        let random = getrandom::u32().unwrap_or_default().to_le_bytes();
        let letters = b"bcdfghjkmnpqrstvwxz";
        let tag = random.iter().map(|byte| char::from(letters[usize::from(*byte) % letters.len()]));
        Self { tag: tag.collect(), kept: Mutex::default() }
    }
}

impl Results {
    pub fn of(call: &Call) -> Arc<Self> {
        call.session().state()
    }

    /// Gives a result its `id`, and each unit of a plan one too.
    pub fn keep(&self, mut data: Value, snapshot: Option<Arc<Snapshot>>) -> Arc<Value> {
        let bytes = weigh(&data).bytes;
        let mut kept = self.kept.lock();
        kept.count += 1;
        let id = format!("{}{}", self.tag, kept.count);
        let is_plan = is_plan(&data);
        let units = data.get_mut("units").and_then(Value::as_array_mut).filter(|_| is_plan);
        for unit in units.into_iter().flatten() {
            let unit_id = format!("{id}.{}", unit["patch_id"].as_str().unwrap_or_default());
            put_id(unit, unit_id);
        }
        put_id(&mut data, id);
        let data = Arc::new(data);
        kept.entries.push_back(Entry { data: data.clone(), bytes, snapshot });
        kept.forget_oldest(is_plan, if is_plan { MAX_PLANS } else { MAX_RESULTS });
        data
    }

    /// Returns the result or the unit that has this id.
    pub fn get(&self, id: &str) -> Result<Value> {
        let id = id.trim();
        let found = self.entry(id).and_then(|entry| {
            let mut all = [&*entry.data].into_iter().chain(items(&entry.data["units"]));
            all.find(|value| value["id"] == id).cloned()
        });
        found.ok_or_else(|| {
            let message = format!(
                "No result or unit has the id \"{}\" here. An id holds only in the session that \
                 gave it, for its last {MAX_RESULTS} results and {MAX_PLANS} plans. Copy data.id \
                 or a unit's id exactly, call that tool again, or pass the whole result.",
                clip(id, 60)
            );
            Error::new(Code::UnknownId, message)
        })
    }

    /// Reads an argument that takes an earlier result: as an id, as JSON text, as its `data` or whole.
    pub fn resolve(&self, given: Value) -> Result<Value> {
        let mut value = match given {
            Value::String(text) if text.trim_start().starts_with(['{', '[']) => {
                serde_json::from_str(&text).map_err(|cause| {
                    Error::invalid_arguments(format!(
                        "An argument starts as JSON but is not: {cause}. Pass an id or an object."
                    ))
                })?
            }
            Value::String(id) => return self.get(&id),
            value => value,
        };
        let keys = value.as_object().map_or(0, |object| object.len());
        if keys == 2 && value["ok"] == true && value.get("data").is_some() {
            return Ok(value["data"].take());
        }
        match value["id"].as_str().filter(|_| keys == 1) {
            Some(id) => self.get(id),
            None => Ok(value),
        }
    }

    /// Tells an id such as `bcdf2.p1` from a `patch_id` of the caller's own.
    pub fn is_unit_id(text: &str) -> bool {
        crate::pattern::pattern!(r"^[a-z]{4}\d+\.p\d+$").is_match(text)
    }

    /// Returns the plan that a unit's id belongs to.
    pub fn plan_of(&self, unit_id: &str) -> Option<Arc<Value>> {
        self.entry(unit_id)
            .map(|entry| entry.data)
            .filter(|data| is_plan(data) && Self::is_unit_id(unit_id))
    }

    pub fn planned(&self, unit_id: &str) -> Option<Planned> {
        let entry = self.entry(unit_id)?;
        Some(Planned {
            units: Vec::deserialize(&entry.data["units"]).ok()?,
            snapshot: entry.snapshot?,
        })
    }

    /// Returns the newest verification of a unit's change.
    pub fn last_verification(&self, unit_id: &str) -> Option<Arc<Value>> {
        let kept = self.kept.lock();
        let mut results = kept.entries.iter().rev().map(|entry| &entry.data);
        results.find(|data| data["evidence"]["patch"]["unit_id"] == unit_id).cloned()
    }

    pub fn newest_plan(&self) -> Option<Arc<Value>> {
        self.kept
            .lock()
            .entries
            .iter()
            .rev()
            .map(|entry| &entry.data)
            .find(|data| is_plan(data))
            .cloned()
    }

    /// Returns the files that any verification or report found changed on disk since a unit's plan.
    pub fn files_seen_changed(&self, unit_id: &str) -> Vec<String> {
        let (kept, plan_id) = (self.kept.lock(), unit_id.split('.').next().unwrap_or_default());
        let results = kept.entries.iter().map(|entry| &*entry.data);
        let since = results.skip_while(|data| data["id"] != plan_id);
        let of_change = since.map(|data| {
            let patch = &data["evidence"]["patch"];
            if patch["is_of_working_tree"] == true { patch } else { data }
        });
        of_change.flat_map(|data| strings(&data["changed_files"])).map(String::from).collect()
    }

    fn entry(&self, id: &str) -> Option<Entry> {
        let id = id.split('.').next()?;
        self.kept.lock().entries.iter().find(|entry| entry.data["id"] == id).cloned()
    }
}

impl Kept {
    /// Drops plans, or other results, until at most `most` are left and they fit. The newest stays.
    fn forget_oldest(&mut self, plans: bool, most: usize) {
        let is_such = |entry: &Entry| is_plan(&entry.data) == plans;
        let such = self.entries.iter().filter(|entry| is_such(entry));
        let (mut count, mut bytes) =
            such.fold((0, 0), |(count, bytes), entry| (count + 1, bytes + entry.bytes));
        self.entries.retain(|entry| {
            let must_go = count > 1 && (count > most || bytes > MAX_BYTES) && is_such(entry);
            if must_go {
                (count, bytes) = (count - 1, bytes - entry.bytes);
            }
            !must_go
        });
    }
}

fn is_plan(data: &Value) -> bool {
    data.get("decision_pack").is_some()
}

fn put_id(value: &mut Value, id: String) {
    if let Value::Object(members) = value {
        members.shift_insert(0, "id".to_owned(), id.into());
    }
}
