//! `{ok, data?, error?}`, and keeping `data` to a size that a model can read.

use packhost_plugin_api::{self as api, Fault, FaultKind, Reply};
use serde::Serialize;
use serde_json::{Value, json};

use crate::error::{Code, Error, Result};
use crate::json::{clip, weigh};

const MAX_BYTES: usize = 22_000;
/// What the parts that may be cut keep, however large the rest is.
const MIN_BYTES: usize = 3_000;

pub fn reply<T: Serialize>(result: Result<T>, fails: fn(&T) -> bool) -> api::Result<Reply> {
    #[derive(Serialize)]
    struct Success<'a, T> {
        ok: bool,
        data: &'a T,
    }
    match result {
        Ok(data) => {
            Ok(Reply::structured(&Success { ok: true, data: &data }).failing_if(fails(&data)))
        }
        Err(error) => Err(failure(&error).into()),
    }
}

pub fn shape_fault(fault: &Fault) -> Reply {
    let code = if fault.kind == FaultKind::Arguments {
        Code::InvalidArguments
    } else {
        Code::InternalError
    };
    failure(&Error::new(code, &fault.message))
}

fn failure(error: &Error) -> Reply {
    Reply::structured(&json!({"ok": false, "error": error}))
}

/// Unless `full`, shortens the lists and texts under `keys` until they fit, and says so.
pub fn fitted(data: impl Serialize, keys: &[&str], full: bool) -> Value {
    let mut data = json!(data);
    let size = |data: &Value| keys.iter().map(|key| weigh(&data[key]).bytes).sum::<usize>();
    let room =
        MAX_BYTES.saturating_sub(weigh(&data).bytes.saturating_sub(size(&data))).max(MIN_BYTES);
    let mut most = 256;
    while !full && most > 1 && size(&data) > room {
        most = most * 3 / 4;
        keys.iter()
            .for_each(|key| data.get_mut(key).into_iter().for_each(|part| shorten(part, most)));
        data["truncated"] = format!(
            "Lists are cut to {most} entries, and long texts too. Pass full: true for all."
        )
        .into();
    }
    data
}

fn shorten(value: &mut Value, most: usize) {
    match value {
        Value::String(text) if text.len() > 200 * most => *text = clip(text, 200 * most),
        Value::Array(items) => {
            items.truncate(most);
            items.iter_mut().for_each(|item| shorten(item, most));
        }
        Value::Object(members) => {
            // Records keep all their fields; only a large map is a list of a kind.
            let mut kept = 0..most.max(32);
            members.retain(|_, _| kept.next().is_some());
            members.values_mut().for_each(|member| shorten(member, most));
        }
        _ => {}
    }
}
