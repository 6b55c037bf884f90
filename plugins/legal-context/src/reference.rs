//! The hash of a terms file, and the references that carry it or point at it.

use std::borrow::Cow;
use std::fmt;

use sha2::{Digest, Sha256};

use crate::quote::untrusted;

/// SHA-256 of the exact bytes of a terms file. It is written in lower case and read in either.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct AtrHash([u8; 32]);

impl AtrHash {
    pub fn of(terms: &[u8]) -> Self {
        Self(Sha256::digest(terms).into())
    }

    pub fn parse(text: &str) -> Option<Self> {
        let mut bytes = [0; 32];
        hex::decode_to_slice(text.strip_prefix("0x")?, &mut bytes).ok()?;
        Some(Self(bytes))
    }
}

impl fmt::Display for AtrHash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut digits = [0; 64];
        hex::encode_to_slice(self.0, &mut digits).map_err(|_| fmt::Error)?;
        write!(f, "0x{}", str::from_utf8(&digits).map_err(|_| fmt::Error)?)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ReferenceType {
    Sha256,
    Ipfs,
    Arweave,
    Url,
}

impl ReferenceType {
    pub const ALL: &[Self] = &[Self::Sha256, Self::Url, Self::Ipfs, Self::Arweave];

    pub fn name(self) -> &'static str {
        match self {
            Self::Sha256 => "sha256",
            Self::Ipfs => "ipfs",
            Self::Arweave => "ar",
            Self::Url => "url",
        }
    }

    /// Says whether the value fixes the bytes of the terms. What a URL serves can change.
    pub fn bears_integrity(self) -> bool {
        self != Self::Url
    }

    pub fn list(types: &[Self]) -> String {
        types.iter().map(|kind| kind.name()).collect::<Vec<_>>().join(", ")
    }
}

/// A known type with a valid value, which is kept as it was found.
#[derive(Clone, Copy, Debug)]
pub struct Reference<'a> {
    pub kind: ReferenceType,
    pub value: &'a str,
}

#[derive(Debug, thiserror::Error)]
pub enum ReferenceError {
    #[error("is not of the form lcp:TYPE:VALUE, such as lcp:sha256:0x…")]
    NotAnLcpString,
    #[error("has the type {}, not one of {}", .0, ReferenceType::list(ReferenceType::ALL))]
    UnknownType(String),
    #[error("has a sha256 value that is not 0x and 64 hex digits")]
    BadHash,
    #[error("has an empty value")]
    Empty,
    #[error("is not {0}")]
    WrongShape(&'static str),
}

impl<'a> Reference<'a> {
    pub fn new(type_name: &str, value: &'a str) -> Result<Self, ReferenceError> {
        let kind = ReferenceType::ALL.iter().find(|kind| kind.name() == type_name);
        let kind = *kind.ok_or_else(|| ReferenceError::UnknownType(untrusted(type_name)))?;
        match kind {
            _ if value.is_empty() => Err(ReferenceError::Empty),
            ReferenceType::Sha256 if AtrHash::parse(value).is_none() => {
                Err(ReferenceError::BadHash)
            }
            _ => Ok(Self { kind, value }),
        }
    }

    /// Reads `lcp:TYPE:VALUE`. The value may hold colons.
    pub fn parse(text: &'a str) -> Result<Self, ReferenceError> {
        let parts = text.strip_prefix("lcp:").and_then(|rest| rest.split_once(':'));
        let (type_name, value) = parts.ok_or(ReferenceError::NotAnLcpString)?;
        Self::new(type_name, value)
    }

    pub fn hash(self) -> Option<AtrHash> {
        AtrHash::parse(self.value).filter(|_| self.kind == ReferenceType::Sha256)
    }

    /// Returns the value as it is written: a hash in lower case, any other unchanged.
    pub fn written_value(self) -> Cow<'a, str> {
        match self.kind {
            ReferenceType::Sha256 => self.value.to_ascii_lowercase().into(),
            _ => self.value.into(),
        }
    }
}

impl PartialEq for Reference<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.kind == other.kind && self.written_value() == other.written_value()
    }
}

impl fmt::Display for Reference<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "lcp:{}:{}", self.kind.name(), self.written_value())
    }
}
