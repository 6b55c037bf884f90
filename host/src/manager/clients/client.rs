//! What differs from one client to the next.

use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::ValueEnum;
use etcetera::BaseStrategy;
use packhost_plugin_api::Env;
use serde_json::Value;

use crate::system::paths;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Client {
    Cursor,
    ClaudeCode,
    ClaudeDesktop,
    Vscode,
    Codex,
    Gemini,
    Opencode,
    Antigravity,
}

/// As it is typed.
impl fmt::Display for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.to_possible_value().expect("none is skipped").get_name())
    }
}

impl Client {
    pub fn all() -> impl Iterator<Item = Self> {
        Self::value_variants().iter().copied()
    }

    /// Its file within the project at `root`, if it has one.
    pub fn project_file(self, root: &Path) -> Option<&'static str> {
        Some(match self {
            Self::Cursor => ".cursor/mcp.json",
            Self::ClaudeCode => ".mcp.json",
            Self::ClaudeDesktop => return None,
            Self::Vscode => ".vscode/mcp.json",
            Self::Codex => ".codex/config.toml",
            Self::Gemini => ".gemini/settings.json",
            Self::Opencode => opencode_file(root),
            Self::Antigravity => ".agents/mcp_config.json",
        })
    }

    pub fn user_file(self, env: &Env) -> Result<PathBuf> {
        let home = self.home(env)?;
        let native =
            etcetera::base_strategy::choose_native_strategy().context("no home directory")?;
        // Electron's `appData`: Application Support on macOS, the config folder elsewhere.
        let apps = if cfg!(target_os = "macos") { native.data_dir() } else { native.config_dir() };
        let moved = |variable| env.get(variable).map(PathBuf::from);
        Ok(match self {
            Self::Cursor => home.join(".cursor/mcp.json"),
            Self::ClaudeCode => moved("CLAUDE_CONFIG_DIR").unwrap_or(home).join(".claude.json"),
            Self::ClaudeDesktop => {
                let folder = packaged_claude(env).unwrap_or(apps.join("Claude"));
                folder.join("claude_desktop_config.json")
            }
            Self::Vscode => apps.join("Code/User/mcp.json"),
            Self::Codex => moved("CODEX_HOME").unwrap_or(home.join(".codex")).join("config.toml"),
            Self::Gemini => home.join(".gemini/settings.json"),
            Self::Opencode => {
                let folder =
                    moved("XDG_CONFIG_HOME").unwrap_or(home.join(".config")).join("opencode");
                folder.join(opencode_file(&folder))
            }
            Self::Antigravity => home.join(".gemini/config/mcp_config.json"),
        })
    }

    /// Where it reads skills, in the project at `root` or else for the user. Most share one folder.
    pub fn skills_dir(self, root: Option<&Path>, env: &Env) -> Result<Option<PathBuf>> {
        let base = root.map_or_else(|| self.home(env), |root| Ok(root.into()))?;
        Ok(Some(match (self, root, env.get("CLAUDE_CONFIG_DIR")) {
            (Self::ClaudeDesktop, ..) => return Ok(None),
            (Self::ClaudeCode, None, Some(moved)) => Path::new(moved).join("skills"),
            (Self::ClaudeCode, ..) => base.join(".claude/skills"),
            (Self::Antigravity, None, _) => base.join(".gemini/config/skills"),
            _ => base.join(".agents/skills"),
        }))
    }

    fn home(self, env: &Env) -> Result<PathBuf> {
        let moved = env.get("GEMINI_CLI_HOME").filter(|_| self == Self::Gemini);
        moved.map_or_else(paths::home, |home| Ok(home.into()))
    }

    /// The keys that lead to its servers in `document`.
    pub(super) fn servers_path(self, document: &Value) -> &'static [&'static str] {
        let nested = &document["mcp"]["servers"];
        match self {
            Self::Vscode => &["servers"],
            Self::Codex => &["mcp_servers"],
            // Version 2's layout, unless that is a server of version 1 that is called `servers`.
            Self::Opencode if nested.is_object() && !nested["type"].is_string() => {
                &["mcp", "servers"]
            }
            Self::Opencode => &["mcp"],
            _ => &["mcpServers"],
        }
    }

    pub(super) fn env_key(self) -> &'static str {
        if self == Self::Opencode { "environment" } else { "env" }
    }

    /// What it replaces by the open project's folder. The other clients start servers in or below
    /// that folder, or have none. So does VS Code, where outside a project's own file the
    /// placeholder stops the server in a window with no folder or with several.
    pub fn project_placeholder(self, is_project_file: bool) -> Option<&'static str> {
        (self == Self::Cursor || self == Self::Vscode && is_project_file)
            .then_some("${workspaceFolder}")
    }

    /// Whether its servers get its whole environment, but perhaps for names that look like secrets.
    pub fn passes_environment(self) -> bool {
        matches!(self, Self::ClaudeCode | Self::Vscode | Self::Gemini | Self::Opencode)
    }

    pub fn can_forward(self) -> bool {
        self == Self::Codex || self.reference("").is_some()
    }

    /// Whether it complains of an entry that sets this variable.
    pub fn refuses(self, variable: &str) -> bool {
        self == Self::Gemini && variable == "PYTHONPATH"
    }

    /// What it replaces by the value of a variable.
    pub fn reference(self, variable: &str) -> Option<String> {
        match self {
            Self::Cursor | Self::Vscode => Some(format!("${{env:{variable}}}")),
            // Without a default, an unset variable makes it refuse the whole file.
            Self::ClaudeCode => Some(format!("${{{variable}:-}}")),
            Self::Gemini => Some(format!("${{{variable}}}")),
            // It needs none, and pastes a value into the file's text, where a quote breaks the JSON.
            Self::Opencode => None,
            Self::ClaudeDesktop | Self::Codex | Self::Antigravity => None,
        }
    }

    /// What the user must do in it before a project's entry loads.
    pub fn trust_step(self) -> &'static str {
        match self {
            Self::ClaudeCode => {
                "Claude Code shows it as pending until you trust this directory and approve it."
            }
            Self::Codex => "Codex reads this file only once you trust this directory.",
            Self::Gemini => "Gemini CLI shows it as disabled until you trust this directory.",
            _ => "The client may ask you to trust this directory or to switch the server on.",
        }
    }
}

fn opencode_file(folder: &Path) -> &'static str {
    if folder.join("opencode.jsonc").exists() { "opencode.jsonc" } else { "opencode.json" }
}

/// Claude Desktop's packaged build for Windows reads a private copy of `%APPDATA%`, once that exists.
fn packaged_claude(env: &Env) -> Option<PathBuf> {
    let packages = Path::new(env.get("LOCALAPPDATA").filter(|_| cfg!(windows))?).join("Packages");
    let packages = packages.read_dir().ok()?.flatten();
    let own =
        packages.filter(|package| package.file_name().to_string_lossy().starts_with("Claude_"));
    own.map(|package| package.path().join("LocalCache/Roaming/Claude"))
        .find(|folder| folder.is_dir())
}
