//! Command-line flags made from a JSON Schema: a tool's arguments, or a pack's settings.

use std::fs::File;
use std::io::{IsTerminal, Read, Write};

use anyhow::{Context, Result, anyhow, ensure};
use clap::{Arg, ArgAction, ArgMatches, Args, Command};
use serde_json::{Map, Number, Value};

use super::exit::{Usage, usage};
use crate::server::mcp::request::MAX_BYTES;
use crate::system::process::Stdio;
use crate::system::text_file::without_bom;

/// The options that every subcommand takes.
const GLOBAL_OPTIONS: [&str; 3] = ["config", "project", "find-project"];

/// The flags of one schema.
pub struct Flags<'a> {
    fields: Vec<Field<'a>>,
}

struct Field<'a> {
    name: &'a str,
    flag: String,
    schema: &'a Value,
    required: bool,
}

impl<'a> Flags<'a> {
    /// `own` are the subcommand's own flags, which no field can have.
    pub fn of(schema: &'a Map<String, Value>, own: &[&str]) -> Self {
        let required = schema.get("required").and_then(Value::as_array);
        let members = schema.get("properties").and_then(Value::as_object).into_iter().flatten();
        let mut fields: Vec<Field> = Vec::new();
        for (name, schema) in members {
            let mut flag = kebab_case(name);
            while ["help"].iter().chain(&GLOBAL_OPTIONS).chain(own).any(|taken| *taken == flag)
                || fields.iter().any(|field| field.flag == flag)
            {
                flag = format!("arg-{flag}");
            }
            let required = required.is_some_and(|names| names.iter().any(|one| one == name));
            fields.push(Field { name, flag, schema, required });
        }
        Self { fields }
    }

    /// The flags of the required fields for which `is_given` is false.
    pub fn missing(&self, is_given: impl Fn(&str) -> bool) -> Vec<String> {
        let missing = self.fields.iter().filter(|field| field.required && !is_given(field.name));
        missing.map(|field| format!("--{}", field.flag)).collect()
    }

    /// Parses `words`, or prints the help that they ask for and gives `None`.
    pub fn parse(
        &self,
        mut command: Command,
        words: &[String],
        stdio: &Stdio,
    ) -> Result<Option<ArgMatches>> {
        for field in &self.fields {
            let mut flag = field.flag();
            if !self.is_taken(field.name)
                && !field.name.starts_with('-')
                && field.name.contains(|c: char| c == '_' || c.is_uppercase())
            {
                flag = flag.alias(field.name.to_string());
            }
            command = command.arg(flag);
            if let Some(file_flag) = self.file_flag(field) {
                let from_file = Arg::new(file_flag.clone()).long(file_flag).value_name("FILE");
                command = command.arg(from_file.hide(true).conflicts_with(field.flag.clone()));
            }
        }
        match command.no_binary_name(true).try_get_matches_from(words) {
            Ok(matches) => Ok(Some(matches)),
            Err(error) if error.use_stderr() => Err(mistake(&error)),
            Err(help) => Ok(write!(&stdio.output, "{help}").map(|()| None)?),
        }
    }

    /// The values that were given. `stdin` is what a file named `-` reads.
    pub fn values(&self, matches: &ArgMatches, stdin: Option<&File>) -> Result<Map<String, Value>> {
        let mut values = Map::new();
        for field in &self.fields {
            let file = self.file_flag(field).and_then(|flag| matches.get_one::<String>(&flag));
            let texts = match file {
                Some(file) => vec![read_input(file, stdin)?],
                None => {
                    matches.get_many::<String>(&field.flag).into_iter().flatten().cloned().collect()
                }
            };
            if !texts.is_empty() {
                let value = field.value(texts).with_context(|| format!("--{}", field.flag));
                values.insert(field.name.into(), value.map_err(usage)?);
            }
        }
        Ok(values)
    }

    fn file_flag(&self, field: &Field) -> Option<String> {
        Some(format!("{}-file", field.flag)).filter(|flag| !self.is_taken(flag))
    }

    pub fn is_taken(&self, flag: &str) -> bool {
        self.fields.iter().any(|field| field.flag == flag)
    }
}

impl Field<'_> {
    fn flag(&self) -> Arg {
        let schema = self.schema;
        let item = if schema["type"] == "array" { &schema["items"] } else { schema };
        let mut help = vec![schema["description"].as_str().unwrap_or_default().to_string()];
        help.extend(self.required.then(|| "[required]".into()));
        help.extend((schema["type"] == "array").then(|| "[repeats]".into()));
        help.extend(item.get("enum").map(|values| format!("[one of: {}]", plain(values))));
        help.extend(schema.get("default").map(|value| format!("[default: {}]", plain(value))));
        let flag = Arg::new(self.flag.clone())
            .long(self.flag.clone())
            .help(help.join(" ").trim().to_string());
        let flag = match item["type"].as_str() {
            Some("boolean") => {
                flag.value_name("BOOL").num_args(0..=1).default_missing_value("true")
            }
            Some("integer" | "number") => flag.value_name("NUMBER").allow_negative_numbers(true),
            // Markdown lists and diffs start with a hyphen.
            Some("string") => flag.value_name("TEXT").allow_hyphen_values(true),
            _ => flag.value_name("JSON"),
        };
        flag.action(if schema["type"] == "array" { ArgAction::Append } else { ArgAction::Set })
    }

    fn value(&self, mut texts: Vec<String>) -> Result<Value> {
        if self.schema["type"] != "array" {
            return typed(texts.remove(0), self.schema);
        }
        if let [only] = &texts[..]
            && let Ok(whole @ Value::Array(_)) = serde_json::from_str(without_bom(only))
            && self.schema["items"]["type"] != "array"
        {
            return Ok(whole);
        }
        texts.into_iter().map(|text| typed(text, &self.schema["items"])).collect()
    }
}

pub fn typed(text: String, schema: &Value) -> Result<Value> {
    let kind = schema["type"].as_str().unwrap_or_default();
    let word = without_bom(&text).trim();
    let value = match kind {
        "string" => return Ok(text.into()),
        "boolean" => word.to_lowercase().parse::<bool>().ok().map(Value::from),
        "integer" => word.parse().ok().and_then(Number::from_i128).map(Value::Number),
        "number" => word.parse().ok().map(Value::Number),
        // A free-form argument keeps its strings, so this is the only place that can parse it.
        "" => Some(serde_json::from_str(word).unwrap_or_else(|_| text.as_str().into())),
        // The pack parses JSON text itself, which keeps its digits and duplicate keys.
        _ => Some(word.into()),
    };
    value.ok_or_else(|| match word.split_once('=') {
        Some((option, _)) if is_joined_option(word) => {
            anyhow!("after a flag, `{option}=` counts as its value; write `{option} VALUE`")
        }
        _ => anyhow!("`{word:.80}` is not of type {kind}"),
    })
}

pub fn plain(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(plain).collect::<Vec<_>>().join(", "),
        other => other.to_string(),
    }
}

/// `termsUrl` and `terms_url` are both `terms-url`.
fn kebab_case(name: &str) -> String {
    let mut flag = String::new();
    let mut after_lower = false;
    for letter in name.trim_start_matches(['_', '-']).chars() {
        if letter.is_uppercase() && after_lower {
            flag.push('-');
        }
        after_lower = letter.is_lowercase() || letter.is_numeric();
        flag.extend(if letter == '_' { '-' } else { letter }.to_lowercase());
    }
    flag
}

/// The exact text of a file, or of standard input for `-`.
pub fn read_input(path: &str, stdin: Option<&File>) -> Result<String> {
    let read = || -> Result<String> {
        let file = match (path, stdin) {
            ("-" | "/dev/stdin", Some(stdin)) => stdin.try_clone()?,
            ("-", None) => anyhow::bail!("standard input carries the protocol"),
            _ => File::open(path)?,
        };
        if file.is_terminal() {
            tracing::info!("reading from the terminal; end with Ctrl-D");
        }
        let mut bytes = Vec::new();
        file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
        ensure!(bytes.len() <= MAX_BYTES, "it is over {} MiB; send less", MAX_BYTES >> 20);
        String::from_utf8(bytes).context("it is not UTF-8; convert it")
    };
    read().with_context(|| format!("cannot read {path}")).map_err(usage)
}

fn is_joined_option(word: &str) -> bool {
    let option = word.strip_prefix("--").and_then(|word| word.split_once('='));
    option.is_some_and(|(name, _)| GLOBAL_OPTIONS.contains(&name))
}

/// Joins a value that looks like one of our options to its flag. Otherwise the text in
/// `--terms "$TEXT"` could name a config, and so code to load.
pub fn protect_values(words: Vec<String>) -> Vec<String> {
    let mut protected: Vec<String> = Vec::new();
    for word in words {
        match protected.last_mut() {
            Some(flag)
                if is_joined_option(&word) && flag.starts_with("--") && !flag.contains('=') =>
            {
                *flag += &format!("={word}");
            }
            _ => protected.push(word),
        }
    }
    protected
}

/// Moves the flags of `options`, which all take a value, out of `words`. clap leaves the words after
/// a tool's or a pack's name unparsed, since their flags are not known until the packs are loaded.
pub fn take_own<T: Args>(options: &mut T, words: &mut Vec<String>) -> Result<()> {
    let command = T::augment_args_for_update(Command::new("packhost").no_binary_name(true));
    let mut own = Vec::new();
    let mut rest = std::mem::take(words).into_iter();
    while let Some(word) = rest.next() {
        let flag = word.strip_prefix("--").and_then(|flag| flag.split('=').next());
        if flag.is_none() || !command.get_arguments().any(|known| known.get_long() == flag) {
            words.push(word);
            continue;
        }
        let value = if word.contains('=') { None } else { rest.next() };
        own.extend([word].into_iter().chain(value));
    }
    let matches = command.try_get_matches_from(own).map_err(|error| mistake(&error))?;
    Ok(options.update_from_arg_matches(&matches)?)
}

fn mistake(error: &clap::Error) -> anyhow::Error {
    Usage(error.to_string().trim_start_matches("error: ").trim_end().into()).into()
}
