//! Helpers for the text of results and errors: cutting it short, fitting it to a size, suggesting
//! a spelling, and writing it into a diagram.

mod clip;
mod mermaid;
mod size;
mod spelling;

pub use clip::{abridge, clip, clip_bytes, head, listed};
pub use mermaid::mermaid_label;
pub use size::{MAX_RESULT_BYTES, json_size, largest_fitting, pretty_json_size, take_fitting};
pub use spelling::{did_you_mean, is_slip, nearest};
