//! Splits a stream into lines of bounded length.

use tokio::io::{AsyncRead, AsyncReadExt};

use crate::server::mcp::request::MAX_BYTES;

const READ_SIZE: usize = 64 << 10;
/// How much of a skipped line's end is kept.
const TAIL: usize = 256;

pub enum Line<'a> {
    Whole(&'a [u8]),
    /// The start of a line over the limit, given as soon as that is known. Its middle is skipped.
    TooLong(&'a [u8]),
    /// The last bytes of that line.
    EndOfTooLong(&'a [u8]),
}

pub struct LineReader<R> {
    input: R,
    buffer: Vec<u8>,
    /// Where the next line starts.
    start: usize,
    /// No line ends between `start` and here.
    searched: usize,
    skipping: bool,
}

impl<R: AsyncRead + Unpin> LineReader<R> {
    pub fn new(input: R) -> Self {
        Self { input, buffer: Vec::new(), start: 0, searched: 0, skipping: false }
    }

    /// The next line, or `None` at the end. Dropping the future loses nothing.
    pub async fn next(&mut self) -> std::io::Result<Option<Line<'_>>> {
        loop {
            let found = memchr::memchr(b'\n', &self.buffer[self.searched..]);
            let end = found.map_or(self.buffer.len(), |offset| self.searched + offset);
            if !self.skipping && end - self.start > MAX_BYTES {
                (self.skipping, self.searched) = (true, end);
                return Ok(Some(Line::TooLong(&self.buffer[self.start..end])));
            }
            if self.skipping {
                self.start = self.start.max(end.saturating_sub(TAIL));
            }
            self.searched = end;
            if found.is_some() {
                let line = &self.buffer[self.start..end];
                (self.start, self.searched) = (end + 1, end + 1);
                let skipped = std::mem::take(&mut self.skipping);
                return Ok(Some(if skipped {
                    Line::EndOfTooLong(line)
                } else {
                    Line::Whole(line)
                }));
            }
            self.buffer.drain(..self.start);
            self.searched -= std::mem::take(&mut self.start);
            if self.buffer.len() <= READ_SIZE {
                // One long line must not set the size for good.
                self.buffer.shrink_to(4 * READ_SIZE);
            }
            self.buffer.reserve(READ_SIZE);
            if self.input.read_buf(&mut self.buffer).await? == 0 {
                // A last line without a line end still counts.
                self.start = self.buffer.len();
                return Ok((self.start > 0 && !self.skipping).then_some(Line::Whole(&self.buffer)));
            }
        }
    }
}
