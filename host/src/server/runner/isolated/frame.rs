//! The messages between the host and a pack's process. Both are the same version of packhost, so
//! this is no public format. Bodies are length-prefixed, which spares escaping JSON a second time.

use std::io;

use packhost_plugin_api::host::Answer;
use tokio::io::{AsyncBufRead, AsyncReadExt};

/// Guards against a length that a pack's stray write made up.
const MAX_PART: usize = 1 << 30;
const HEADER: usize = 25;

/// The first line that a child writes. An upgrade may replace the executable while a host runs, and
/// the host would then start a child that frames its messages otherwise.
pub const GREETING: &str = concat!("packhost ", env!("CARGO_PKG_VERSION"), ", frames 2\n");

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// Expects an `Ok` or an `Err` with its id.
    Request,
    /// Expects nothing.
    Notice,
    Ok,
    Err,
    /// The host has given up on the request with this id.
    Cancel,
    /// The pack keeps the call with this id beyond its answer, and may still ask things in its name.
    Keep,
    /// The pack has dropped a call that it kept.
    Release,
}

const KINDS: [Kind; 7] =
    [Kind::Request, Kind::Notice, Kind::Ok, Kind::Err, Kind::Cancel, Kind::Keep, Kind::Release];

#[derive(Clone, Debug, PartialEq)]
pub struct Frame {
    pub kind: Kind,
    pub id: u64,
    /// From the child: the id of the host's request that this belongs to.
    pub call: u64,
    pub method: String,
    pub body: String,
}

impl Frame {
    pub fn new(kind: Kind, id: u64) -> Self {
        Self { kind, id, call: 0, method: String::new(), body: String::new() }
    }

    pub fn answering(id: u64, answer: Answer) -> Self {
        match answer {
            Ok(body) => Self { body, ..Self::new(Kind::Ok, id) },
            Err(body) => Self { body, ..Self::new(Kind::Err, id) },
        }
    }

    pub fn into_answer(self) -> Answer {
        if self.kind == Kind::Ok { Ok(self.body) } else { Err(self.body) }
    }

    pub fn encode(&self) -> Vec<u8> {
        let length = |part: &str| u32::try_from(part.len()).unwrap_or(u32::MAX).to_le_bytes();
        [
            &[self.kind as u8][..],
            &self.id.to_le_bytes(),
            &self.call.to_le_bytes(),
            &length(&self.method),
            &length(&self.body),
            self.method.as_bytes(),
            self.body.as_bytes(),
        ]
        .concat()
    }

    pub async fn read(input: &mut (impl AsyncBufRead + Unpin)) -> io::Result<Self> {
        let mut header = [0; HEADER];
        input.read_exact(&mut header).await?;
        let mut header = &header[..];
        let kind = KINDS.get(usize::from(header.read_u8().await?));
        let kind = *kind.ok_or(io::ErrorKind::InvalidData)?;
        let (id, call) = (header.read_u64_le().await?, header.read_u64_le().await?);
        let method = read_text(input, header.read_u32_le().await? as usize).await?;
        let body = read_text(input, header.read_u32_le().await? as usize).await?;
        Ok(Self { kind, id, call, method, body })
    }
}

async fn read_text(input: &mut (impl AsyncBufRead + Unpin), length: usize) -> io::Result<String> {
    if length > MAX_PART {
        return Err(io::ErrorKind::InvalidData.into());
    }
    let mut bytes = vec![0; length];
    input.read_exact(&mut bytes).await?;
    String::from_utf8(bytes).map_err(|_| io::ErrorKind::InvalidData.into())
}
