//! Bounded HTTP requests.
