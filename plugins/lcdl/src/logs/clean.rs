//! Removes what terminals, CI systems and task runners add to a tool's output.

use std::borrow::Cow;

use rustc_hash::FxHashMap;
use serde_json::Value;

use crate::pattern::pattern;

/// Nothing that tells a cause stands further along a line, and minified code can fill megabytes.
const MAX_LINE_BYTES: usize = 2000;

pub(super) fn without_terminal_codes(log: &str) -> Cow<'_, str> {
    pattern!(r"\x1b(?:\[[0-9;:?]*[A-Za-z]|\(B|\][^\x07\x1b]*(?:\x07|\x1b\\))|\x{feff}")
        .replace_all(log, "")
}

/// Returns the text that `go test -json` wrapped in events, and any other log as it is.
pub(super) fn without_events(log: &str) -> Cow<'_, str> {
    if !log.contains(r#""Action":"output""#) {
        return log.into();
    }
    let text = |line: &str| {
        let event = line.find('{').and_then(|at| serde_json::from_str::<Value>(&line[at..]).ok());
        match event.filter(|event| event["Action"].is_string()) {
            Some(event) => event["Output"].as_str().unwrap_or_default().to_owned(),
            None => format!("{line}\n"),
        }
    };
    log.lines().map(text).collect::<String>().into()
}

/// Returns each line as its tool printed it.
pub(super) fn lines(log: &str) -> Vec<&str> {
    let mut lines: Vec<_> = log.lines().map(|line| without_time(last_redraw(line))).collect();
    // A task runner may run inside a container's build, and each adds a label.
    for _ in 0..2 {
        remove_labels(&mut lines);
    }
    // Python draws a margin beside the tracebacks of an exception group.
    let group = lines.iter().position(|line| line.contains("+ Exception Group Traceback"));
    for line in lines.iter_mut().skip(group.unwrap_or(usize::MAX)) {
        *line = line.trim_start().strip_prefix("| ").unwrap_or(line);
    }
    lines.into_iter().map(without_level).collect()
}

/// A progress bar returns to the start of its line and writes over it.
fn last_redraw(line: &str) -> &str {
    let line = line.trim_end().rsplit('\r').next().unwrap_or_default();
    &line[..line.floor_char_boundary(MAX_LINE_BYTES)]
}

fn without_time(line: &str) -> &str {
    let time = pattern!(concat!(
        // `gh run view --log` puts the job and the step first.
        r"^(?:[^\t]*\t[^\t]*\t)?\[?(?:\d{4}[-/]\d\d[-/]\d\d[T ])?\d\d:\d\d:\d\d(?:[.,]\d+)?",
        // GitLab adds the number of the stream.
        r"(?:Z|[+-]\d\d:?\d\d)?\]?(?: \d\d[OE]\+?)?(?: |$)",
        // Docker's BuildKit gives the step and its seconds.
        r"|^#\d+ \d+\.\d+(?: |$)",
    ));
    time.find(line).map_or(line, |found| &line[found.end()..])
}

/// Removes the name of a task or container: `web:test: `, `api-1  | `, `[lint] `.
///
/// Ordinary output has such shapes too. So a label must open several lines, and either most of the
/// log or a line that is otherwise empty.
fn remove_labels(lines: &mut [&str]) {
    let label = pattern!(concat!(
        r"^(?:[\w@./-]+(?::[A-Za-z][\w.-]*)*(?: [\w:-]+)?:|[A-Za-z][\w.-]* +\||\[[^\]]{1,60}\])",
        r"(?: |$)"
    ));
    let is_own_word = |label: &str| {
        pattern!(r"(?i)error|warn|fail|note|info|help|panic|^e:|^\[[ =-]").is_match(label)
    };
    let labels: Vec<_> =
        lines.iter().map(|line| label.find(line).map(|found| found.as_str())).collect();
    let mut uses = FxHashMap::<&str, (usize, usize)>::default();
    for (line, label) in lines.iter().zip(&labels) {
        if let Some(label) = label {
            let (all, alone) = uses.entry(label.trim_end()).or_default();
            *all += 1;
            *alone += usize::from(label.len() == line.len());
        }
    }
    let written = lines.iter().filter(|line| !line.is_empty()).count();
    uses.retain(|label, &mut (all, alone)| {
        let is_task = pattern!(r"^[\w@/-]+:[a-z][\w:-]*:$").is_match(label);
        let is_common = all >= 3 && (all * 2 > written || alone > 0 && alone < all);
        (is_task || is_common) && !is_own_word(label)
    });
    for (line, label) in lines.iter_mut().zip(labels) {
        if let Some(label) = label.filter(|label| uses.contains_key(label.trim_end())) {
            *line = without_time(&line[label.len()..]);
        }
    }
}

/// Removes the level that Maven, sbt and CI systems put first. A warning is no cause of a failure.
fn without_level(line: &str) -> &str {
    match pattern!(r"^(?i:\[(?:error|info|(warn(?:ing)?))\](?: |$)|##\[\w+\])").captures(line) {
        Some(found) if found.get(1).is_some() => "",
        Some(found) => &line[found[0].len()..],
        None => line,
    }
}

/// Leaves out of a text what differs between two runs of one failure: line numbers, times,
/// addresses, process ids and temporary names. Other numbers stay, as they tell failures apart.
pub fn without_noise(text: &str) -> String {
    let noise = pattern!(concat!(
        r"(\.[A-Za-z]\w*)(?::\d+(?::\d+)?|\(\d+(?:,\d+)?\)|:\[\d+,\d+\])",
        r"|\b(?i:line|column|pid|process|thread|seed|port|goroutine)[ :=#]*\d+|==\d+==",
        r"|\d{4}-\d\d-\d\d[T ]\d\d:\d\d\S*|\b\d\d?:\d\d:\d\d(?:[.,]\d+)?",
        r"|\b\d+(?:\.\d+)? ?(?:[nµum]?s|secs?|seconds?|milliseconds?|min|minutes?)\b",
        r"|\b0x[[:xdigit:]]{5,}|@[[:xdigit:]]{6,8}\b|\b[[:xdigit:]]{8}(?:-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}",
        r"|(?:localhost|127\.0\.0\.1):\d+|/pytest-\d+|(?:/tmp|/T|\\Temp)[/\\][\w.-]+",
    ));
    noise.replace_all(text, "$1").into_owned()
}
