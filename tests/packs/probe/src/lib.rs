//! A test pack that shows what the host does, and commits every fault on request.

use std::hint::black_box;
use std::io::Read;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use packhost_plugin_api::{
    Call, Check, ConfigPath, Error, Gate, Pack, Reply, Result, Setup, Tool, export_pack, json,
    tracing,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Deserialize, JsonSchema)]
struct Config {
    /// Any text.
    label: Option<String>,
    /// Has the name of a flag of `serve`.
    name: Option<String>,
    #[serde(default)]
    loud: bool,
    #[serde(default)]
    data_files: Vec<ConfigPath>,
    /// A fault to commit while starting.
    fault_at_start: Option<Fault>,
}

struct State {
    config: Config,
    setup: Setup,
    calls: AtomicU32,
}

fn pack() -> Pack<State> {
    let gate = Gate::all([Gate::set("PROBE_TOKEN"), Gate::equals("PROBE_ALLOW", "1")]);
    Pack::new("probe", "1.2.3", start)
        .instructions("Probes the host. ".repeat(80))
        .extension("com.example/probe", json!({"level": 1}))
        .replaces("probe-mcp")
        .reads_env("PROBE_DECLARED")
        .checks(|state| match state.config.loud {
            true => vec![Check::fault("It is loud", "Set loud = false")],
            false => vec![Check::pass("It is quiet")],
        })
        .on_shutdown(|_| tracing::info!("shut down"))
        .tool(Tool::new("probe.echo", echo).read_only().quick_if(|args| args.count.is_none()))
        .tool(Tool::new("probe_setup", setup).read_only())
        .tool(Tool::new("probe_wait", wait).read_only())
        .tool(Tool::new("probe_relay", relay).read_only())
        .tool(Tool::new("probe_fault", fault).destructive())
        .tool(Tool::new("probe_gated", |_, _: Inspect, _| Ok("open")).read_only().gate(gate))
}

export_pack!(pack);

fn start(config: Config, setup: &Setup) -> Result<State> {
    config.fault_at_start.map(commit).transpose()?;
    Ok(State { config, setup: setup.clone(), calls: AtomicU32::new(0) })
}

/// Give the arguments back.
#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Echo {
    /// Any text.
    some_text: Option<String>,
    count: Option<u32>,
    /// Each also becomes a block of its own.
    tags: Option<Vec<String>>,
    document: Option<Value>,
    /// Mark the reply as a failing verdict.
    #[serde(default)]
    failing: bool,
}

fn echo(_: &State, args: Echo, _: &Call) -> Result<Reply> {
    let reply = Reply::structured(&args).failing_if(args.failing);
    Ok(args.tags.iter().flatten().fold(reply, Reply::and_text))
}

/// Show what the pack was started with.
#[derive(Deserialize, JsonSchema)]
struct Inspect {
    /// A path to resolve.
    path: Option<PathBuf>,
}

fn setup(State { config, setup, calls }: &State, args: Inspect, call: &Call) -> Result<Value> {
    Ok(json!({
        "label": config.label,
        "name": config.name,
        "loud": config.loud,
        "data_files": config.data_files.iter().map(|file| &file.0).collect::<Vec<_>>(),
        "setup": setup,
        "process_env": std::env::vars().map(|(name, _)| name).collect::<Vec<_>>(),
        "pid": std::process::id(),
        "path": args.path.map(|path| call.resolve(path)).transpose()?,
        "other_tools": call.other_tools(),
        "calls": calls.fetch_add(1, Ordering::Relaxed) + 1,
    }))
}

/// Report progress until a file exists or the call is cancelled.
#[derive(Deserialize, JsonSchema)]
struct Wait {
    until: PathBuf,
}

fn wait(_: &State, args: Wait, call: &Call) -> Result<&'static str> {
    for step in 1.. {
        call.progress(step, None, "waiting");
        if call.is_cancelled() {
            tracing::info!("saw cancellation");
            return Err(Error::new("cancelled"));
        }
        if args.until.exists() {
            break;
        }
        std::thread::sleep(Duration::from_millis(5));
    }
    Ok("done")
}

/// Call a tool of another pack.
#[derive(Deserialize, JsonSchema)]
struct Relay {
    tool: String,
    arguments: Value,
}

fn relay(_: &State, args: Relay, call: &Call) -> Result<Reply> {
    call.call_tool(&args.tool, &args.arguments)
}

/// Misbehave.
#[derive(Deserialize, JsonSchema)]
struct Misbehave {
    kind: Fault,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Fault {
    Error,
    Panic,
    Segfault,
    Abort,
    StackOverflow,
    Exit,
    EndlessLoop,
    UseStdio,
    LeaveChild,
}

fn fault(_: &State, args: Misbehave, _: &Call) -> Result<Value> {
    commit(args.kind)
}

fn commit(fault: Fault) -> Result<Value> {
    fn recurse(depth: u64) -> u64 {
        if black_box(true) { black_box([recurse(depth + 1); 64])[0] } else { depth }
    }
    match fault {
        Fault::Error => Err(Error::new("it refused, as asked")),
        Fault::Panic => panic!("it panicked, as asked"),
        // SAFETY: none; the first page is never mapped.
        Fault::Segfault => Ok(json!(unsafe { black_box(8 as *const u8).read_volatile() })),
        Fault::Abort => std::process::abort(),
        Fault::StackOverflow => Ok(json!(recurse(0))),
        Fault::Exit => std::process::exit(7),
        Fault::EndlessLoop => loop {
            std::thread::sleep(Duration::from_secs(1));
        },
        Fault::UseStdio => {
            println!("noise from the pack");
            shell("echo noise from its child").status()?;
            Ok(json!({"read": std::io::stdin().read_to_end(&mut Vec::new())?}))
        }
        Fault::LeaveChild => {
            let wait = if cfg!(windows) {
                "python -c __import__('time').sleep(600)"
            } else {
                "exec sleep 600"
            };
            Ok(json!(shell(wait).spawn()?.id()))
        }
    }
}

fn shell(line: &str) -> std::process::Command {
    let (program, flag) = if cfg!(windows) { ("cmd", "/c") } else { ("sh", "-c") };
    let mut command = std::process::Command::new(program);
    command.args([flag, line]);
    command
}
