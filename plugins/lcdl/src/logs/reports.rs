//! Reports that are written for programs: JUnit XML and SARIF.

use repo_files::Redacted;
use serde_json::Value;

use super::details::Details;
use super::{Fault, Finding, MAX_FAULTS, Outcome, Place, Reading, clean};
use crate::json::items;
use crate::pattern::pattern;

/// Returns `None` if the log holds no whole report. A runner's own output may stand around one.
pub(super) fn read(log: &str) -> Option<Reading> {
    junit(log).or_else(|| sarif(log))
}

fn junit(log: &str) -> Option<Reading> {
    let start = pattern!(r"(?m)(?:^|\?>)\x{feff}?\s*(<testsuites?)[\s>]").captures(log)?.get(1)?;
    let close = format!("</{}>", &start.as_str()[1..]);
    let xml = log.get(start.start()..log.rfind(&close)? + close.len())?;
    // Several reports may have been joined, and each may have its declaration.
    let xml = format!("<all>{}</all>", pattern!(r"<\?xml[^>]*>").replace_all(xml, ""));
    // XML's own rule, which quick-xml leaves to its callers.
    let xml = xml.replace("\r\n", "\n");
    let mut reader = quick_xml::Reader::from_str(&xml);

    let (mut faults, mut ran) = (Vec::new(), 0_usize);
    let (mut test, mut declared) = (None, None);
    loop {
        use quick_xml::events::Event;
        let (tag, has_text) = match reader.read_event().ok()? {
            Event::Start(tag) => (tag, true),
            Event::Empty(tag) => (tag, false),
            Event::Eof => break,
            _ => continue,
        };
        let attribute = |name: &str| {
            let value = tag.try_get_attribute(name).ok()??.value;
            Some(unescaped(&String::from_utf8_lossy(&value)))
        };
        match tag.name().as_ref() {
            b"testcase" => {
                ran += 1;
                test = attribute("name");
                let line = attribute("line").and_then(|line| line.parse().ok());
                declared = attribute("file").zip(line).map(|(path, line)| Place::new(&path, line));
            }
            b"skipped" => ran = ran.saturating_sub(1),
            b"failure" | b"error" if faults.len() < MAX_FAULTS => {
                let span = if has_text { reader.read_to_end(tag.name()).ok()? } else { 0..0 };
                let text = unescaped(xml.get(span.start as usize..span.end as usize)?);
                let text = clean::without_terminal_codes(&text);
                let details = Details::of(&text.lines().collect::<Vec<_>>());
                let stated = attribute("message").filter(|_| !details.is_recognised);
                faults.push(Fault {
                    test: test.clone(),
                    place: details.place.or(declared.clone()),
                    error: stated.filter(|stated| !stated.is_empty()).unwrap_or(details.error),
                });
            }
            _ => {}
        }
    }
    let otherwise = if ran > 0 { Outcome::Passed } else { Outcome::NoTests };
    Some(reading(faults, Finding::FailedTests, otherwise))
}

/// Escapes can hide a secret from the redaction of the whole log, so the text is redacted again.
fn unescaped(xml: &str) -> String {
    let text = match xml.trim().strip_prefix("<![CDATA[") {
        Some(text) => text.trim_end_matches("]]>").to_owned(),
        None => quick_xml::escape::unescape(xml).map_or_else(|_| xml.to_owned(), Into::into),
    };
    Redacted::message(text).into_string()
}

fn sarif(log: &str) -> Option<Reading> {
    let start =
        pattern!(r"(?m)^\x{feff}?(\{)").captures(log).filter(|_| log.contains("\"runs\""))?;
    let json = serde_json::Deserializer::from_str(&log[start.get(1)?.start()..]);
    let report: Value = json.into_iter().next()?.ok()?;
    let results: Vec<_> =
        report["runs"].as_array()?.iter().flat_map(|run| items(&run["results"])).collect();
    // A result without a level is a warning.
    let at_level = |wanted: &str| -> Vec<_> {
        let is_open = |result: &&&Value| {
            result["level"].as_str().unwrap_or("warning") == wanted
                && result["kind"].as_str().is_none_or(|kind| kind == "fail")
                && items(&result["suppressions"]).is_empty()
        };
        results.iter().filter(is_open).take(MAX_FAULTS).map(|result| sarif_fault(result)).collect()
    };
    let errors = at_level("error");
    let warnings = at_level("warning");
    Some(if errors.is_empty() && !warnings.is_empty() {
        Reading { finding: Finding::Diagnostics(warnings), outcome: Outcome::Unknown }
    } else {
        reading(errors, Finding::Diagnostics, Outcome::Passed)
    })
}

fn sarif_fault(result: &Value) -> Fault {
    let location = &result["locations"][0]["physicalLocation"];
    let place = location["artifactLocation"]["uri"].as_str().map(|uri| {
        let path = percent_encoding::percent_decode_str(uri).decode_utf8_lossy();
        Place::new(&path, location["region"]["startLine"].as_u64().unwrap_or(1))
    });
    let said = [&result["ruleId"], &result["message"]["text"]].map(Value::as_str);
    let error = Redacted::message(said.into_iter().flatten().collect::<Vec<_>>().join(" "));
    Fault { test: None, place, error: error.into_string() }
}

fn reading(faults: Vec<Fault>, finding: fn(Vec<Fault>) -> Finding, otherwise: Outcome) -> Reading {
    if faults.is_empty() {
        let telling = vec!["the report lists no failure".to_owned()];
        let finding = Finding::NotUnderstood { telling, stable: String::new() };
        return Reading { finding, outcome: otherwise };
    }
    Reading { finding: finding(faults), outcome: Outcome::Failed }
}
