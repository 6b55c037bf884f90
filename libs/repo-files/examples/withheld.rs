//! Measures how many lines redaction withholds from some folders.
//!
//! `cargo run --release -p repo-files --example withheld -- FOLDER…` prints each withheld line that
//! is no part of a private key, then the totals. It prints those lines as they are, so that they
//! can be judged: give it public code only.

use std::error::Error;
use std::path::Path;

use repo_files::{File, NEVER, PathError, Reader, Redacted, Root, Tree, secrets};

const MAX_FILE_BYTES: u64 = 16 << 20;

#[derive(Default)]
struct Count {
    is_secret_file: bool,
    lines: usize,
    key_lines: usize,
    /// With their numbers.
    other_lines: Vec<(usize, String)>,
}

struct Counter;

impl Reader for Counter {
    type Value = Count;

    fn read(&self, file: &mut File) -> Option<Count> {
        let path = file.path();
        let text = match file.bytes(MAX_FILE_BYTES) {
            Err(PathError::Secret) => {
                return Some(Count { is_secret_file: true, ..Count::default() });
            }
            bytes => str::from_utf8(bytes.ok()?).ok().filter(|text| !text.contains('\0'))?,
        };
        let lines: Vec<&str> = text.split_inclusive('\n').collect();
        let mut count = Count { lines: lines.len(), ..Count::default() };
        for run in Redacted::file(path, text).withheld() {
            if secrets::has_private_key(&lines[run.clone()].concat()) {
                count.key_lines += run.len();
            } else {
                count.other_lines.extend(run.clone().map(|at| (at + 1, lines[at].trim().into())));
            }
        }
        Some(count)
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let (mut lines, mut key_lines, mut other_lines, mut secret_files) = (0, 0, 0, 0);
    for folder in std::env::args().skip(1) {
        let root = Root::open(Path::new(&folder))?;
        let mut tree = Tree::new(root.path(), Counter).unwatched();
        tree.refresh(NEVER)?;
        for (path, count) in tree.iter() {
            if count.is_secret_file {
                println!("{folder}/{path}: not opened");
            }
            for (number, line) in &count.other_lines {
                println!("{folder}/{path}:{number}: {line:.160}");
            }
            lines += count.lines;
            key_lines += count.key_lines;
            other_lines += count.other_lines.len();
            secret_files += usize::from(count.is_secret_file);
        }
    }
    let rate = other_lines as f64 * 10_000.0 / lines as f64;
    println!(
        "{lines} lines; withheld: {key_lines} of private keys and {other_lines} others \
         ({rate:.3} in 10,000); {secret_files} files not opened"
    );
    Ok(())
}
