//! A server's process, and the programs that it starts.

use std::io;
use std::time::Duration;

use process_tree::ProcessTree;
use tokio::process::{Child, ChildStdin, ChildStdout};
use tokio::time::timeout;

use crate::server::runner::spawn::Launch;

/// How long a server may take to exit once its input has ended, before it is signalled.
const AFTER_END_OF_INPUT: Duration = Duration::from_millis(500);
/// How long it may then take, before it is killed.
const AFTER_SIGNAL: Duration = Duration::from_secs(5);

/// Dropping it kills the whole process tree. `npx` and `uvx` run the server as a grandchild.
pub struct Process {
    child: Child,
    tree: ProcessTree,
}

impl Process {
    pub fn start(launch: &Launch) -> Result<(Self, (ChildStdout, ChildStdin)), String> {
        let (mut child, tree) = launch.spawn().map_err(|error| {
            let program = launch.program.display();
            match &launch.folder {
                Some(folder) if !folder.is_dir() => {
                    format!("there is no directory {}; correct `cwd`", folder.display())
                }
                _ if error.kind() == io::ErrorKind::NotFound => format!(
                    "cannot find `{program}`; install it, or give its whole path in `command`"
                ),
                _ => format!("cannot run `{program}`: {error}"),
            }
        })?;
        let pipes = child.stdout.take().zip(child.stdin.take()).ok_or("it has no pipes")?;
        Ok((Self { child, tree }, pipes))
    }

    /// Waits for it to exit, and says how it did.
    pub async fn exited(&mut self) -> String {
        self.child.wait().await.map_or_else(|error| error.to_string(), |status| status.to_string())
    }

    /// Ends a server whose input is being closed, in the steps that MCP prescribes.
    pub async fn end(mut self) -> String {
        if let Ok(status) = timeout(AFTER_END_OF_INPUT, self.exited()).await {
            return status;
        }
        let grace = if self.tree.terminate() { AFTER_SIGNAL } else { AFTER_END_OF_INPUT };
        timeout(grace, self.exited()).await.unwrap_or_else(|_| "killed".into())
    }
}
