//! Flows: `.lmeta` state machines that chain tasks and tools.
//!
//! `load` reads a flow and its units into a `definition`, and `engine` runs it, writing each step
//! into a `record` that `runs` keeps. A run that needs the caller simply ends. To resume it, the
//! engine starts from the top and takes each finished step from the record, so a waiting run holds
//! no thread and outlives its process.

mod definition;
mod engine;
mod expression;
mod load;
mod parse;
mod record;
mod run;
mod runs;
mod shelf;

pub use definition::PROGRESS_HOOK;
pub use engine::World;
#[cfg(fuzzing)]
pub use expression::{Scope, Template};
pub use load::{Surroundings, load};
pub use record::{Failure, Record, Response};
pub use runs::Runs;
