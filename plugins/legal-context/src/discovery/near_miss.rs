//! What a discovery file may hold, though its seller probably meant something else.

use url::Url;

use super::rules::{FILE_MEMBERS, Finding, Members, Rule};
use crate::fetch::{MAX_URL_BYTES, has_credentials, https_url};
use crate::json::Json;
use crate::quote::untrusted;
use crate::spec::{FORMATS, READABLE_FORMATS, VERSION};
use crate::spelling::resembles;

/// Bounds the work and the answer for a file with very many unknown members.
const MAX_KEYS_EXAMINED: usize = 30;
const MAX_KEY_BYTES: usize = 40;

/// Members of the drafts, and what took their place.
const DRAFT_MEMBERS: [(&str, &str); 2] = [("contentHash", "atrHash"), ("hashAlgorithm", "atrHash")];
const DRAFT_FORMAT: &str = "agentic-transaction-record-v1";

const MISSPELT: &str = "misspelt-member";

/// Looks at a value that its rule admits.
pub fn in_value(value: &Json, rule: Rule, pointer: &str) -> Option<Finding> {
    let text = value.as_str()?;
    let (code, predicate) = match rule {
        Rule::Format if READABLE_FORMATS.contains(&text) => return None,
        Rule::Format => ("unreadable-format", about_format(text)),
        Rule::Hash | Rule::ClauseId if text.bytes().any(|byte| byte.is_ascii_uppercase()) => (
            "upper-case-hash",
            "has capitals, which the published schema refuses: use lower case".into(),
        ),
        Rule::TermsUrl
            if text.len() > MAX_URL_BYTES
                || https_url(text).is_none_or(|url| has_credentials(&url)) =>
        {
            let needs = format!("a host, no credentials and at most {MAX_URL_BYTES} bytes");
            ("unfetchable-url", format!("cannot be fetched: it needs {needs}"))
        }
        Rule::Link if Url::parse(text).is_err() => ("not-a-url", "should be a whole URL".into()),
        _ => return None,
    };
    Some(Finding { pointer: pointer.into(), code, message: format!("{pointer} {predicate}.") })
}

fn about_format(format: &str) -> String {
    let what = match format {
        DRAFT_FORMAT => format!("is a format of the drafts before {VERSION}"),
        _ if FORMATS.contains(&format) => format!("is {format}, which is not machine-readable"),
        _ => match FORMATS.into_iter().find(|token| resembles(format, token)) {
            Some(token) => format!("is no known token (did you mean {token}?)"),
            None => "is no known token".into(),
        },
    };
    format!("{what}, so buyers halt; they accept {}", READABLE_FORMATS.join(", "))
}

/// Looks for unknown keys that resemble a known member.
pub fn in_keys(object: &Json, known: &Members, pointer: &str) -> Vec<Finding> {
    let finding = |Misnamed { key, code, message, .. }| {
        let pointer = format!("{pointer}/{}", key.replace('~', "~0").replace('/', "~1"));
        Finding { pointer, code, message }
    };
    misnamed(object, known).map(finding).collect()
}

/// Says why a file has no `atrHash`, if it seems to have meant one.
pub fn for_hash(file: &Json) -> Option<String> {
    misnamed(file, FILE_MEMBERS)
        .find(|member| member.meant == "atrHash")
        .map(|member| member.message)
}

/// Names the first few misspellings of the members that a verdict rests on.
pub fn for_payment(file: &Json) -> Vec<String> {
    const DECISIVE: [&str; 4] = ["terms", "termsFormat", "atrHash", "acceptanceRequired"];
    misnamed(file, FILE_MEMBERS)
        .filter(|member| member.code == MISSPELT && DECISIVE.contains(&member.meant))
        .map(|Misnamed { key, meant, .. }| {
            format!("The discovery file has {}, which was ignored but may mean {meant}. Ask the seller.", untrusted(key))
        })
        .take(3)
        .collect()
}

struct Misnamed<'a> {
    key: &'a str,
    meant: &'static str,
    code: &'static str,
    message: String,
}

fn misnamed<'a>(object: &'a Json, known: &Members) -> impl Iterator<Item = Misnamed<'a>> {
    let names: Vec<_> = known.iter().map(|(name, _)| *name).collect();
    let absent: Vec<_> = names.iter().copied().filter(|name| object.get(name).is_none()).collect();
    let keys = object.members().iter().map(|(key, _)| &**key);
    let unknown = keys.filter(move |key| {
        key.len() <= MAX_KEY_BYTES && !known.iter().any(|(name, _)| name == key)
    });
    unknown.take(MAX_KEYS_EXAMINED).filter_map(move |key| {
        let draft = DRAFT_MEMBERS.iter().find(|(old, new)| *old == key && names.contains(new));
        if let Some(&(_, meant)) = draft {
            let message = format!(
                "{key} is from the drafts before {VERSION} and is ignored: declare the SHA-256 of \
                 the terms as {meant}."
            );
            return Some(Misnamed { key, meant, code: "draft-member", message });
        }
        // Some parsers ignore letter case, so such a twin matters even beside the real member.
        let twin = names.iter().copied().find(|name| name.eq_ignore_ascii_case(key));
        let meant = twin.or_else(|| absent.iter().copied().find(|name| resembles(key, name)))?;
        let message = format!("{} is unknown and ignored. Did you mean {meant}?", untrusted(key));
        Some(Misnamed { key, meant, code: MISSPELT, message })
    })
}
