//! A tool that only reads, in the two forms that are needed: for the host, and for a flow's hooks.

use std::sync::{Arc, OnceLock};

use packhost_plugin_api::{Call, Pack, Tool};
use schemars::JsonSchema;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;

use super::envelope;
use crate::error::{Error, Result};
use crate::state::State;

type Invoke = dyn Fn(&State, Value, &Call) -> Result<Value> + Send + Sync;

type Register = dyn Fn(Pack<Arc<State>>) -> Pack<Arc<State>> + Send + Sync;

pub struct Core {
    pub name: &'static str,
    register: Box<Register>,
    invoke: Box<Invoke>,
    make_schema: fn() -> Value,
    schema: OnceLock<Value>,
}

impl Core {
    /// `fails` tells a verdict of "no" from the result's data.
    pub fn new<A: DeserializeOwned + JsonSchema + 'static, T: Serialize + 'static>(
        name: &'static str,
        run: fn(&State, A, &Call) -> Result<T>,
        reading: envelope::Reading<T>,
        fails: fn(&Value) -> bool,
    ) -> Self {
        let register = move |pack: Pack<Arc<State>>| {
            let handler = move |state: &Arc<State>, args, call: &Call| {
                envelope::reply(run(state, args, call), reading, fails, call)
            };
            pack.tool(Tool::new(name, handler).read_only())
        };
        let invoke = move |state: &State, input, call: &Call| {
            let args = serde_json::from_value(input).map_err(|cause| {
                Error::invalid_arguments(format!("The input of {name} is wrong: {cause}."))
            })?;
            Ok(Value::clone(&envelope::kept(&run(state, args, call)?, call)))
        };
        Self {
            name,
            register: Box::new(register),
            invoke: Box::new(invoke),
            make_schema: || schemars::schema_for!(A).to_value(),
            schema: OnceLock::new(),
        }
    }

    pub fn register(&self, pack: Pack<Arc<State>>) -> Pack<Arc<State>> {
        (self.register)(pack)
    }

    pub fn schema(&self) -> &Value {
        self.schema.get_or_init(self.make_schema)
    }

    /// Runs the tool for a hook, and returns its `data`.
    pub fn invoke(&self, state: &State, mut input: Value, call: &Call) -> Result<Value> {
        if let Some(input) = input.as_object_mut() {
            // A missing path is null, which for a tool means that it was not given.
            input.retain(|_, value| !value.is_null());
            // Expressions read the result, and would count or search a cut list.
            if self.schema()["properties"].get("full").is_some() {
                input.entry("full").or_insert(true.into());
            }
        }
        (self.invoke)(state, input, call)
    }
}
