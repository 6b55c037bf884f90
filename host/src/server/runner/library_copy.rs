//! Copies of libraries, for a server's isolated packs to run from.
//!
//! A process maps its library, so `cp new.so old.so` would crash the build that is serving, and on
//! Windows the file could not be rebuilt at all. A copy is named after the state of its source, so
//! later starts, and other servers, find it ready.

use std::cmp::Reverse;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use crate::system::digest;
use crate::system::stamp::Stamp;

/// In the cache. No pack can have this name, so no confined pack can write there.
const FOLDER: &str = "_libraries";
/// For each pack. Removing an older copy does not disturb a process that has it open.
const KEPT: usize = 4;

/// A copy of `library` as it is now.
pub fn of(library: &Path, pack: &str, cache_dir: &Path) -> io::Result<PathBuf> {
    let (folder, state) = (cache_dir.join(FOLDER).join(pack), state_of(library)?);
    let copy = folder.join(format!("{state:.32}{}", std::env::consts::DLL_SUFFIX));
    if copy.is_file() {
        return Ok(copy);
    }
    fs::create_dir_all(&folder)?;
    remove_old(&folder)?;
    let mut staged = tempfile::NamedTempFile::new_in(&folder)?;
    io::copy(&mut fs::File::open(library)?, staged.as_file_mut())?;
    if state_of(library)? != state {
        return Err(io::Error::other("it changed while it was copied"));
    }
    match staged.persist_noclobber(&copy) {
        // Unless another server was first.
        Err(failure) if !copy.is_file() => Err(failure.error),
        _ => Ok(copy),
    }
}

fn state_of(library: &Path) -> io::Result<String> {
    let stamp = Stamp::of(std::path::absolute(library)?);
    // `cp -p` can give new content the size, time and inode of the old.
    #[cfg(unix)]
    let stamp = {
        use std::os::unix::fs::MetadataExt;

        let file = library.metadata()?;
        (stamp, file.ctime(), file.ctime_nsec())
    };
    Ok(digest::of_bytes(format!("{stamp:?}")))
}

/// Makes room for one more copy.
fn remove_old(folder: &Path) -> io::Result<()> {
    let mut copies: Vec<_> = fs::read_dir(folder)?.flatten().collect();
    copies
        .sort_by_cached_key(|copy| Reverse(copy.metadata().and_then(|file| file.modified()).ok()));
    copies.iter().skip(KEPT - 1).for_each(|copy| drop(fs::remove_file(copy.path())));
    Ok(())
}
