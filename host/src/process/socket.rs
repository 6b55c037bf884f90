//! Writes to a socket, and watches it only while it is full.
//!
//! Tokio watches a socket for good, so the kernel would wake this process each time the client
//! reads a reply, and the client's read would pay for that.

use std::io::{self, ErrorKind, Write};
use std::os::unix::net::UnixStream;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use tokio::io::AsyncWrite;

pub struct SocketWriter {
    socket: UnixStream,
    watch: Option<tokio::net::UnixStream>,
}

impl SocketWriter {
    /// `socket` must be non-blocking.
    pub fn new(socket: UnixStream) -> Self {
        Self { socket, watch: None }
    }
}

impl AsyncWrite for SocketWriter {
    fn poll_write(
        mut self: Pin<&mut Self>,
        context: &mut Context,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        loop {
            if let Some(watch) = &self.watch {
                ready!(watch.poll_write_ready(context))?;
                self.watch = None;
            }
            match self.socket.write(bytes) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => {
                    self.watch = Some(tokio::net::UnixStream::from_std(self.socket.try_clone()?)?);
                }
                written => return Poll::Ready(written),
            }
        }
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}
