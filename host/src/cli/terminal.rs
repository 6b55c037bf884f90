//! Shows a call's progress to a person, and puts its questions to them.

use std::fs::File;
use std::io::{self, BufRead, BufReader, IsTerminal, Write};

use anyhow::{Result, anyhow};
use packhost_plugin_api::Progress;
use packhost_plugin_api::host::{Action, Question, UserAnswer, conform};
use serde_json::{Map, Value};

use super::flags;

/// The last line of stderr, while that is a terminal. Dropping it clears the line.
#[derive(Default)]
pub struct ProgressLine {
    is_shown: bool,
}

impl ProgressLine {
    pub fn show(&mut self, Progress { done, total, message, .. }: Progress) {
        if io::stderr().is_terminal() {
            let total = total.map(|total| format!("/{total}")).unwrap_or_default();
            let message = message.replace(char::is_control, " ");
            let _ = write!(io::stderr(), "\r\x1b[K[{done}{total}] {message:.70}");
            self.is_shown = true;
        }
    }

    pub fn clear(&mut self) {
        if std::mem::take(&mut self.is_shown) {
            let _ = write!(io::stderr(), "\r\x1b[K");
        }
    }
}

impl Drop for ProgressLine {
    fn drop(&mut self) {
        self.clear();
    }
}

/// Asks on the terminal. In a script or a pipe nobody can be asked, and the tool is told so.
pub async fn ask(question: Question, input: &File) -> Result<UserAnswer> {
    if !input.is_terminal() || !io::stderr().is_terminal() {
        return Ok(UserAnswer::unavailable());
    }
    let mut input = BufReader::new(input.try_clone()?);
    let answer = tokio::task::spawn_blocking(move || converse(&question, &mut input)).await?;
    Ok(answer.unwrap_or_else(|_| UserAnswer::cancel()))
}

/// Fails if the input ends.
fn converse(question: &Question, input: &mut impl BufRead) -> io::Result<UserAnswer> {
    writeln!(io::stderr(), "{}", printable(&question.message))?;
    let fields = question.schema.get("properties").and_then(Value::as_object);
    let required = question.schema.get("required").and_then(Value::as_array);
    let mut content = Map::new();
    for (name, schema) in fields.into_iter().flatten() {
        let is_required = required.is_some_and(|names| names.iter().any(|one| one == name));
        content
            .extend(fill_in(name, schema, is_required, input)?.map(|value| (name.clone(), value)));
    }
    let has_form = fields.is_some_and(|fields| !fields.is_empty());
    let is_yes = match &*prompt(if has_form { "Send? [Y/n]" } else { "Go on? [y/N]" }, input)? {
        "" => has_form,
        word => yes_or_no(word) == Some(true),
    };
    Ok(match is_yes {
        true => UserAnswer { action: Action::Accept, content: Some(content) },
        false => UserAnswer { action: Action::Decline, content: None },
    })
}

/// Asks for one field until the answer fits it.
fn fill_in(
    name: &str,
    schema: &Value,
    is_required: bool,
    input: &mut impl BufRead,
) -> io::Result<Option<Value>> {
    let item = schema.get("items").unwrap_or(schema);
    let mut label = schema["title"].as_str().unwrap_or(name).to_string();
    label.extend(schema["description"].as_str().map(|text| format!(" ({text})")));
    match &choices(item)[..] {
        [] if schema["type"] == "boolean" => label += " [y/n]",
        [] => {}
        all if schema["type"] == "array" => label += &format!(" [any of: {}]", all.join(", ")),
        all => label += &format!(" [one of: {}]", all.join(", ")),
    }
    label.extend(schema.get("default").map(|value| format!(" [default: {}]", flags::plain(value))));
    loop {
        let typed = prompt(&format!("  {}:", printable(&label)), input)?;
        let value = match &*typed {
            "" if is_required && schema.get("default").is_none() => Err(anyhow!("it is required")),
            "" => return Ok(schema.get("default").cloned()),
            list if schema["type"] == "array" => {
                list.split(',').map(|one| parse(one.trim(), item)).collect()
            }
            one => parse(one, schema),
        };
        match value {
            Ok(value) => return Ok(Some(value)),
            Err(problem) => writeln!(io::stderr(), "  {}", printable(&problem.to_string()))?,
        }
    }
}

fn parse(word: &str, schema: &Value) -> Result<Value> {
    let choices = choices(schema);
    if !choices.is_empty() {
        let choice = choices.into_iter().find(|choice| choice.eq_ignore_ascii_case(word));
        return choice.map(Value::from).ok_or_else(|| anyhow!("`{word}` is none of the choices"));
    }
    let value = match yes_or_no(word).filter(|_| schema["type"] == "boolean") {
        Some(switch) => switch.into(),
        None => flags::typed(word.into(), schema)?,
    };
    let problems = schema.as_object().map(|schema| conform::violations(&value, schema, "it"));
    problems.into_iter().flatten().next().map_or(Ok(value), |problem| Err(anyhow!(problem)))
}

/// The values of an enumeration, with or without titles.
fn choices(schema: &Value) -> Vec<&str> {
    let lists = ["enum", "oneOf", "anyOf"].into_iter().filter_map(|key| schema[key].as_array());
    lists.flatten().filter_map(|choice| choice.get("const").unwrap_or(choice).as_str()).collect()
}

fn yes_or_no(word: &str) -> Option<bool> {
    match &*word.to_lowercase() {
        "y" | "yes" => Some(true),
        "n" | "no" => Some(false),
        _ => None,
    }
}

fn prompt(label: &str, input: &mut impl BufRead) -> io::Result<String> {
    write!(io::stderr(), "{label} ")?;
    let line = input.lines().next().ok_or(io::ErrorKind::UnexpectedEof)??;
    Ok(line.trim().into())
}

/// A question may quote any text, which must not redraw what the user is agreeing to.
fn printable(text: &str) -> String {
    text.lines().map(crate::system::text_file::printable).collect::<Vec<_>>().join("\n")
}
