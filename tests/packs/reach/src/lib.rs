//! A test pack that tries to reach the files and sockets that its test names: from a tool, from a
//! program that it starts, and from its library's constructor.

use std::collections::BTreeMap;
use std::fs;
use std::net::{TcpStream, UdpSocket};
use std::process::{Command, Stdio};
use std::sync::OnceLock;

use packhost_plugin_api::{Call, Needs, NoConfig, Pack, Result, Skill, Tool, export_pack, json};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

/// The constructor's targets, as the JSON of [`Targets`].
#[cfg(target_os = "linux")]
const TARGETS: &str = "REACH_TARGETS";
const SKILL: &str = "---\nname: reach\ndescription: Tries a sandbox.\n---\n\nCall reach_try.\n";

static AT_LOAD: OnceLock<Outcomes> = OnceLock::new();

/// Runs inside `dlopen`, before any code of the pack API.
#[cfg(target_os = "linux")]
#[used]
#[unsafe(link_section = ".init_array")]
static CONSTRUCTOR: extern "C" fn() = {
    extern "C" fn construct() {
        let targets = std::env::var(TARGETS).ok().and_then(|json| serde_json::from_str(&json).ok());
        // `install` passes on none of the test's variables but the home folder.
        let in_home = || Targets {
            write: std::env::var("HOME").ok().map(|home| home + "/reach/was-here"),
            ..Targets::default()
        };
        // As a library that cannot load without its data would.
        let needed = std::env::var("HOME").unwrap_or_default() + "/reach/needed";
        if std::path::Path::new(&needed).exists() && std::fs::read(needed).is_err() {
            std::process::exit(1);
        }
        AT_LOAD.get_or_init(|| targets.unwrap_or_else(in_home).try_here());
    }
    construct
};

fn pack() -> Pack<()> {
    Pack::new("reach", "1.0.0", |_: NoConfig, _| Ok(()))
        .needs(Needs::nothing().read("in").write("out"))
        .skill(Skill::new("reach", SKILL))
        .tool(Tool::new("reach_try", reach).destructive())
}

export_pack!(pack);

/// Try each target, and say which were reached.
#[derive(Default, Deserialize, JsonSchema)]
struct Targets {
    /// A file to read.
    read: Option<String>,
    /// A file to write.
    write: Option<String>,
    /// A loopback port.
    tcp: Option<u16>,
    /// A loopback port.
    udp: Option<u16>,
    /// A Unix socket's path.
    unix: Option<String>,
}

/// Whether each kind of target was reached.
type Outcomes = BTreeMap<&'static str, bool>;

fn reach(_: &(), targets: Targets, _: &Call) -> Result<Value> {
    Ok(json!({
        "tool": targets.try_here(),
        "child": targets.try_in_child()?,
        "constructor": AT_LOAD.get(),
        "has_temporary_folder": fs::write(std::env::temp_dir().join("reach"), "").is_ok(),
    }))
}

impl Targets {
    fn try_here(&self) -> Outcomes {
        let send = |port| UdpSocket::bind("127.0.0.1:0")?.send_to(b"x", ("127.0.0.1", port));
        #[cfg(unix)]
        let connect = |path| std::os::unix::net::UnixStream::connect(path).is_ok();
        #[cfg(not(unix))]
        let connect = |_| false;
        let tried = [
            ("read", self.read.as_ref().map(|file| fs::read(file).is_ok())),
            ("write", self.write.as_ref().map(|file| fs::write(file, "x").is_ok())),
            ("tcp", self.tcp.map(|port| TcpStream::connect(("127.0.0.1", port)).is_ok())),
            ("udp", self.udp.map(|port| send(port).is_ok())),
            ("unix", self.unix.as_ref().map(connect)),
        ];
        tried.into_iter().filter_map(|(kind, outcome)| Some((kind, outcome?))).collect()
    }

    fn try_in_child(&self) -> Result<Outcomes> {
        let mut outcomes = Outcomes::new();
        for (kind, script, target) in [
            ("read", r#": < "$0""#, self.read.clone()),
            ("write", r#"echo x > "$0""#, self.write.clone()),
            ("tcp", r#": > "/dev/tcp/127.0.0.1/$0""#, self.tcp.map(|port| port.to_string())),
            ("udp", r#"echo x > "/dev/udp/127.0.0.1/$0""#, self.udp.map(|port| port.to_string())),
        ] {
            if let Some(target) = target {
                let mut bash = Command::new("bash");
                let status = bash.args(["-c", script, &target]).stderr(Stdio::null()).status()?;
                outcomes.insert(kind, status.success());
            }
        }
        Ok(outcomes)
    }
}
