//! Writes code for a model to read.

use std::fmt::Write;

/// A number on every line would add a quarter to the tokens, and get copied into edits.
const NUMBER_EVERY: usize = 10;

/// Explains the numbers in a listing.
pub const LEGEND: &str = "A line `:N` is not code: it numbers the line below it.";

/// Appends code under a `path:start-end` heading, with a number before every tenth line.
pub fn write(out: &mut String, path: &str, start_line: usize, remark: &str, code: &str) {
    let end_line = start_line + code.lines().count().saturating_sub(1);
    let _ = writeln!(out, "\n{path}:{start_line}-{end_line}{remark}");
    for (number, line) in (start_line..).zip(code.lines()) {
        if number.is_multiple_of(NUMBER_EVERY) && number > start_line + 2 && number + 2 < end_line {
            let _ = writeln!(out, ":{number}");
        }
        let _ = writeln!(out, "{}", line.trim_start_matches('\u{feff}'));
    }
}
