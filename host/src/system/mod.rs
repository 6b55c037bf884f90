//! The operating system: folders, files, the environment, processes and the log. Nothing here
//! depends on the rest of the host.

pub mod digest;
pub mod logging;
pub mod paths;
pub mod process;
pub mod stamp;
pub mod surroundings;
pub mod text_file;
pub mod toml_edits;
