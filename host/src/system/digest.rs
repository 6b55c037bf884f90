//! SHA-256, in lower-case hex.

use std::path::Path;

use sha2::{Digest, Sha256};

pub fn of_bytes(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(bytes))
}

pub fn of_file(file: &Path) -> std::io::Result<String> {
    std::fs::read(file).map(of_bytes)
}
