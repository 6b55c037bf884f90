//! Unmaps the code of packs that have started and may never be called.
//!
//! Linux maps a library in runs of up to 2 MiB around each page that is touched, so the little
//! that runs at start makes half of it resident. The pages stay in the page cache, where they can
//! be reclaimed first, and come back with a minor fault.

#![allow(unsafe_code)]

use std::ffi::{CStr, c_int, c_void};
use std::path::Path;

/// Releases the read-only segments of a loaded library.
pub fn release(library: &Path) {
    let Ok(library) = std::path::absolute(library) else { return };
    let mut name = library.as_os_str().as_encoded_bytes();
    // SAFETY: `visit` reads its last argument as the `&[u8]` that it is, only during this call.
    unsafe { libc::dl_iterate_phdr(Some(visit), (&raw mut name).cast()) };
}

unsafe extern "C" fn visit(info: *mut libc::dl_phdr_info, _: usize, name: *mut c_void) -> c_int {
    // SAFETY: the loader passes a valid description of a loaded object, which is never unloaded.
    // A read-only segment holds only what its file does, so discarding its pages loses nothing.
    unsafe {
        let info = &*info;
        if CStr::from_ptr(info.dlpi_name).to_bytes() != *name.cast::<&[u8]>() {
            return 0;
        }
        let page = libc::sysconf(libc::_SC_PAGESIZE) as usize;
        for segment in std::slice::from_raw_parts(info.dlpi_phdr, info.dlpi_phnum.into()) {
            // Whole pages only: a partial one may be shared with a writable segment.
            let start = (info.dlpi_addr + segment.p_vaddr) as usize;
            let end = (start + segment.p_memsz as usize) / page * page;
            let start = start.next_multiple_of(page);
            if segment.p_type == libc::PT_LOAD && segment.p_flags & libc::PF_W == 0 && start < end {
                libc::madvise(start as *mut c_void, end - start, libc::MADV_DONTNEED);
            }
        }
    }
    1
}
