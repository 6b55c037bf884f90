//! Serves the registry over MCP, with rmcp.

mod convert;
mod exchange;
mod handler;
pub mod http;
pub mod request;
pub mod stdio;

pub use convert::{ResultForm, tool_result};
pub use handler::Server;
