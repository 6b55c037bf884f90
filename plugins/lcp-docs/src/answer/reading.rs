//! A symbol as a model reads it: like a stub, with the least of its docs that makes it usable.

use packhost_plugin_api::text::{clip, listed, take_fitting};

use super::entry::{Entry, approximation};
use crate::docstring::one_line;
use crate::library::{Kind, Parameter, Signature};

const MAX_SIGNATURES: usize = 3;
const MAX_PRIVATE_PARAMETERS: usize = 5;
/// For the docs of all parameters together, and of each.
const PARAMETER_DOCS_CHARS: usize = 900;
const PARAMETER_DOC_CHARS: std::ops::RangeInclusive<usize> = 45..=140;
const MEMBERS_CHARS: usize = 900;

impl Entry<'_> {
    pub fn reading(&self) -> String {
        let (found, detail) = (self.found, &self.found.detail);
        let library = found.library();
        let mut lines = vec![found.import.clone()];
        lines.extend(found.import_error.iter().map(|error| format!("# FAILS HERE: {error}")));
        lines.extend(library.usage(&found.route).map(|usage| format!("# use: {usage}")));
        let mut more = Vec::new();
        let names = found.route.steps().iter().skip(1).map(|&id| library.symbol(id).name.as_str());
        let name = names.collect::<Vec<_>>().join(".");
        let signatures = &detail.signatures;
        lines.extend(signatures.iter().take(MAX_SIGNATURES).map(|it| self.declaration(&name, it)));
        if signatures.len() > MAX_SIGNATURES {
            more.push("signatures");
        } else if signatures.is_empty() && found.kind != Kind::Module {
            let annotation = detail.annotation.as_ref().map(|kind| format!(": {kind}"));
            let value = detail.value.as_ref().map(|value| format!(" = {}", clip(value, 120)));
            lines.push(match found.kind {
                Kind::Class => format!("class {name}"),
                Kind::Function | Kind::Method => format!("def {name}(…)  # parameters unknown"),
                _ => {
                    format!("{name}{}{}", annotation.unwrap_or_default(), value.unwrap_or_default())
                }
            });
        }
        lines.extend(approximation(found).map(|note| format!("  Approximate: {note}")));
        let deprecation = detail.deprecation.as_ref();
        lines.extend(deprecation.map(|reason| format!("  DEPRECATED. {}", clip(reason, 200))));
        if detail.is_documented() {
            let base = detail.doc_from.as_ref().map(|base| format!(" (inherited from {base})"));
            lines.push(format!("  {}{}", self.semantics.summary, base.unwrap_or_default()));
        }
        let (documented, is_cut) = self.parameter_docs();
        lines.extend(documented);
        if is_cut || self.semantics.description.is_some() || self.semantics.examples.is_some() {
            more.push("doc");
        }
        let classes = self.classes();
        if !classes.is_empty() {
            lines.push(format!("  gives: {}", classes.join(", ")));
        }
        let ids = self.members.iter().filter_map(|member| member["id"].as_str());
        let names = ids.filter_map(|id| id.trim_end_matches(':').rsplit([':', '#', '.']).next());
        let names: Vec<_> = names.filter(|name| !name.starts_with("__")).collect();
        if !names.is_empty() {
            let shown = take_fitting(&names, MEMBERS_CHARS, |name| name.len() + 2);
            lines.push(format!("  members: {}", listed(&names, shown.len())));
            more.extend((shown.len() < names.len()).then_some("members"));
        }
        if !more.is_empty() {
            lines.push(format!("  more: part={}", more.join("|")));
        }

        lines.join("\n")
    }

    fn declaration(&self, name: &str, signature: &Signature) -> String {
        let own = &self.found.detail.signatures[0];
        if signature.when.as_deref() == Some(Signature::FORWARDED) {
            let is_new = |name: &str| own.parameters.iter().all(|own| own.name != name);
            let parameters = signature.parameters.iter().filter(|each| is_new(&each.name));
            let added =
                Signature { parameters: parameters.cloned().collect(), ..Signature::default() };
            return format!("  also takes {added}");
        }
        let keyword = match self.found.kind {
            Kind::Class => "class",
            _ if signature.is_async => "async def",
            _ => "def",
        };
        // Options such as those of pydantic's settings would bury the parameters that matter.
        let is_private = |each: &Parameter| each.name.starts_with('_') && each.default.is_some();
        let mut shown = signature.clone();
        let mut remarks = Vec::from_iter(signature.when.as_ref().map(|when| clip(when, 80)));
        let private = signature.parameters.iter().filter(|each| is_private(each)).count();
        if private > MAX_PRIVATE_PARAMETERS {
            shown.parameters.retain(|each| !is_private(each));
            remarks.push(format!("without {private} optional `_…` parameters (part=signatures)"));
        }
        let remarks: String = remarks.iter().map(|remark| format!("  # {remark}")).collect();
        format!("{keyword} {name}{shown}{remarks}")
    }

    /// A line for each documented parameter within the budget, and whether any text was left out.
    fn parameter_docs(&self) -> (Vec<String>, bool) {
        let parameters = self.signatures.iter().flat_map(|it| it.params.iter().flatten());
        let mut docs: Vec<(&str, String)> = Vec::new();
        for parameter in parameters {
            let is_new = docs.iter().all(|(name, _)| *name != parameter.name);
            let text = parameter.description.as_deref().filter(|_| is_new);
            docs.extend(text.map(|text| (parameter.name.as_str(), one_line(text))));
        }
        let share = (PARAMETER_DOCS_CHARS / docs.len().max(1))
            .clamp(*PARAMETER_DOC_CHARS.start(), *PARAMETER_DOC_CHARS.end());
        let shown = docs.iter().take(PARAMETER_DOCS_CHARS / share);
        let lines: Vec<_> =
            shown.map(|(name, text)| format!("  {name}: {}", clip(text, share))).collect();
        let is_cut = lines.len() < docs.len() || docs.iter().any(|(_, text)| text.len() > share);
        (lines, is_cut)
    }
}
