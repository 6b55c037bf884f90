//! What the server receives and what it sends back.

use std::io::{self, BufRead, BufReader, Read, Write};

/// A request as it arrived.
#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    /// The path with its query.
    pub path: String,
    pub headers: Vec<(String, String)>,
    /// Empty unless the client sent `Content-Length`.
    pub body: Vec<u8>,
}

impl Request {
    /// Returns the first header of this name, in any letter case.
    pub fn header(&self, name: &str) -> Option<&str> {
        let found = self.headers.iter().find(|(key, _)| key.eq_ignore_ascii_case(name));
        found.map(|(_, value)| value.as_str())
    }

    pub(crate) fn read(stream: impl Read) -> io::Result<Self> {
        let mut stream = BufReader::new(stream);
        let mut head = Vec::new();
        while !head.ends_with(b"\r\n\r\n") {
            if stream.read_until(b'\n', &mut head)? == 0 {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
        }
        let mut headers = [httparse::EMPTY_HEADER; 64];
        let mut parsed = httparse::Request::new(&mut headers);
        parsed.parse(&head).map_err(io::Error::other)?;
        let mut request = Self {
            method: parsed.method.unwrap_or_default().into(),
            path: parsed.path.unwrap_or_default().into(),
            headers: (parsed.headers.iter())
                .map(|header| (header.name.into(), String::from_utf8_lossy(header.value).into()))
                .collect(),
            body: Vec::new(),
        };
        let length = request.header("content-length").unwrap_or("0");
        let length = length.parse().map_err(io::Error::other)?;
        stream.take(length).read_to_end(&mut request.body)?;
        Ok(request)
    }
}

/// What to do with a request.
#[derive(Clone, Debug, Default)]
pub struct Reply {
    /// `None` sends `body` alone, with no head.
    status: Option<u16>,
    headers: String,
    body: Vec<u8>,
    stalls: bool,
}

impl Reply {
    /// Answers 200 with this body.
    pub fn ok(body: impl Into<Vec<u8>>) -> Self {
        Self::status(200).body(body)
    }

    pub fn status(status: u16) -> Self {
        Self { status: Some(status), ..Self::default() }
    }

    /// Sends exactly these bytes, HTTP or not.
    pub fn raw(bytes: impl Into<Vec<u8>>) -> Self {
        Self::default().body(bytes)
    }

    /// Closes the connection without a word.
    pub fn hang_up() -> Self {
        Self::default()
    }

    /// Says nothing until the client leaves.
    pub fn stall() -> Self {
        Self::default().then_stall()
    }

    /// Keeps the connection open after the last byte, until the client leaves.
    pub fn then_stall(mut self) -> Self {
        self.stalls = true;
        self
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers += &format!("{name}: {value}\r\n");
        self
    }

    pub fn body(mut self, body: impl Into<Vec<u8>>) -> Self {
        self.body = body.into();
        self
    }

    pub(crate) fn send(self, stream: &mut (impl Read + Write)) -> io::Result<()> {
        let head = self.status.map_or_else(String::new, |status| {
            format!(
                "HTTP/1.1 {status} Scripted\r\nconnection: close\r\ncontent-length: {}\r\n{}\r\n",
                self.body.len(),
                self.headers
            )
        });
        stream.write_all(&[head.as_bytes(), &self.body].concat())?;
        stream.flush()?;
        if self.stalls {
            io::copy(stream, &mut io::sink())?;
        }
        Ok(())
    }
}
