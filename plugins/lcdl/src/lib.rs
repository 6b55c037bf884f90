//! Contracts, context packs and verification that keep a cheap model on rails.
