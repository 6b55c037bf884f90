//! Libraries at rest: the binary cache, lcp's manifests, and the registry that serves those.

pub mod cache;
pub mod export;
pub mod manifest;
pub mod probes;
pub mod registry;
pub mod wire;
