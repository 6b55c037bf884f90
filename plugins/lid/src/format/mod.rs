//! Parsers for the files of a project. Each takes text and touches no disk.

pub mod citations;
pub mod document;
pub mod id;
pub mod index;
pub mod kind;
pub mod mentions;
pub mod paths;
pub mod references;
pub mod specs;
pub mod text;
pub mod yaml;

/// A value and the line that it stands on, counted from 1.
#[derive(Clone, Debug, PartialEq)]
pub struct Located<T> {
    pub value: T,
    pub line: u32,
}

/// Something in a file that could not be understood, in words.
pub type Problem = Located<String>;

impl Located<String> {
    pub fn new(value: impl Into<String>, line: u32) -> Self {
        Self { value: value.into(), line }
    }
}
