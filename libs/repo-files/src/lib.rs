//! The one way from a pack to a repository, which may be hostile.
//!
//! | Question | Answer |
//! |---|---|
//! | Where may a path lead? | [`Root`] |
//! | What text may be shown? | [`Redacted`], and [`secrets`] for files that are never opened |
//! | Which files are there, and which have changed? | [`Tree`], [`Stamp`] |
//! | What is a file for? | [`roles`] |
//! | How is a program run? | [`program`], and [`Git`] on top of it |
//!
//! ```
//! use repo_files::{PLACEHOLDER, Root};
//!
//! let folder = tempfile::tempdir()?;
//! std::fs::write(folder.path().join("db.yaml"), "user: shop\npassword: swordfish\n")?;
//! let root = Root::open(folder.path())?;
//! assert_eq!(&*root.text("db.yaml", 1 << 20)?, format!("user: shop\n{PLACEHOLDER}\n"));
//! assert!(root.text("../other/db.yaml", 1 << 20).is_err());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod concurrency;
mod error;
pub mod git;
#[cfg_attr(not(unix), path = "handle_by_path.rs")]
mod handle;
pub mod paths;
pub mod program;
mod redacted;
pub mod roles;
mod root;
pub mod secrets;
mod stamp;
mod tree;

pub use concurrency::{Cancel, NEVER, lock, parallel};
pub use error::{Error, MAX_ENTRIES, PathError};
pub use git::Git;
pub use paths::split;
pub use redacted::{PLACEHOLDER, Redacted, adds_placeholder};
pub use root::{Raw, Root};
pub use stamp::Stamp;
pub use tree::{Change, File, Reader, Roots, Tree};
