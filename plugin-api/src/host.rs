//! What a host needs and a pack author does not: the requests that cross the boundary as JSON, and
//! the rules that both sides apply.

pub use crate::arguments::coerce_arguments;
pub use crate::protocol::*;
pub use crate::reply::{MAX_REPLY_BYTES, oversized};
pub use crate::runtime::endpoint;
pub use crate::schema::{conform, lint, portable_input};
