//! Compares a call's arguments with what it calls.

use packhost_plugin_api::text::{is_slip, nearest};

use super::chain::Arguments;
use super::{Fault, FindingKind};
use crate::library::{Kind, Parameter, ParameterKind, Signature};
use crate::lookup::Found;

/// `is_unbound` tells whether a method is taken from its class, and so may be given an instance.
pub fn faults(found: &Found, name: &str, given: &Arguments, is_unbound: bool) -> Vec<Fault> {
    let (detail, library) = (&found.detail, found.library());
    let signatures = &detail.signatures;
    // A docstring's call form often leaves parameters out.
    let is_hearsay =
        detail.location.is_none() && crate::docstring::call_form(&detail.doc).is_some();
    if found.doubt.is_some() || signatures.is_empty() || is_hearsay {
        return Vec::new();
    }
    let file = detail.location.map(|location| &library.about.files[location.file as usize]);
    let is_plain = !detail.is_unsure && file.is_some_and(|file| file.ends_with(".py"));
    // A wrapper may accept a keyword under an old name, and a model under its field's own.
    let is_mentioned = |keyword: &str| {
        // The same word in a sentence says nothing.
        let is_in = |text: &str| {
            text.match_indices(keyword).any(|(at, _)| {
                let after = text[at + keyword.len()..].trim_start_matches(' ');
                !text[..at].ends_with(|it: char| it == '_' || it.is_alphanumeric())
                    && after.starts_with(['"', '\'', '`', '*', '=', ':', '('])
            })
        };
        found.source().is_some_and(|source| is_in(&source))
            || is_in(&detail.doc)
            || library.member(found.route.symbol(), keyword).is_some()
    };
    let parameters = || signatures.iter().flat_map(|signature| &signature.parameters);
    let is_accepted = |keyword: &&String| {
        parameters()
            .any(|it| it.kind == ParameterKind::Kwargs || is_keyword(it) && it.name == **keyword)
            || is_unbound && *keyword == "self"
            || !is_plain && is_mentioned(keyword)
    };
    let unknown = |keyword: &String| {
        let names = || parameters().filter(|it| is_keyword(it)).map(|it| it.name.as_str());
        // A renamed keyword tends to keep its stem: `proxies` became `proxy`, not `cookies`.
        let stem = keyword.get(..4).unwrap_or(keyword);
        let near = nearest(keyword, names());
        let near = near
            .filter(|near| is_slip(keyword, near))
            .or_else(|| names().find(|name| name.starts_with(stem)))
            .or(near);
        Fault {
            kind: FindingKind::UnknownKeyword,
            message: format!("{name} takes no keyword `{keyword}`."),
            suggestions: Vec::from_iter(near.map(str::to_owned)),
        }
    };
    let mut faults: Vec<_> =
        given.keywords.iter().filter(|it| !is_accepted(it)).map(unknown).collect();

    let has_constructor =
        found.kind != Kind::Class || library.member(found.route.symbol(), "__init__").is_some();
    // A misspelt keyword is reported once, not also as the argument that it leaves missing.
    if faults.is_empty() && is_plain && has_constructor && !given.is_open && !is_unbound {
        let missing = missing(&signatures[0], given);
        faults.extend((!missing.is_empty()).then(|| Fault {
            kind: FindingKind::MissingArgument,
            message: format!("{name} needs `{}`.", missing.join("`, `")),
            suggestions: missing,
        }));
    }
    faults
}

fn is_keyword(parameter: &Parameter) -> bool {
    matches!(parameter.kind, ParameterKind::Positional | ParameterKind::KeywordOnly)
}

fn missing(signature: &Signature, given: &Arguments) -> Vec<String> {
    let is_given = |(at, parameter): &(usize, &Parameter)| {
        parameter.kind < ParameterKind::Args && *at < given.positional
            || given.keywords.contains(&parameter.name)
    };
    let parameters = signature.parameters.iter().enumerate().filter(|it| !is_given(it));
    parameters.filter(|(_, it)| it.is_required()).map(|(_, it)| it.name.clone()).collect()
}
