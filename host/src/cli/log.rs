//! `packhost log`: a summary of the audit log.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp};
use serde::Serialize;
use serde_json::json;

use super::setup::Options;
use crate::server::audit::{Outcome, Record};
use crate::system::text_file::printable;

#[derive(Args)]
pub struct Arguments {
    /// The log to read [default: `audit_log` of plugins.toml]
    file: Option<PathBuf>,
    /// Count only the calls since then: a span such as 2h or 7d, or a date or time in UTC
    #[arg(long, value_name = "WHEN", value_parser = parse_since)]
    since: Option<Timestamp>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Default, Serialize)]
struct Summary {
    calls: u64,
    first: Option<String>,
    last: Option<String>,
    outcomes: BTreeMap<Outcome, u64>,
    clients: BTreeMap<String, u64>,
    tools: Vec<ToolSummary>,
    unreadable_lines: u64,
}

#[derive(Default, Serialize)]
struct ToolSummary {
    pack: Option<String>,
    tool: String,
    calls: usize,
    outcomes: BTreeMap<Outcome, u64>,
    median_ms: f64,
    max_ms: f64,
    result_bytes: usize,
    #[serde(skip)]
    durations: Vec<f64>,
}

pub fn run(arguments: &Arguments, options: &Options, out: &mut impl Write) -> Result<()> {
    let path = match &arguments.file {
        Some(file) => file.clone(),
        None => options.setup()?.config.audit_log.context(
            r#"no audit log is kept; put `audit_log = "FILE"` at the top of plugins.toml"#,
        )?,
    };
    let summary =
        File::open(&path).and_then(|file| summarise(BufReader::new(file), arguments.since));
    let summary = summary.with_context(|| format!("cannot read {}", path.display()))?;
    match arguments.json {
        true => Ok(writeln!(out, "{:#}", json!(summary))?),
        false => print(&summary, out),
    }
}

fn parse_since(typed: &str) -> Result<Timestamp, &'static str> {
    let ago =
        |span: Span| Timestamp::now().to_zoned_datetime(TimeZone::UTC).checked_sub(span.abs());
    let in_utc = |time: jiff::civil::DateTime| time.to_zoned_datetime(TimeZone::UTC);
    let zoned = || typed.parse().and_then(ago).or_else(|_| typed.parse().and_then(in_utc));
    let time = typed.parse().or_else(|_| zoned().map(|time| time.timestamp()));
    time.or(Err("give a span such as 2h or 7d, or a date such as 2026-12-31"))
}

fn summarise(log: impl BufRead, since: Option<Timestamp>) -> std::io::Result<Summary> {
    let (mut summary, mut period) = (Summary::default(), None);
    let mut tools: BTreeMap<_, ToolSummary> = BTreeMap::new();
    for line in log.split(b'\n') {
        let line = line?;
        let record = serde_json::from_slice::<Record>(&line).ok();
        let time = record.as_ref().and_then(|record| record.time.parse::<Timestamp>().ok());
        let Some((record, time)) = record.zip(time) else {
            summary.unreadable_lines += u64::from(!line.trim_ascii().is_empty());
            continue;
        };
        if Some(time) < since {
            continue;
        }
        // Lines are in the order in which calls ended, not began.
        let (first, last) = period.unwrap_or((time, time));
        period = Some((first.min(time), last.max(time)));
        summary.calls += 1;
        *summary.outcomes.entry(record.outcome).or_default() += 1;
        *summary.clients.entry(record.client.unwrap_or(record.interface)).or_default() += 1;
        let tool = tools.entry((record.pack, record.tool)).or_default();
        *tool.outcomes.entry(record.outcome).or_default() += 1;
        tool.durations.push(record.duration_ms);
        tool.result_bytes = tool.result_bytes.saturating_add(record.result_bytes);
    }
    (summary.first, summary.last) =
        period.map(|(first, last)| (format!("{first:.0}"), format!("{last:.0}"))).unzip();
    for ((pack, tool), mut one) in tools {
        one.durations.sort_by(f64::total_cmp);
        let calls = one.durations.len();
        let (median_ms, max_ms) = (one.durations[(calls - 1) / 2], one.durations[calls - 1]);
        summary.tools.push(ToolSummary { pack, tool, calls, median_ms, max_ms, ..one });
    }
    summary.tools.sort_by_key(|tool| std::cmp::Reverse(tool.calls));
    Ok(summary)
}

fn print(summary: &Summary, out: &mut impl Write) -> Result<()> {
    let Summary { calls, first, last, outcomes, clients, tools, unreadable_lines } = summary;
    if let (Some(first), Some(last)) = (first, last) {
        writeln!(out, "{calls} call(s) from {first} to {last}: {}", tally(outcomes))?;
        let clients: Vec<_> =
            clients.iter().map(|(name, calls)| format!("{name} {calls}")).collect();
        writeln!(out, "clients: {}\n", printable(&clients.join(", ")))?;
        print_table(tools, out)?;
    } else {
        writeln!(out, "no calls")?;
    }
    if *unreadable_lines > 0 {
        writeln!(out, "{unreadable_lines} line(s) are no records, and were not counted")?;
    }
    Ok(())
}

fn print_table(tools: &[ToolSummary], out: &mut impl Write) -> Result<()> {
    let head = ["tool", "pack", "calls", "median ms", "max ms", "outcomes"].map(String::from);
    let row = |one: &ToolSummary| {
        [
            // Clients choose the names of the tools that do not exist.
            printable(&one.tool),
            printable(one.pack.as_deref().unwrap_or("-")),
            one.calls.to_string(),
            format!("{:.1}", one.median_ms),
            format!("{:.1}", one.max_ms),
            tally(&one.outcomes),
        ]
    };
    let rows: Vec<_> = [head].into_iter().chain(tools.iter().map(row)).collect();
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
    let [a, b, c, d, e] = [0, 1, 2, 3, 4].map(|column| width(column).unwrap_or_default());
    for [tool, pack, calls, median, max, outcomes] in &rows {
        writeln!(out, "{tool:a$}  {pack:b$}  {calls:>c$}  {median:>d$}  {max:>e$}  {outcomes}")?;
    }
    Ok(())
}

fn tally(outcomes: &BTreeMap<Outcome, u64>) -> String {
    let name = |outcome| json!(outcome).as_str().unwrap_or_default().replace('_', " ");
    let counts = outcomes.iter().map(|(outcome, count)| format!("{count} {}", name(outcome)));
    counts.collect::<Vec<_>>().join(", ")
}
