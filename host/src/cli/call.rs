//! `packhost call`: one tool call from a shell or a CI job.

use std::collections::BTreeMap;
use std::io::{IsTerminal, Write};
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, Result};
use clap::{Arg, ArgAction, Args, Command, value_parser};
use packhost_plugin_api::host::encode;
use packhost_plugin_api::{Example, Reply, ToolSpec};
use serde_json::value::{RawValue, to_raw_value};

use super::exit::{Usage, exit_code, usage};
use super::flags::{self, Flags};
use super::setup::{Options, SHUTDOWN_GRACE};
use super::terminal::{self, ProgressLine};
use crate::server::audit::Outcome;
use crate::server::call::Caller;
use crate::server::dispatch::{Dispatcher, RunningCall, Step, Target};
use crate::server::mcp::{self, ResultForm, request};
use crate::server::registry::{Listed, Registry, Snapshot};
use crate::system::process::{self, Stdio};
use crate::system::text_file::without_bom;

/// Has a space, which no flag made from a field's name is likely to.
const OBJECT: &str = "arguments object";
const JSON_HELP: &str = "Print the whole MCP result as JSON, not just its text";
const RESULTS_HELP: &str = "The form of the result [default: text on a terminal, else json]";
/// What shells report after Ctrl-C.
const INTERRUPTED: u8 = 130;

#[derive(Args)]
pub struct Arguments {
    #[arg(long, help = JSON_HELP)]
    json: bool,
    #[arg(long, help = RESULTS_HELP, value_name = "FORM", ignore_case = true, conflicts_with = "json")]
    results: Option<ResultForm>,
    /// The tool, then its arguments as JSON or as flags; see `packhost call TOOL --help`
    #[arg(required = true, trailing_var_arg = true, value_name = "TOOL")]
    words: Vec<String>,
}

pub async fn run(arguments: Arguments, mut options: Options, stdio: &Stdio) -> Result<ExitCode> {
    let mut words = flags::protect_values(arguments.words);
    flags::take_own(&mut options, &mut words)?;
    let mut setup = options.setup()?;
    setup.require_packs()?;
    if options.project.is_none() {
        // A person chose this folder, even if it is their home.
        setup.surroundings.project = std::env::current_dir().ok();
    }
    let registry = Registry::new(setup.plan(setup.mounts(&[])?))?;
    let usual = if stdio.output.is_terminal() { ResultForm::Text } else { ResultForm::Json };
    let form = arguments.results.unwrap_or(usual);
    let outcome =
        call(&Dispatcher::new(registry.clone()), &words, arguments.json, form, stdio).await;
    registry.shutdown(SHUTDOWN_GRACE).await;
    outcome
}

async fn call(
    dispatcher: &Arc<Dispatcher>,
    words: &[String],
    json: bool,
    form: ResultForm,
    stdio: &Stdio,
) -> Result<ExitCode> {
    let (name, words) = words.split_first().context("name a tool").map_err(usage)?;
    let mut snapshot = dispatcher.registry.ready().await;
    if snapshot.tools.find(name).is_none() {
        snapshot = dispatcher.registry.settled().await;
    }
    let target = Target::Tool(name.clone());
    let caller = Caller { session: dispatcher.new_session("cli"), client: None, via: Vec::new() };
    let parsed = match snapshot.tools.find(name) {
        Some(tool) => parse(tool, words, stdio).map_err(|error| (Outcome::BadArguments, error)),
        None => Err((Outcome::Refused, unknown_tool(&snapshot, name))),
    };
    let typed = match parsed {
        Ok(Some(typed)) => typed,
        Ok(None) => return Ok(ExitCode::SUCCESS),
        Err((outcome, error)) => {
            dispatcher.record_unmade(target, caller, outcome);
            return Err(error);
        }
    };
    let form = typed.form.unwrap_or(form);
    let running = dispatcher.start(target, typed.arguments.into(), caller);
    tokio::select! {
        biased;
        () = process::stop_signal()? => Ok(ExitCode::from(INTERRUPTED)),
        reply = await_reply(running, stdio) => print(reply?, json || typed.json, form, stdio),
    }
}

fn unknown_tool(snapshot: &Snapshot, name: &str) -> anyhow::Error {
    let skipped = snapshot.skipped.iter();
    let skipped =
        skipped.map(|(pack, skip)| format!("\n  pack {pack} is absent: {}", skip.reason()));
    Usage(snapshot.tools.explain_unknown(name) + &skipped.collect::<String>()).into()
}

async fn await_reply(mut call: RunningCall, stdio: &Stdio) -> Result<Reply> {
    let mut line = ProgressLine::default();
    loop {
        match call.next().await {
            Step::Done(reply) => return Ok(reply?),
            Step::Progress(progress) => line.show(progress),
            Step::Question(question, answer) => {
                line.clear();
                let _ = answer.send(terminal::ask(question, &stdio.input).await?);
            }
        }
    }
}

fn print(reply: Reply, json: bool, form: ResultForm, stdio: &Stdio) -> Result<ExitCode> {
    let passed = !reply.is_error() && !reply.is_failing();
    let is_result = json || !reply.is_error();
    let (mut out, mut err) = (&stdio.output, std::io::stderr());
    let blocks = if json {
        vec![encode(&mcp::tool_result(reply, ResultForm::Json))]
    } else {
        let left_out = match reply.attachments().count() {
            0 => None,
            count => Some(format!("[{count} block(s) that are not text; --json prints them]")),
        };
        let reply = if form == ResultForm::Text { reply.into_reading_form() } else { reply };
        reply.into_texts().into_iter().chain(left_out).collect()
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

/// What the words after the tool's name say.
struct Typed {
    /// A JSON object.
    arguments: String,
    json: bool,
    form: Option<ResultForm>,
}

/// Gives `None` if help was asked for.
fn parse(tool: &Listed<ToolSpec>, words: &[String], stdio: &Stdio) -> Result<Option<Typed>> {
    let flags = Flags::of(&tool.spec().input_schema, &["json"]);
    let object = Arg::new(OBJECT)
        .value_name("JSON")
        .help("All arguments as one object, or @FILE, or - for standard input. Flags override it");
    let mut command = Command::new(format!("packhost call {}", tool.name))
        .about(tool.pack.with_listed_names(&tool.spec().description))
        .after_help(closing_help(tool))
        .arg(object)
        .arg(Arg::new("json").long("json").action(ArgAction::SetTrue).help(JSON_HELP));
    // A tool's own `--results` wins. Ours then works only before the tool's name.
    let takes_form = !flags.is_taken("results");
    if takes_form {
        let form = Arg::new("results").long("results").value_name("FORM").help(RESULTS_HELP);
        let form = form.value_parser(value_parser!(ResultForm)).hide_possible_values(true);
        command = command.arg(form.ignore_case(true).conflicts_with("json"));
    }
    let Some(matches) = flags.parse(command, words, stdio)? else { return Ok(None) };

    let object = match matches.get_one::<String>(OBJECT).map(String::as_str) {
        None => "{}".into(),
        Some(text) if text == "-" || text.starts_with('@') => {
            flags::read_input(text.strip_prefix('@').unwrap_or(text), Some(&stdio.input))?
        }
        Some(text) => text.into(),
    };
    let object = without_bom(&object);
    let members = serde_json::from_str(object).with_context(|| {
        format!(
            "the arguments must be a JSON object, or flags; see `packhost call {} --help`",
            tool.name
        )
    });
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
    if request::is_too_deep(arguments.as_bytes()) {
        let limit = request::MAX_DEPTH;
        return Err(Usage(format!(
            "the arguments are nested more than {limit} deep; flatten them"
        ))
        .into());
    }
    let form = takes_form.then(|| matches.get_one("results").copied()).flatten();
    Ok(Some(Typed { arguments, json: matches.get_flag("json"), form }))
}

fn closing_help(tool: &Listed<ToolSpec>) -> String {
    let mut help =
        "--NAME-file FILE gives --NAME the exact text of a file, or of standard input for -."
            .to_string();
    if !tool.spec().examples.is_empty() {
        help += "\n\nExamples:";
    }
    for Example { description, arguments, result, .. } in &tool.spec().examples {
        let quoted = arguments.to_string().replace('\'', r"'\''");
        help += &format!("\n  # {description}\n  packhost call {} '{quoted}'", tool.name);
        help.extend(result.iter().map(|result| format!("\n  # the result includes {result}")));
    }
    help
}
