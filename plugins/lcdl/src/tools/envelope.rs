//! `{ok, data?, error?}`, and keeping `data` to a size that a model can read.

use std::sync::Arc;

use packhost_plugin_api::text::clip;
use packhost_plugin_api::{self as api, Call, Fault, FaultKind, Reply};
use serde::Serialize;
use serde_json::{Value, json};

use super::results::Results;
use crate::error::{Code, Error, Result};
use crate::json::weigh;

/// Leaves room for the envelope, and for the estimate of sizes to fall short.
const MAX_BYTES: usize = api::text::MAX_RESULT_BYTES - 3_000;
/// What the parts that may be cut keep, however large the rest is.
const MIN_BYTES: usize = 3_000;

/// Writes a result as plain text.
pub type Reading<T> = fn(&T) -> String;

/// `fails` tells a verdict of "no" from the result's data.
pub fn reply<T: Serialize>(
    result: Result<T>,
    reading: Reading<T>,
    fails: fn(&Value) -> bool,
    call: &Call,
) -> api::Result<Reply> {
    #[derive(Serialize)]
    struct Success<'a> {
        ok: bool,
        data: &'a Value,
    }
    let result = result.map_err(|error| failure(&error))?;
    let data = kept(&result, call);
    let text = format!("id: {}\n{}", data["id"].as_str().unwrap_or_default(), reading(&result));
    let reply = Reply::structured(&Success { ok: true, data: &data });
    Ok(reply.with_reading(text).failing_if(fails(&data)))
}

/// Keeps a result in the session, unless its tool has, and returns it with its `id`.
pub fn kept(result: &impl Serialize, call: &Call) -> Arc<Value> {
    match json!(result) {
        data if data.get("id").is_some() => Arc::new(data),
        data => Results::of(call).keep(data, None),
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
    let reading = format!("{}: {error}", json!(error.code).as_str().unwrap_or_default());
    let reply = Reply::structured(&json!({"ok": false, "error": error})).with_reading(reading);
    reply.bad_arguments_if(error.code == Code::InvalidArguments)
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
