//! Context packs: from a task in plain words, the right lines of the right files.
//!
//! A [`Repo`] keeps an `index` of a folder's words. A task becomes a `query`, `rank` orders the
//! files, `excerpts` weighs the parts of the best ones, `budget` chooses among them, and `pack`
//! puts the result together. `names`, `files` and `source` also serve exact searches.

mod budget;
mod clues;
mod doubts;
mod excerpts;
mod files;
mod filter;
mod form;
mod imports;
mod index;
mod items;
pub mod listing;
mod manifests;
mod named;
mod names;
mod outline;
mod pack;
mod pins;
mod proximity;
mod query;
mod rank;
mod reading;
mod repo;
mod role;
mod runners;
mod segment;
mod sketch;
mod source;
mod test_files;

pub use clues::mentions;
pub use files::Sighting;
pub use filter::Filter;
pub use form::without_boilerplate;
pub use imports::Imports;
pub use index::DocumentId;
pub use names::{Name, precedence};
pub use pack::{BUDGETS, ContextPack, DEFAULT_BUDGET, Request};
pub use query::{MAX_TASK_BYTES, Query};
pub use rank::RankedFile;
pub use repo::{Repo, Repos, cancelled};
pub use repo_files::roles::Role;
pub use role::subject;
pub use runners::Suite;
pub use segment::{Document, Shape};
pub use source::{Parsed, Precision, Source};
pub use test_files::{TestFiles, is_runnable_test};
