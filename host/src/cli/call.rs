//! `packhost call`: one tool call from a shell or a CI job.

use std::collections::BTreeMap;
use std::io::{IsTerminal, Write};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{Arg, Args, Command};
use packhost_plugin_api::host::encode;
use packhost_plugin_api::{Progress, Reply};
use serde_json::value::{RawValue, to_raw_value};
use tokio::sync::mpsc;

use super::exit::{Usage, exit_code, usage};
use super::flags::{self, Flags};
use super::setup::{Options, SHUTDOWN_GRACE};
use crate::Host;
use crate::server::inventory::ListedTool;
use crate::server::mcp::{message, result};
use crate::system::process::{self, Stdio};
use crate::system::text_file::without_bom;

/// Has a space, which no flag made from a field's name is likely to.
const OBJECT: &str = "arguments object";

#[derive(Args)]
pub struct Arguments {
    /// Print the whole MCP result as JSON, not just its text
    #[arg(long)]
    json: bool,
    /// The tool, then its arguments as JSON or as flags; see `packhost call TOOL --help`
    #[arg(required = true, trailing_var_arg = true, value_name = "TOOL")]
    words: Vec<String>,
}

pub async fn run(arguments: Arguments, mut options: Options, stdio: &Stdio) -> Result<ExitCode> {
    let Arguments { json, mut words } = arguments;
    let json = json || words.iter().any(|word| word == "--json");
    words.retain(|word| word != "--json");
    flags::protect_values(&mut words);
    options.take_from(&mut words)?;
    let mut setup = options.setup()?;
    setup.require_packs()?;
    if options.project.is_none() {
        // A person chose this folder, even if it is their home.
        setup.surroundings.project = std::env::current_dir().ok();
    }
    let host = setup.start(&[]).await?;
    let outcome = call(&host, &words, json, stdio).await;
    host.shutdown(SHUTDOWN_GRACE).await;
    outcome
}

async fn call(host: &Host, words: &[String], json: bool, stdio: &Stdio) -> Result<ExitCode> {
    let (name, words) = words.split_first().context("name a tool").map_err(usage)?;
    let tool = host.packs.inventory.find(name).map_err(|message| {
        let skipped = host.packs.skipped.iter();
        let skipped =
            skipped.map(|(pack, skip)| format!("\n  pack {pack} is absent: {}", skip.reason()));
        Usage(message + &skipped.collect::<String>())
    })?;
    let Some(arguments) = parse_arguments(&tool, words, stdio)? else {
        return Ok(ExitCode::SUCCESS);
    };
    let Some(encoded) = await_reply(host, &tool, arguments).await? else {
        return Ok(ExitCode::from(130));
    };

    let reply = Reply::decode(&encoded).map_err(anyhow::Error::msg)?;
    let passed = !reply.is_error() && !reply.is_failing();
    let (mut out, mut err) = (&stdio.output, std::io::stderr());
    let is_result = json || !reply.is_error();
    let blocks = if json {
        let mut whole = result::wrapped(&encoded);
        let members = result::unwrap(&mut whole);
        vec![result::write(&whole, members)?]
    } else {
        reply.into_texts()
    };
    for (index, block) in blocks.into_iter().enumerate() {
        // Later blocks are remarks on the first, and would spoil it for `> file` or `| jq`.
        let stream: &mut dyn Write = if is_result && index == 0 { &mut out } else { &mut err };
        let end = if block.ends_with('\n') { "" } else { "\n" };
        match stream.write_all((block + end).as_bytes()) {
            // `| head` must not turn a failing verdict into a success.
            Err(error) if error.kind() == std::io::ErrorKind::BrokenPipe => break,
            written => written?,
        }
    }
    Ok(exit_code(passed))
}

/// The arguments as JSON text, or `None` if help was asked for.
fn parse_arguments(tool: &ListedTool, words: &[String], stdio: &Stdio) -> Result<Option<String>> {
    let flags = Flags::of(&tool.spec.input_schema, "json");
    let object = Arg::new(OBJECT)
        .value_name("JSON")
        .help("All arguments as one object, or @FILE, or - for standard input. Flags override it");
    let command = Command::new(format!("packhost call {}", tool.name))
        .about(tool.spec.description.clone())
        .after_help(
            "--NAME-file FILE gives --NAME the exact text of a file, or of standard input for -.",
        )
        .arg(object);
    let Some(matches) = flags.parse(command, words, stdio)? else { return Ok(None) };

    let object = match matches.get_one::<String>(OBJECT).map(String::as_str) {
        None => "{}".into(),
        Some(text) if text == "-" || text.starts_with('@') => {
            flags::read_input(text.strip_prefix('@').unwrap_or(text), Some(&stdio.input))?
        }
        Some(text) => text.into(),
    };
    let object = without_bom(&object);
    let members =
        serde_json::from_str(object).context("the arguments must be a JSON object, or flags");
    let mut members: BTreeMap<String, Box<RawValue>> = members.map_err(usage)?;
    let values = flags.values(&matches, Some(&stdio.input))?;
    for (name, value) in &values {
        members.insert(name.clone(), to_raw_value(value)?);
    }
    let missing = flags.missing(|name| members.contains_key(name)).join(", ");
    if !missing.is_empty() {
        let name = &tool.name;
        return Err(
            Usage(format!("{name} needs {missing}; see `packhost call {name} --help`")).into()
        );
    }
    let arguments = if values.is_empty() { object.into() } else { encode(&members) };
    if message::is_too_deep(arguments.as_bytes()) {
        let limit = message::MAX_DEPTH;
        return Err(Usage(format!(
            "the arguments are nested more than {limit} deep; flatten them"
        ))
        .into());
    }
    Ok(Some(arguments))
}

/// Gives the encoded reply, or `None` if the user interrupts.
async fn await_reply(host: &Host, tool: &ListedTool, arguments: String) -> Result<Option<String>> {
    let (sender, mut reports) = mpsc::unbounded_channel();
    let mut context = host.new_call();
    context.progress = std::io::stderr().is_terminal().then_some(sender);
    let mut stop = std::pin::pin!(process::stop_signal()?);
    let mut calling = std::pin::pin!(host.packs.call(tool, arguments, context));
    let mut shown = false;
    let reply = loop {
        tokio::select! {
            reply = &mut calling => break Some(reply),
            () = &mut stop => break None,
            Some(Progress { done, total, message, .. }) = reports.recv() => {
                let total = total.map(|total| format!("/{total}")).unwrap_or_default();
                show(&format!("[{done}{total}] {:.70}", message.replace(char::is_control, " ")));
                shown = true;
            }
        }
    };
    if shown {
        show("");
    }
    Ok(reply)
}

/// Replaces the terminal's current line.
fn show(line: &str) {
    let _ = write!(std::io::stderr(), "\r\x1b[K{line}");
}
