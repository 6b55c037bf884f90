//! The pack through its tools, on Python environments that each test lays out.
#![cfg(unix)]

mod answers;
mod cache;
mod check;
mod child;
mod docstrings;
mod environments;
mod linking;
mod manifests;
mod properties;
mod safety;
mod search;
mod support;
mod truth;
