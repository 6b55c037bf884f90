//! Takes standard input and output for the host alone.

#![allow(unsafe_code)]

use std::fs::File;
use std::io;

use tokio::io::{AsyncRead, AsyncWrite};

pub type Reader = Box<dyn AsyncRead + Send + Unpin>;
pub type Writer = Box<dyn AsyncWrite + Send + Unpin>;

/// The process's original streams.
pub struct Stdio {
    pub input: File,
    pub output: File,
    /// Their status flags, which the parent shares and must get back as they were.
    #[cfg(unix)]
    flags: [libc::c_int; 2],
}

#[cfg(unix)]
impl Drop for Stdio {
    fn drop(&mut self) {
        use std::os::fd::AsRawFd;

        for (stream, flags) in [&self.input, &self.output].into_iter().zip(self.flags) {
            // SAFETY: the descriptor is open.
            unsafe { libc::fcntl(stream.as_raw_fd(), libc::F_SETFL, flags) };
        }
    }
}

#[cfg(unix)]
impl Stdio {
    /// From here on, whatever a pack or its children print goes to stderr, and what they read is
    /// empty. Call it before loading any pack.
    pub fn claim() -> io::Result<Self> {
        use std::os::fd::{AsFd, AsRawFd};

        // These copies are closed on exec.
        let input = io::stdin().as_fd().try_clone_to_owned()?.into();
        let output = io::stdout().as_fd().try_clone_to_owned()?.into();
        // SAFETY: it only reads the flags of open descriptors.
        let flags = [0, 1].map(|stream| unsafe { libc::fcntl(stream, libc::F_GETFL) });
        let null = File::open("/dev/null")?;
        // SAFETY: all four descriptors are open, and 0 and 1 stay open.
        if unsafe { libc::dup2(null.as_raw_fd(), 0) < 0 || libc::dup2(2, 1) < 0 } {
            return Err(io::Error::last_os_error());
        }
        Ok(Self { input, output, flags })
    }

    /// Pipes and sockets (which Node clients hand over) are polled directly; anything else goes
    /// through a worker thread, which is slower.
    pub fn to_async(&self) -> io::Result<(Reader, Writer)> {
        use std::os::fd::OwnedFd;
        use std::os::unix::fs::FileTypeExt;
        use std::os::unix::net::UnixStream;

        use tokio::net::unix::pipe;

        let (input, output) = (self.input.try_clone()?, self.output.try_clone()?);
        let socket = |file: File| {
            let socket = UnixStream::from(OwnedFd::from(file));
            socket.set_nonblocking(true)?;
            tokio::net::UnixStream::from_std(socket)
        };
        let reader: Reader = match input.metadata()?.file_type() {
            kind if kind.is_fifo() => Box::new(pipe::Receiver::from_file(input)?),
            kind if kind.is_socket() => Box::new(socket(input)?),
            _ => Box::new(tokio::fs::File::from_std(input)),
        };
        let writer: Writer = match output.metadata()?.file_type() {
            kind if kind.is_fifo() => Box::new(pipe::Sender::from_file(output)?),
            kind if kind.is_socket() => Box::new(socket(output)?),
            _ => Box::new(tokio::fs::File::from_std(output)),
        };
        Ok((reader, writer))
    }
}

#[cfg(windows)]
impl Stdio {
    /// From here on, whatever a pack or its children print goes to stderr, and what they read is
    /// empty. Call it before loading any pack.
    pub fn claim() -> io::Result<Self> {
        use std::os::windows::io::{AsHandle, AsRawHandle, IntoRawHandle};

        use windows_sys::Win32::System::Console::{
            STD_INPUT_HANDLE, STD_OUTPUT_HANDLE, SetStdHandle,
        };

        let input = io::stdin().as_handle().try_clone_to_owned()?.into();
        let output = io::stdout().as_handle().try_clone_to_owned()?.into();
        let null = File::open("NUL")?.into_raw_handle();
        unsafe extern "C" {
            fn _dup2(from: i32, to: i32) -> i32;
        }
        // SAFETY: both handles stay open for the life of the process.
        let failed = unsafe {
            // The C runtime has a descriptor of its own, which a dependency's `printf` writes to.
            _dup2(2, 1);
            SetStdHandle(STD_INPUT_HANDLE, null) == 0
                || SetStdHandle(STD_OUTPUT_HANDLE, io::stderr().as_raw_handle()) == 0
        };
        if failed { Err(io::Error::last_os_error()) } else { Ok(Self { input, output }) }
    }

    pub fn to_async(&self) -> io::Result<(Reader, Writer)> {
        use tokio::fs::File;

        Ok((
            Box::new(File::from_std(self.input.try_clone()?)),
            Box::new(File::from_std(self.output.try_clone()?)),
        ))
    }
}
