//! A pack as API 1.0 builds one, with its JSON spelt out. If the host stops loading it, the host
//! has broken every released pack: mend the host, not this crate.

#[allow(dead_code, non_camel_case_types, non_local_definitions, clippy::all)]
mod boundary;

use std::sync::OnceLock;

use abi_stable::library::{
    __call_root_module_loader, CheckTypeLayout, LibHeader, RootModuleResult,
};
use abi_stable::prefix_type::PrefixTypeTrait;
use abi_stable::sabi_trait::TD_Opaque;
use abi_stable::std_types::{RResult, RStr, RString};
use boundary::{HostObject, Module, ModuleRef, Pack, PackObject};
use serde_json::{Value, json};

struct Pinned(OnceLock<Value>);

impl Pack for Pinned {
    fn request(
        &self,
        method: RStr<'_>,
        json: RStr<'_>,
        host: HostObject,
    ) -> RResult<RString, RString> {
        let ask = |method: &str, json: Value| {
            host.request(method.into(), json.to_string().as_str().into())
                .map(String::from)
                .into_result()
                .ok()
        };
        let answer = match method.as_str() {
            "manifest" => json!({
                "name": "pinned", "version": "1.0.0", "instructions": "Pinned.",
                "config_schema": {"type": "object", "properties": {"label": {"type": "string"}}},
                "variables": ["PINNED"], "extensions": {}, "replaces": [], "from_the_future": 1,
                "tools": [{
                    "name": "pinned_echo", "description": "Echo.", "may_be_quick": true,
                    "input_schema": {"type": "object", "properties": {}}, "output_schema": null,
                    "annotations": {"title": null, "stated": true, "read_only": true,
                        "destructive": false, "idempotent": true, "open_world": false},
                    "gate": {"all": [{"set": "PINNED"}, {"equals": ["PINNED", "1"]}]},
                }],
            }),
            "start" => json!(self.0.set(serde_json::from_str(&json).unwrap_or_default()).ok()),
            "call/pinned_echo" => {
                let record = json!({"level": "INFO", "target": "pinned", "message": "called"});
                let seen = json!({
                    "start": self.0.get(),
                    "log": ask("log", record),
                    "log_level": ask("log_level", Value::Null),
                    "cancelled": ask("cancelled", Value::Null),
                    "progress": ask("progress", json!({"done": 1, "total": 2, "message": "half"})),
                    "other_tools": ask("other_tools", Value::Null),
                    "call_tool": ask("call_tool", json!({"name": "greeter_hello", "arguments": {"name": "Ada"}})),
                });
                json!({"texts": [json.as_str()], "structured": seen, "error": false, "failing": false})
            }
            "checks" => json!([{"finding": "fine", "remedy": null}]),
            "try/pinned_echo" | "shutdown" => Value::Null,
            _ => return RResult::RErr("unknown request".into()),
        };
        RResult::ROk(answer.to_string().into())
    }
}

extern "C" fn create(_: HostObject) -> PackObject {
    PackObject::from_value(Pinned(OnceLock::new()), TD_Opaque)
}

extern "C" fn load_module() -> RootModuleResult {
    __call_root_module_loader(|| Module { create }.leak_into_prefix())
}

// SAFETY: `load_module` gives the module type that is named here.
#[unsafe(no_mangle)]
static PACKHOST_PACK_V1: LibHeader =
    unsafe { LibHeader::from_constructor::<ModuleRef>(load_module, CheckTypeLayout::Yes) };
