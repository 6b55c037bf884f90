//! Write a packhost tool pack in safe Rust.
//!
//! A pack is a `cdylib` with a typed config, tools that are plain functions, and one
//! [`export_pack!`]. Schemas and descriptions come from the types and their doc comments.
//! This is a whole pack:
//!
//! ```
//! use packhost_plugin_api::{Call, Pack, Result, Tool, export_pack};
//!
//! #[derive(serde::Deserialize, schemars::JsonSchema)]
//! struct Config {
//!     /// What to say in place of "Hello".
//!     greeting: Option<String>,
//! }
//! /// Greet someone. Use it when a person joins.
//! #[derive(serde::Deserialize, schemars::JsonSchema)]
//! struct Greet {
//!     /// Whom to greet.
//!     name: String,
//! }
//! fn greet(config: &Config, args: Greet, _: &Call) -> Result<String> {
//!     Ok(format!("{}, {}!", config.greeting.as_deref().unwrap_or("Hello"), args.name))
//! }
//! fn pack() -> Pack<Config> {
//!     Pack::new("acme", "1.0.0", |config: Config, _| Ok(config))
//!         .tool(Tool::new("acme_greet", greet).read_only())
//! }
//! export_pack!(pack);
//! # use packhost_plugin_api::{Harness, json};
//! # let reply = Harness::start(pack()).call("acme_greet", json!({"name": "Ada"}));
//! # assert_eq!(reply.first_text(), "Hello, Ada!");
//! ```
//!
//! - [`Pack`], [`Tool`], [`Resource`], [`Prompt`] and [`Skill`] declare what there is; [`Gate`]
//!   says when it is listed.
//! - [`Setup`] is what a pack starts with, and [`Call`] is what a running tool can ask for.
//! - A tool returns anything serialisable, or a [`Reply`] to choose the [`Content`] itself.
//! - [`text`] has helpers for clipping, paging and spelling hints.
//! - [`Harness`] runs a pack in a unit test, through the same dispatch as the host.
//!
//! Keep state in the value that `start` returns, never in globals: a host may run several
//! instances of one library. Log with the [`tracing`] macros; the host prints the events.

#![deny(unsafe_code)]
#![warn(missing_docs)]

#[doc(hidden)]
pub mod abi;
mod arguments;
mod ask;
mod call;
mod content;
mod error;
mod example;
mod executor;
mod gate;
mod harness;
#[doc(hidden)]
pub mod host;
mod log;
mod manifest;
mod needs;
mod pack;
mod prompt;
mod protocol;
mod reply;
mod resource;
mod runtime;
mod schema;
mod session;
mod setup;
mod skill;
mod sync;
pub mod text;
mod tool;
mod uri_template;

pub use ask::Asked;
pub use call::{Call, Progress};
pub use content::{Body, Content};
pub use error::{Error, Fault, FaultKind, Result};
pub use example::Example;
pub use gate::Gate;
pub use harness::{Harness, HarnessBuilder};
pub use manifest::{Annotations, Manifest, PromptArgument, PromptSpec, ResourceSpec, ToolSpec};
pub use needs::Needs;
pub use pack::{Check, Pack};
pub use prompt::{Message, Prompt};
pub use reply::{IntoReply, MAX_REPLY_BYTES, Reply};
pub use resource::Resource;
pub use serde_json::{self, json};
pub use session::Session;
pub use setup::{ConfigPath, Env, NoConfig, Setup};
pub use skill::Skill;
#[doc(no_inline)]
pub use text::nearest;
pub use tool::Tool;
pub use tracing;

/// The version of this crate, which is stamped into each pack.
pub const API_VERSION: &str = env!("CARGO_PKG_VERSION");

/// Makes the library a pack, given the `fn() -> Pack<_>` that builds it.
#[macro_export]
macro_rules! export_pack {
    ($factory:path) => {
        #[cfg(panic = "abort")]
        compile_error!("a pack must be built with panic = \"unwind\", or a panic ends the host");

        const _: () = {
            use $crate::abi::export as abi;

            extern "C" fn create_instance(host: abi::HostObject) -> abi::PackObject {
                abi::create($factory, host)
            }
            extern "C" fn load_module() -> abi::RootModuleResult {
                abi::load(|| {
                    abi::PrefixTypeTrait::leak_into_prefix(abi::Module { create: create_instance })
                })
            }
            // SAFETY: `load_module` gives the module type that is named here.
            #[unsafe(no_mangle)]
            static PACKHOST_PACK_V1: abi::LibHeader = unsafe {
                abi::LibHeader::from_constructor::<abi::ModuleRef>(
                    load_module,
                    abi::CheckTypeLayout::Yes,
                )
            };
        };
    };
}
