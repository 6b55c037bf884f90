//! The binary cache of scans: a checksum, then the library and the stamps of what it was read from.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use rkyv::rancor::Failure;
use rkyv::util::AlignedVec;

use crate::library::Library;
use crate::stamps::Stamp;

const MAX_FILES: usize = 512;
const MAX_BYTES: u64 = 1 << 30;

#[derive(rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub struct Cached {
    pub stamps: Vec<Stamp>,
    pub library: Library,
}

impl Cached {
    /// The file for what the interpreter adds to this scan, which is kept in `file`. Its name
    /// changes with any file that the scan read.
    pub fn probes_beside(&self, file: &Path) -> PathBuf {
        let mut hasher = DefaultHasher::new();
        self.stamps.hash(&mut hasher);
        file.with_extension(format!("{:016x}.jsonl", hasher.finish()))
    }

    pub fn is_current(&self) -> bool {
        self.stamps.iter().all(Stamp::is_current)
    }
}

/// The file for whatever `key` identifies. No library's name starts with a dot, so the folder
/// cannot clash with lcp's.
pub fn path(cache_dir: &Path, slug: &str, key: impl Hash) -> PathBuf {
    let mut hasher = DefaultHasher::new();
    (env!("SOURCE_HASH"), key).hash(&mut hasher);
    cache_dir.join(".scans").join(format!("{slug:.60}-{:016x}.bin", hasher.finish()))
}

/// Reads a cache file, unless it is absent, damaged or stale.
#[expect(clippy::disallowed_methods, reason = "our own cache, of redacted text")]
pub fn read(path: &Path) -> Option<Cached> {
    let mut file = File::open(path).ok()?;
    let length =
        file.metadata().ok().map(|file| file.len()).filter(|&length| length <= MAX_BYTES)?;
    let mut bytes = AlignedVec::<16>::new();
    bytes.resize(length as usize, 0);
    io::Read::read_exact(&mut file, &mut bytes).ok()?;
    let (body, stated) = bytes.split_last_chunk()?;
    (checksum(body) == *stated).then_some(())?;
    rkyv::from_bytes::<Cached, Failure>(body).ok().filter(Cached::is_current)
}

/// Writes by renaming. It does not wait for the disk, since the checksum exposes a torn file.
pub fn write(path: &Path, cached: &Cached) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    let bytes = rkyv::to_bytes::<Failure>(cached)
        .map_err(|_| io::Error::other("the library is too large"))?;
    fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(&bytes)?;
    file.write_all(&checksum(&bytes))?;
    file.persist(path)?;
    evict(folder)
}

fn checksum(bytes: &[u8]) -> [u8; 4] {
    let mut crc = flate2::Crc::new();
    crc.update(bytes);
    crc.sum().to_le_bytes()
}

/// Removes the oldest files beyond the limits, such as those of environments long gone.
fn evict(folder: &Path) -> io::Result<()> {
    let mut files: Vec<_> = fs::read_dir(folder)?
        .flatten()
        .filter_map(|entry| Some((entry.metadata().ok()?, entry.path())))
        .collect();
    files.sort_by_key(|(file, _)| std::cmp::Reverse(file.modified().ok()));
    let mut total = 0;
    for (count, (file, path)) in files.into_iter().enumerate() {
        total += file.len();
        if count >= MAX_FILES || total > MAX_BYTES {
            fs::remove_file(path)?;
        }
    }
    Ok(())
}
