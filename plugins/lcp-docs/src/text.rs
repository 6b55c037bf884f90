//! Reads the text files of an environment.

use std::io;
use std::path::Path;

use encoding_rs::{Encoding, UTF_8};

/// A syntax tree takes up to 70 times the memory of its source.
pub const MAX_FILE_BYTES: u64 = 8 << 20;

/// Reads an ordinary file as UTF-8, or as its byte order mark or Python's `coding` line says.
#[expect(clippy::disallowed_methods, reason = "it is parsed, and what is shown is redacted")]
pub fn read_text(path: &Path) -> io::Result<String> {
    let file = path.metadata()?;
    if !file.is_file() {
        return Err(io::Error::other("not a file"));
    } else if file.len() > MAX_FILE_BYTES {
        return Err(io::Error::other(format!("larger than {} MiB", MAX_FILE_BYTES >> 20)));
    }
    Ok(decode(&std::fs::read(path)?))
}

pub fn decode(bytes: &[u8]) -> String {
    declared_encoding(bytes).unwrap_or(UTF_8).decode(bytes).0.into_owned()
}

/// Follows PEP 263: a comment on one of the first two lines.
fn declared_encoding(bytes: &[u8]) -> Option<&'static Encoding> {
    let lines = bytes.split(|&byte| byte == b'\n').take(2);
    lines.filter(|line| line.trim_ascii_start().starts_with(b"#")).find_map(|line| {
        let line = String::from_utf8_lossy(line);
        let rest = line.split_once("coding")?.1.strip_prefix([':', '='])?.trim_start();
        let name = rest.split(|c: char| !c.is_ascii_alphanumeric() && !"-_".contains(c)).next()?;
        // Python takes `-` and `_` for the same, and for optional.
        let spellings = [name.into(), name.replace('_', "-"), name.replace(['-', '_'], "")];
        let windows = name.replace("cp932", "ms932").replace("cp9", "windows-9");
        let mut labels = spellings.into_iter().chain([windows]);
        labels.find_map(|label| Encoding::for_label(label.as_bytes()))
    })
}
