//! A test pack for reloads, shutdowns, sessions and questions. Tests make other builds of it by
//! replacing `VERSION` in the library's bytes.

use std::path::PathBuf;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use packhost_plugin_api::serde_json::Value;
use packhost_plugin_api::{
    Call, Content, Error, Example, Gate, Message, Pack, Prompt, Reply, Resource, Result, Setup,
    Tool, export_pack, json, tracing,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const VERSION: &str = "71.100.0";

#[derive(Deserialize, JsonSchema)]
struct Config {
    /// A file that must exist before the start ends.
    start_after: Option<PathBuf>,
    /// Opens the gate of `drill_locked`.
    #[serde(default)]
    #[expect(dead_code, reason = "only the gate reads it")]
    unlock: bool,
}

/// The calls of `drill_about` so far.
#[derive(Default)]
struct Calls(AtomicU32);

fn pack() -> Pack<Calls> {
    let example =
        Example::new("Add a note", json!({"note": "it's"})).gives(json!({"note": "it's"}));
    let about = Tool::new("drill_about", about).output::<About>().example(example);
    let hasty = Tool::new("drill_hasty", wait).timeout(Duration::from_millis(100));
    let locked = Tool::new("drill_locked", |_, _: Nothing, _| Ok("open"));
    let secret = Resource::new("secret", "drill://notes/secret", |_, _: Nothing, _| Ok("hidden"));
    let notes = Resource::new("notes", "drill://notes/{note}", |_, Note { note }, _| {
        note.ok_or_else(|| Error::new("no note"))
    });
    let plan = Prompt::new("drill_plan", |_, _: Nothing, _| Ok(vec![Message::user("Plan it.")]));
    Pack::new("drill", std::hint::black_box(VERSION), start)
        .instructions("Start with drill_about.")
        .on_shutdown(|_| tracing::info!("shut down"))
        .tool(about.read_only().quick_if(|_| true))
        .tool(Tool::new("drill_wait", wait).read_only())
        .tool(hasty.read_only())
        .tool(Tool::new("drill_write", write).writes())
        .tool(Tool::new("drill_confirm", confirm).read_only())
        .tool(Tool::new("drill_form", form).read_only())
        .tool(Tool::new("drill_large", large).read_only())
        .tool(Tool::new("drill_link", link).read_only())
        .tool(Tool::new("drill_later", later).writes())
        .tool(locked.read_only().gate(Gate::setting("unlock")))
        .resource(secret)
        .resource(notes)
        .prompt(plan)
}

export_pack!(pack);

fn start(config: Config, _: &Setup) -> Result<Calls> {
    pause_until(|| config.start_after.as_ref().is_none_or(|file| file.exists()));
    Ok(Calls::default())
}

fn pause_until(condition: impl Fn() -> bool) {
    while !condition() {
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// Takes no arguments.
#[derive(Deserialize, JsonSchema)]
struct Nothing {}

/// Describe this instance.
#[derive(Deserialize, JsonSchema)]
struct Note {
    note: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct About {
    version: &'static str,
    pid: u32,
    calls: u32,
    calls_in_session: u32,
    other_tools: Vec<String>,
    note: String,
}

#[derive(Default)]
struct SessionCalls(AtomicU32);

impl Drop for SessionCalls {
    fn drop(&mut self) {
        tracing::info!("forgot a session of {} calls", self.0.get_mut());
    }
}

fn about(Calls(calls): &Calls, args: Note, call: &Call) -> Result<Reply> {
    let count = |calls: &AtomicU32| calls.fetch_add(1, Ordering::Relaxed) + 1;
    let about = About {
        version: std::hint::black_box(VERSION),
        pid: std::process::id(),
        calls: count(calls),
        calls_in_session: count(&call.session().state::<SessionCalls>().0),
        other_tools: call.other_tools(),
        note: args.note.unwrap_or_default(),
    };
    Ok(Reply::structured(&about).with_reading(format!("drill {}", about.version)))
}

/// Work on two files.
#[derive(Deserialize, JsonSchema)]
struct Files {
    /// Written when the call begins.
    begun: PathBuf,
    end: PathBuf,
}

/// Waits until `end` exists or the call is cancelled. An empty `end` means for ever, regardless.
fn wait(_: &Calls, Files { begun, end }: Files, call: &Call) -> Result<&'static str> {
    while end.as_os_str().is_empty() {
        std::thread::park();
    }
    let end = call.resolve(end)?;
    std::fs::write(call.resolve(begun)?, "")?;
    pause_until(|| end.exists() || call.is_cancelled());
    Ok(std::hint::black_box(VERSION))
}

/// Once cancelled, takes a moment to tidy up, and then writes `end`.
fn write(_: &Calls, Files { begun, end }: Files, call: &Call) -> Result<()> {
    std::fs::write(call.resolve(begun)?, "")?;
    pause_until(|| call.is_cancelled());
    std::thread::sleep(Duration::from_millis(100));
    tracing::info!("tidied up");
    Ok(std::fs::write(call.resolve(end)?, "")?)
}

/// Replies at once. When `begun` appears, calls another pack and writes its answer to `end`.
fn later(_: &Calls, Files { begun, end }: Files, call: &Call) -> Result<()> {
    let (call, begun, end) = (call.clone(), call.resolve(begun)?, call.resolve(end)?);
    std::thread::spawn(move || {
        pause_until(|| begun.exists());
        let reply = call.call_tool("greeter_hello", &json!({"name": "later"}));
        std::fs::write(end, reply.map_or_else(|error| error.to_string(), |r| r.first_text().into()))
    });
    Ok(())
}

fn confirm(_: &Calls, _: Nothing, call: &Call) -> Result<String> {
    Ok(format!("{:?}", call.confirm("Go ahead?")?))
}

#[derive(Deserialize, Serialize, JsonSchema)]
struct Order {
    /// How many.
    count: u32,
    size: Size,
    gift: Option<bool>,
}

#[derive(Deserialize, Serialize, JsonSchema)]
enum Size {
    Small,
    Large,
}

/// Asks twice.
fn form(_: &Calls, _: Nothing, call: &Call) -> Result<Value> {
    let order: Order = call.ask("What do you order?")?.accepted()?;
    call.confirm("Pay now?")?.accepted()?;
    Ok(json!(order))
}

/// Give a long text.
#[derive(Deserialize, JsonSchema)]
struct Length {
    bytes: usize,
}

fn large(_: &Calls, Length { bytes }: Length, _: &Call) -> Result<String> {
    Ok("x".repeat(bytes))
}

fn link(_: &Calls, _: Nothing, _: &Call) -> Result<Reply> {
    let image = Content::image([1, 2, 3], "image/png");
    Ok(Reply::text("See:").and(image).and(Content::link("drill://notes/a", "a")))
}
