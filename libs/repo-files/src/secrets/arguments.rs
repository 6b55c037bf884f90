//! Finds passwords that no key names: those that a well-known command or call takes in a set place,
//! as in `curl -u USER:PASSWORD`, `mysql -pPASSWORD` and `auth=("USER", "PASSWORD")`.

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use super::literal::{is_example, is_stand_in, looks_chosen};
use super::{run_end, searcher, urls, window};

const MAX_COMMAND_BYTES: usize = 2 << 10;
const MAX_ARGUMENT_BYTES: usize = 256;

/// Where the password stands after a mark.
#[derive(Clone, Copy)]
enum Place {
    /// After one of these options, as `USER:PASSWORD`.
    Login(&'static [&'static str]),
    /// After this option.
    Option(&'static str),
    /// Joined to this option. After a space, the word is something else.
    Joined(&'static str),
    /// In quotes, at once.
    First,
    /// In quotes, after a user's name in quotes.
    Second,
    /// On standard input, from `echo`, `printf` or a here-string.
    Input,
}

use Place::{First, Input, Joined, Login, Second};

#[rustfmt::skip]
const MARKS: [(&str, Place); 27] = [
    ("curl", Login(&["-u", "-U", "--user", "--proxy-user"])), ("http ", Login(&["-a", "--auth"])),
    ("mysql", Joined("-p")), ("mariadb", Joined("-p")), ("mongo", Place::Option("-p")),
    ("redis-cli", Place::Option("-a")), ("sqlcmd", Place::Option("-P")),
    ("sshpass", Place::Option("-p")), (" login ", Place::Option("-p")),
    ("ldapsearch", Place::Option("-w")), ("ldapmodify", Place::Option("-w")),
    ("IDENTIFIED BY ", First), ("identified by ", First), ("-SecureString ", First),
    ("auth=(", Second), ("auth = (", Second), ("Auth(", Second), ("basic_auth(", Second),
    ("login(", Second), ("Credential(", Second), ("Credentials(", Second),
    ("password-stdin", Input), ("passwd --stdin", Input), ("--with-token", Input),
    ("chpasswd", Input), ("sudo -S", Input), ("secret create", Input),
];

pub(super) fn find(path: &str, text: &str, found: &mut Vec<Range<usize>>) {
    static FINDER: LazyLock<AhoCorasick> = LazyLock::new(|| searcher(MARKS.map(|(mark, _)| mark)));
    // One command can hold another, so each mark has its own count of what was read.
    let mut read = [0; MARKS.len()];
    for hit in FINDER.find_iter(text) {
        let ((mark, place), done) = (MARKS[hit.pattern()], &mut read[hit.pattern()]);
        match place {
            First => found.extend(quoted(text, hit.end()).filter(|at| is_real(&text[at.clone()]))),
            // Tests log in with made-up passwords all the time.
            Second if crate::roles::is_test(path) => {}
            Second => found.extend(second_string(text, hit.end())),
            Input => found.extend(input(text, hit.range())),
            _ if hit.start() < *done => {}
            _ => {
                // The name may go on, as in `mysqldump` and `curl.exe`, but not as in `mysql://`.
                let name_end = run_end(text, hit.start() + mark.trim_end().len(), |byte| {
                    byte.is_ascii_alphabetic() || byte == b'.'
                });
                *done = name_end;
                if text[name_end..].starts_with([' ', '\t', '"', '\'']) {
                    *done = command_end(text, name_end);
                    let options = options(text, name_end..*done);
                    found.extend(options.filter_map(|at| place.password(&text[..*done], at)));
                }
            }
        }
    }
}

/// A command ends with its line, unless a backslash or a list's comma continues it, or at a pipe.
fn command_end(text: &str, start: usize) -> usize {
    let near = window(text, start, MAX_COMMAND_BYTES);
    let is_end = |at: &usize| match near.as_bytes()[*at] {
        b'\n' => !near[..*at].trim_end_matches([' ', '\r']).ends_with(['\\', ',']),
        _ => near[..*at].ends_with([' ', '&']) && near[at + 1..].starts_with([' ', '|']),
    };
    let end = memchr::memchr3_iter(b'\n', b'|', b'&', near.as_bytes()).find(is_end);
    start + end.unwrap_or(near.len())
}

/// Returns where each word that starts with a dash does.
fn options(text: &str, command: Range<usize>) -> impl Iterator<Item = usize> {
    let dashes = memchr::memchr_iter(b'-', &text.as_bytes()[command.clone()]);
    let dashes = dashes.map(move |at| command.start + at);
    dashes.filter(|at| text[..*at].ends_with([' ', '\t', '\n', '"', '\'']))
}

impl Place {
    /// Returns the password that the option at `at` gives, if it gives one.
    fn password(self, command: &str, at: usize) -> Option<Range<usize>> {
        let option = &command[at..];
        let rest = match self {
            Login(names) => names.iter().find_map(|name| after_option(option, name))?,
            Self::Option(name) => after_option(option, name)?,
            Joined(name) => option.strip_prefix(name)?,
            First | Second | Input => return None,
        };
        let value = word(command, command.len() - rest.len());
        if let Login(_) = self {
            // The password may have quotes of its own.
            let own = quoted(command, value.end).filter(|_| command[value.clone()].ends_with(':'));
            if own.is_none() {
                let password = urls::password_of(&command[value.clone()])?;
                return Some(value.start + password.start..value.start + password.end);
            }
            return own.filter(|own| is_real(&command[own.clone()]));
        }
        // For `docker run`, `-p` gives ports.
        let is_port = command[value.clone()].bytes().all(|byte| matches!(byte, b'.' | b'0'..=b':'))
            && command[value.clone()].contains(':');
        Some(value).filter(|value| !is_port && is_real(&command[value.clone()]))
    }
}

/// Steps to an option's value: `-u V`, `-uV`, `-sSu V`, `--user=V` or `"-u", "V"`.
fn after_option<'a>(option: &'a str, name: &str) -> Option<&'a str> {
    let is_long = name.starts_with("--");
    let in_cluster = || {
        let rest = option[1..].trim_start_matches(|c: char| c.is_ascii_alphabetic());
        (!is_long && option[..option.len() - rest.len()].ends_with(&name[1..]) && name == "-u")
            .then_some(rest)
    };
    let rest = option.strip_prefix(name).or_else(in_cluster)?;
    let listed = ["\",", "',"].iter().find_map(|end| rest.strip_prefix(end));
    let value = listed.unwrap_or(rest).trim_start_matches([' ', '\t', '=', '\\', '\r', '\n']);
    Some(value).filter(|value| !is_long || value.len() < rest.len())
}

fn word(text: &str, start: usize) -> Range<usize> {
    let is_bare = |byte: u8| !byte.is_ascii_whitespace() && !b"\"'`\\".contains(&byte);
    quoted(text, start).unwrap_or_else(|| start..run_end(text, start, is_bare))
}

/// Returns the inside of the string that starts at `start` and ends on its line.
fn quoted(text: &str, start: usize) -> Option<Range<usize>> {
    let near = window(text, start, MAX_ARGUMENT_BYTES);
    let quote = near.chars().next().filter(|first| matches!(first, '"' | '\''))?;
    let inside = near[1..].split_once(quote)?.0;
    (!inside.contains('\n')).then(|| start + 1..start + 1 + inside.len())
}

fn second_string(text: &str, start: usize) -> Option<Range<usize>> {
    let is_space = |byte: u8| byte.is_ascii_whitespace();
    let user = quoted(text, run_end(text, start, is_space))?;
    text[user.end + 1..].strip_prefix(',')?;
    let password = quoted(text, run_end(text, user.end + 2, is_space))?;
    let value = &text[password.clone()];
    (is_real(value) && looks_chosen(value)).then_some(password)
}

/// Returns the literal that the command at `mark` is given on its standard input.
fn input(text: &str, mark: Range<usize>) -> Option<Range<usize>> {
    let here_string = || {
        let rest = window(text, mark.end, MAX_ARGUMENT_BYTES).lines().next()?;
        let value = rest.split_once("<<<")?.1.trim_start();
        Some(word(text, mark.end + rest.len() - value.len()))
    };
    let piped = || {
        let from = text.floor_char_boundary(mark.start.saturating_sub(MAX_ARGUMENT_BYTES));
        let (source, command) = text[from..mark.start].rsplit_once('|')?;
        let source = source.trim_end_matches([' ', '\\', '\r', '\n']);
        let line = source.rsplit(['\n', '|']).next()?;
        let is_printed = line.contains("echo ") || line.contains("printf ");
        let is_next = command.trim_start().lines().rev().skip(1).all(|line| line.ends_with('\\'));
        let start = match line.strip_suffix(['"', '\'']) {
            Some(open) => open.rfind(&line[open.len()..])?,
            None => line.rfind(' ')? + 1,
        };
        (is_printed && is_next).then(|| word(text, from + source.len() - line.len() + start))
    };
    let value = here_string().or_else(piped)?;
    // `chpasswd` reads `USER:PASSWORD`.
    let password = text[value.clone()].rsplit(':').next()?;
    (is_real(password) && is_real(&text[value.clone()])).then_some(value)
}

fn is_real(value: &str) -> bool {
    value.len() > 2 && !value.starts_with(['-', ',']) && !is_stand_in(value) && !is_example(value)
}
