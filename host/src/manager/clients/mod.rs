//! The MCP clients that `packhost connect` knows: where their files are, and what an entry says.

mod json;
mod toml;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use etcetera::BaseStrategy;
use packhost_plugin_api::Env;

use crate::system::paths;
use crate::system::text_file::TextFile;

/// Short, because Cursor limits the length of the server's and a tool's name together.
pub const SERVER_KEY: &str = "packhost";

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Client {
    Cursor,
    ClaudeCode,
    ClaudeDesktop,
    Vscode,
    Codex,
    Gemini,
}

/// How a client is to start packhost.
pub struct Entry {
    pub command: String,
    pub args: Vec<String>,
    /// Variables to write with their values. Never secrets.
    pub literal: Vec<(String, String)>,
    /// Variables that the client is to pass on from its own environment.
    pub forwarded: Vec<String>,
}

/// Another server's entry.
pub struct OtherServer {
    pub key: String,
    /// Its command and arguments.
    pub words: Vec<String>,
}

/// A client's file after an edit.
pub struct Edited {
    pub text: String,
    pub other_servers: Vec<OtherServer>,
}

impl Client {
    /// Its file within a project, if it has one.
    pub fn project_file(self) -> Option<&'static str> {
        match self {
            Self::Cursor => Some(".cursor/mcp.json"),
            Self::ClaudeCode => Some(".mcp.json"),
            Self::ClaudeDesktop => None,
            Self::Vscode => Some(".vscode/mcp.json"),
            Self::Codex => Some(".codex/config.toml"),
            Self::Gemini => Some(".gemini/settings.json"),
        }
    }

    pub fn user_file(self, env: &Env) -> Result<PathBuf> {
        let home = paths::home()?;
        let native = etcetera::base_strategy::choose_native_strategy().context("no home folder")?;
        // Electron's `appData`: Application Support on macOS, the config folder elsewhere.
        let apps = if cfg!(target_os = "macos") { native.data_dir() } else { native.config_dir() };
        let moved = |variable| env.get(variable).map(PathBuf::from);
        Ok(match self {
            Self::Cursor => home.join(".cursor/mcp.json"),
            Self::ClaudeCode => moved("CLAUDE_CONFIG_DIR").unwrap_or(home).join(".claude.json"),
            Self::ClaudeDesktop => apps.join("Claude/claude_desktop_config.json"),
            Self::Vscode => apps.join("Code/User/mcp.json"),
            Self::Codex => moved("CODEX_HOME").unwrap_or(home.join(".codex")).join("config.toml"),
            Self::Gemini => home.join(".gemini/settings.json"),
        })
    }

    /// What stands for the open project in a user-wide entry. The other clients either start
    /// servers in it or have none.
    pub fn project_placeholder(self) -> Option<&'static str> {
        matches!(self, Self::Cursor | Self::Vscode).then_some("${workspaceFolder}")
    }

    pub fn can_forward(self) -> bool {
        self == Self::Codex || self.reference("").is_some()
    }

    /// What the client replaces by the value of a variable.
    fn reference(self, variable: &str) -> Option<String> {
        match self {
            Self::Cursor | Self::Vscode => Some(format!("${{env:{variable}}}")),
            // Without a default, an unset variable makes it refuse the whole file.
            Self::ClaudeCode => Some(format!("${{{variable}:-}}")),
            Self::Gemini => Some(format!("${{{variable}}}")),
            Self::ClaudeDesktop | Self::Codex => None,
        }
    }

    /// Merges `entry` into the file's text, or with `None` takes ours out. What the user added to
    /// our entry stays.
    pub fn edit(self, file: &TextFile, entry: Option<&Entry>) -> Result<Edited> {
        match self {
            Self::Codex => toml::edit(file, entry),
            _ => json::edit(self, file, entry),
        }
    }
}

impl OtherServer {
    /// Whether it runs `command`, by any path, launcher or pinned version.
    pub fn runs(&self, command: &str) -> bool {
        let is = |word: &str, wanted: &str| {
            let unpinned =
                word.rfind(['@', '=']).filter(|at| *at > 0).map_or(word, |at| &word[..at]);
            let unpinned = unpinned.trim_end_matches('=').trim_end_matches(".exe");
            Path::new(unpinned).ends_with(wanted)
        };
        let words = || self.words.iter().flat_map(|word| word.split_whitespace());
        command.split(' ').all(|wanted| words().any(|word| is(word, wanted)))
    }
}
