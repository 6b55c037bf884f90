//! Each language's rules: which nodes define, call and import.

pub mod c;
pub mod go;
pub mod java;
pub mod javascript;
pub mod python;
pub mod rust;
