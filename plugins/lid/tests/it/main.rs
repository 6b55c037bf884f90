//! The pack's behaviour, through its tools.

#![allow(clippy::disallowed_methods, reason = "tests read their own files")]

mod answers;
mod checks;
mod citations;
mod drift;
mod false_findings;
mod forms;
mod freshness;
mod journal;
mod properties;
mod reading;
mod rename;
mod review;
mod safety;
mod segment_edits;
mod shared;
mod spec_edits;
mod support;
mod unindexed;
