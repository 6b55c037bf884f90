//! The lcdl pack in the real host, over stdio and through `packhost call`.

mod coding_task;
mod flows;
mod gates;

use packhost_tests::{Client, Value};

/// The `data` of a call that must succeed.
#[track_caller]
fn data(client: &mut Client, tool: &str, arguments: Value) -> Value {
    client.ok(tool, arguments)["data"].take()
}
