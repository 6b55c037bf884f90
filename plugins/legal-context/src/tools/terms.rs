//! Terms given inline, which are hashed as the arguments are read and never copied.

use std::fmt;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::de::{Error, Visitor};
use serde::{Deserialize, Deserializer};

use crate::reference::AtrHash;

#[derive(Clone, Copy)]
pub struct Hashed {
    pub hash: AtrHash,
    pub bytes: usize,
}

impl Hashed {
    pub fn of(terms: &[u8]) -> Self {
        Self { hash: AtrHash::of(terms), bytes: terms.len() }
    }
}

pub struct TextTerms(pub Hashed);

impl<'de> Deserialize<'de> for TextTerms {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        // Read as bytes, a string keeps its lone surrogates, so that we can name that fault.
        deserializer.deserialize_bytes(TextVisitor)
    }
}

struct TextVisitor;

impl Visitor<'_> for TextVisitor {
    type Value = TextTerms;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a string")
    }

    fn visit_bytes<E: Error>(self, text: &[u8]) -> Result<TextTerms, E> {
        match str::from_utf8(text) {
            Ok(_) => Ok(TextTerms(Hashed::of(text))),
            Err(_) => Err(E::custom(
                "it holds a lone surrogate, which has no UTF-8 bytes; give the file's bytes as termsBase64",
            )),
        }
    }
}

pub struct Base64Terms(pub Hashed);

impl<'de> Deserialize<'de> for Base64Terms {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut text = String::deserialize(deserializer)?.into_bytes();
        // The base64 command wraps its lines.
        text.retain(|byte| !byte.is_ascii_whitespace());
        match BASE64_STANDARD.decode(text) {
            Ok(terms) => Ok(Self(Hashed::of(&terms))),
            Err(error) => {
                Err(Error::custom(format!("it is not standard, padded base64 ({error})")))
            }
        }
    }
}
