//! The files that users write, contracts and flows: reading them, and listing what is wrong.

use std::{fs, path::Path};

use packhost_plugin_api::text::{abridge, is_slip};
use serde::Serialize;
use serde_json::{Value, json};

use crate::error::{Code, Error, Result};
use crate::json::child;
use crate::words::counted;

const MAX_BYTES: u64 = 4 << 20;
/// An answer holds each listed problem twice.
const MAX_LISTED_BYTES: usize = 11_000;

/// Reads a UTF-8 file, without its byte order mark and with `\n` as the line end.
#[expect(clippy::disallowed_methods, reason = "a flow in a folder that the user allowed")]
pub fn read(path: &Path) -> Result<String> {
    let failed = |cause| Error::io("read", path, &cause);
    let metadata = fs::metadata(path).map_err(failed)?;
    if !metadata.is_file() || metadata.len() > MAX_BYTES {
        let message =
            format!("{} is not a plain file of at most 4 MiB. Name one that is.", path.display());
        return Err(Error::new(Code::IoError, message));
    }
    let text = fs::read_to_string(path).map_err(failed)?;
    Ok(tidied(&text))
}

/// Like [`read`], for a folder that may have come with a clone, whose links may lead anywhere.
#[expect(clippy::disallowed_methods, reason = "a contract in a folder that the user named")]
pub fn read_under(folder: &Path, path: &str) -> Result<String> {
    let raw = repo_files::Root::open(folder)?
        .raw(path, MAX_BYTES)
        .map_err(|error| Error::of_path(&folder.join(path).display().to_string(), &error))?;
    let text = str::from_utf8(raw.expose()).map_err(|cause| {
        let cause = std::io::Error::new(std::io::ErrorKind::InvalidData, cause);
        Error::io("read", &folder.join(path), &cause)
    })?;
    Ok(tidied(text))
}

fn tidied(text: &str) -> String {
    text.trim_start_matches('\u{feff}').replace("\r\n", "\n")
}

/// One thing that is wrong with a document.
#[derive(Debug, Clone, Serialize)]
pub struct Problem {
    /// The file, where it is not the one that was asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    pub pointer: String,
    pub message: String,
}

/// Collects problems, so that one answer can report them all.
#[derive(Debug, Default)]
pub struct Problems(pub Vec<Problem>);

impl Problems {
    pub fn add(&mut self, pointer: impl AsRef<str>, message: impl AsRef<str>) {
        let (pointer, message) = (abridge(pointer.as_ref(), 300), abridge(message.as_ref(), 700));
        self.0.push(Problem { file: None, pointer, message });
    }

    /// Notes each key that is a slip for an absent one of `known`. Documents may hold keys that
    /// mean nothing here, so such a slip would otherwise drop a step or a check without a word.
    pub fn check_spelling(&mut self, object: &Value, at: &str, known: &[&str]) {
        let keys = object.as_object().into_iter().flat_map(|object| object.keys());
        for key in keys.filter(|key| key.len() < 40 && !known.contains(&key.as_str())) {
            let is_meant = |name: &&&str| object.get(name).is_none() && is_slip(key, name);
            if let Some(meant) = known.iter().find(is_meant) {
                self.add(child(at, key), format!("is not a field (did you mean {meant}?)"));
            }
        }
    }

    /// Parses a document, which must be a JSON object.
    pub fn parse_object(&mut self, text: &str) -> Option<Value> {
        match serde_json::from_str::<Value>(text) {
            Ok(document) if document.is_object() => return Some(document),
            Ok(_) => self.add("", "must be a JSON object"),
            Err(cause) => self.add("", format!("is not JSON: {cause}")),
        }
        None
    }

    /// Fails if there is any problem. They are in the message too, as some clients show no more.
    pub fn into_result(mut self, code: Code, subject: &Path) -> Result<()> {
        let count = self.0.len();
        if count == 0 {
            return Ok(());
        }
        let mut bytes = 0;
        let fitting = self.0.iter().take_while(|problem| {
            bytes += json!(problem).to_string().len();
            bytes <= MAX_LISTED_BYTES
        });
        self.0.truncate(fitting.count().max(1));
        let mut message = format!("{} has {}:", subject.display(), counted(count, "problem"));
        for Problem { file, pointer, message: text } in &self.0 {
            let file = file.as_ref().map(|file| format!("{file}#")).unwrap_or_default();
            let place = if file.is_empty() && pointer.is_empty() { "the file" } else { pointer };
            message += &format!(" [{file}{place}] {}.", text.trim_end_matches('.'));
        }
        message += if count > self.0.len() {
            " Fix these to see the rest."
        } else {
            " Fix that and call again."
        };
        Err(Error { code, message, details: Some(json!({"problems": self.0}).into()) })
    }
}
