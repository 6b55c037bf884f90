//! The four packs together, as shipped.

mod bad_arguments;
mod budget;
#[cfg(target_os = "linux")]
mod limits;
mod manual;
mod packages;

use packhost_tests::Sandbox;

/// The shipped packs with every gate open, and nowhere to send anything.
fn with_gates_open() -> Sandbox {
    let sandbox = Sandbox::default();
    let project = sandbox.project();
    sandbox.env("FORGE_LCDL_MCP_FLOW_ALLOWLIST", project).env("FORGE_LCDL_MCP_ALLOW_DISPATCH", "1")
}
