#![allow(clippy::disallowed_methods, reason = "tests read their own files")]

mod benchmark;
mod coding_loop;
mod context;
mod contracts;
mod decompose;
mod find;
mod fleet;
mod flows;
mod graph;
mod logs;
mod reduce;
mod repo;
mod report;
mod support;
mod surface;
mod verify;
