//! Context packs: from a task in plain words, the right lines of the right files.
//!
//! A [`Repo`] keeps an `index` of a folder's words. A task becomes a `query`, `rank` orders the
//! files, `excerpts` weighs the parts of the best ones, and `pack` fills the budget.

mod clues;
mod excerpts;
mod filter;
mod form;
mod imports;
mod index;
mod outline;
mod pack;
mod pins;
mod proximity;
mod query;
mod rank;
mod repo;
mod role;
mod runners;
mod segment;
mod test_files;

pub use clues::mentions;
pub use filter::Filter;
pub use form::without_boilerplate;
pub use imports::Imports;
pub use pack::{BUDGETS, ContextPack, DEFAULT_BUDGET, Request};
pub use query::{MAX_TASK_BYTES, Query};
pub use repo::{Repo, Repos};
pub use repo_files::roles::Role;
pub use role::subject;
pub use runners::Suite;
pub use test_files::{TestFiles, is_runnable_test};
