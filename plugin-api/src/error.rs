//! Why a tool failed.

use std::fmt;

use crate::Reply;

/// What tools and `start` return.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a tool or a start failed. `?` converts any standard error, and a [`Reply`] converts into
/// an error that is sent as it is.
#[derive(Debug)]
pub struct Error(Repr);

#[derive(Debug)]
enum Repr {
    Fault(Fault),
    Reply(Reply),
}

impl Error {
    /// An error whose text should name the cause and the next step.
    pub fn new(message: impl Into<String>) -> Self {
        Self::fault(FaultKind::Failed, message)
    }

    /// An error that the caller can mend by changing the arguments.
    pub fn arguments(message: impl Into<String>) -> Self {
        Self::fault(FaultKind::Arguments, message)
    }

    pub(crate) fn fault(kind: FaultKind, message: impl Into<String>) -> Self {
        Self(Repr::Fault(Fault { kind, tool: String::new(), message: message.into() }))
    }

    pub(crate) fn shaped(self, tool: &str, shape: &dyn Fn(&Fault) -> Reply) -> Reply {
        let reply = match self.0 {
            Repr::Fault(fault) => {
                let fault = Fault { tool: tool.into(), ..fault };
                shape(&fault).bad_arguments_if(fault.kind == FaultKind::Arguments)
            }
            Repr::Reply(reply) => reply,
        };
        reply.into_error()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Repr::Fault(fault) => f.write_str(&fault.message),
            Repr::Reply(reply) => f.write_str(reply.first_text()),
        }
    }
}

impl From<Reply> for Error {
    fn from(reply: Reply) -> Self {
        Self(Repr::Reply(reply))
    }
}

impl<E: std::error::Error> From<E> for Error {
    fn from(error: E) -> Self {
        let mut message = error.to_string();
        for cause in std::iter::successors(error.source(), |cause| cause.source()) {
            let cause = cause.to_string();
            if !message.contains(&cause) {
                message = format!("{message}: {cause}");
            }
        }
        Self::new(message)
    }
}

/// An error on its way to [`Pack::error_shape`](crate::Pack::error_shape).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Fault {
    /// What went wrong.
    pub kind: FaultKind,
    /// The tool that was called.
    pub tool: String,
    /// The cause and the next step.
    pub message: String,
}

impl Fault {
    /// The default shape of an error: its message.
    pub(crate) fn plain(&self) -> Reply {
        Reply::text(&self.message)
    }
}

/// The kinds of [`Fault`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FaultKind {
    /// The arguments do not fit, or a relative path has no project to start from.
    Arguments,
    /// The tool returned an error.
    Failed,
    /// The tool panicked.
    Panicked,
}
