//! Merges what source, stub and interpreter say about how to call something.

use super::names::View;
use super::{Linker, ObjectId, Written};
use crate::docstring;
use crate::library::{DefaultValue, Parameter, ParameterKind, Signature};
use crate::names::{last_part, top_level};
use crate::scan::idioms::{Idiom, idiom};
use crate::scan::outline::Form;
use crate::scan::read;

const ENUMS: [&str; 5] = ["Enum", "IntEnum", "StrEnum", "Flag", "IntFlag"];

impl Linker<'_, '_> {
    /// The signature that runs, then the overloads.
    pub(super) fn signatures(&mut self, id: ObjectId, doc: &str) -> Vec<Signature> {
        let object = &self.objects[id];
        let mut overloads = object
            .written()
            .map(|written| &written.definition.overloads)
            .filter(|overloads| !overloads.is_empty())
            .last()
            .cloned()
            .unwrap_or_default();
        let mut declared = object.stub.as_ref().and_then(|stub| stub.definition.signature.clone());
        let mut running =
            object.source.as_ref().and_then(|source| source.definition.signature.clone());
        let seen = object.seen.and_then(|seen| seen.parameters.as_deref());
        if object.form() == Form::Class {
            let is_read =
                object.source.as_ref().is_some_and(|source| source.definition.class.is_some());
            let mut constructors = self
                .constructors(id)
                .into_iter()
                .map(|signature| Signature { returns: None, ..signature });
            let first = constructors.next();
            overloads = constructors.collect();
            (running, declared) = if is_read { (first, None) } else { (None, first) };
            overloads.splice(..0, declared.take_if(|first| first.when.is_some()));
        }
        let is_vague = Signature::is_vague;
        let observed = || {
            let is_declared = declared.is_some() || !overloads.is_empty();
            seen.and_then(from_call_form).filter(|seen| !is_declared || !is_vague(seen))
        };
        let mut first = running.or_else(observed);
        match (&mut first, declared) {
            (Some(first), Some(declared)) if is_vague(first) && !is_vague(&declared) => {
                overloads.insert(0, Signature { when: Some("stub".into()), ..declared })
            }
            (Some(first), Some(declared)) => annotate(first, declared),
            (None, declared) => first = declared,
            _ => {}
        }
        if first.is_none() && overloads.is_empty() {
            first =
                docstring::call_form(doc).and_then(|(parameters, _)| from_call_form(parameters));
        }
        first.into_iter().chain(overloads).collect()
    }

    fn constructors(&mut self, class: ObjectId) -> Vec<Signature> {
        let lineage: Vec<_> =
            std::iter::once(class).chain(self.ancestors(class).iter().copied()).collect();
        let mut catch_all = Vec::new();
        for (at, &class) in lineage.iter().enumerate() {
            if self.is_enum(class) {
                return Vec::from_iter(read::signature("value"));
            }
            for name in ["__init__", "__new__"] {
                let Some(method) = self.own_member(class, name) else { continue };
                let signatures =
                    self.deeper(|linker| Some(linker.signatures(method, ""))).unwrap_or_default();
                let is_model = |written: &Written| {
                    let is_home = |package: &str| package == top_level(&written.file.module.name);
                    idiom(&written.definition.name, is_home) == Some(Idiom::Model)
                };
                if at > 0 && self.objects[class].written().any(is_model) {
                    let mut signature = self.fields(&lineage[..at], true);
                    signature.parameters.extend(self.extra_fields(&lineage[..at]));
                    return vec![signature];
                } else if !signatures.first().is_none_or(Signature::is_vague) {
                    return if catch_all.is_empty() { signatures } else { catch_all };
                } else if catch_all.is_empty() && (name == "__init__" || at + 1 == lineage.len()) {
                    catch_all = signatures;
                }
            }
            let written = self.objects[class]
                .written()
                .find_map(|written| written.definition.class.as_deref());
            let derives_from = |name| {
                written.is_some_and(|class| class.bases.iter().any(|base| last_part(base) == name))
            };
            if catch_all.is_empty()
                && (written.is_some_and(|class| class.is_record)
                    || derives_from("NamedTuple")
                    || derives_from("TypedDict"))
            {
                let from = if derives_from("TypedDict") { 0 } else { at };
                return vec![self.fields(&lineage[from..], derives_from("TypedDict"))];
            }
        }
        catch_all
    }

    /// Spells out the keywords that the method `name` of `class` hands on through `**kwargs`.
    pub(super) fn with_forwarded(&mut self, class: ObjectId, name: &str) -> Option<Signature> {
        let lineage: Vec<_> =
            std::iter::once(class).chain(self.ancestors(class).iter().copied()).collect();
        let mut chain = lineage.into_iter().filter_map(|class| {
            let method = self.own_member(class, name)?;
            Some(self.objects[method].written().next().map(|written| written.definition.clone()))
        });
        let mut method = chain.next()??;
        let own = method.signature.clone()?;
        let mut whole = own.clone();
        let mut fixed = Vec::new();
        while let Some(forwarding) = &method.forwards {
            let Some(Some(base)) = chain.next() else { break };
            let Some(taken) = base.signature.as_ref().map(|base| &base.parameters) else { break };
            let by_position = taken.iter().take(forwarding.positional);
            let by_position = by_position.take_while(|each| !each.is_variadic());
            fixed.extend(
                by_position.map(|each| each.name.clone()).chain(forwarding.keywords.clone()),
            );
            let rest = whole.parameters.pop_if(|last| last.kind == ParameterKind::Kwargs);
            for parameter in taken {
                let is_keyword = matches!(
                    parameter.kind,
                    ParameterKind::Positional | ParameterKind::KeywordOnly
                );
                let is_known = whole.parameters.iter().any(|known| known.name == parameter.name);
                if is_keyword && !is_known && !fixed.contains(&parameter.name) {
                    whole
                        .parameters
                        .push(Parameter { kind: ParameterKind::KeywordOnly, ..parameter.clone() });
                }
            }
            let takes_more = taken.iter().any(|each| each.kind == ParameterKind::Kwargs);
            whole.parameters.extend(rest.filter(|_| takes_more));
            method = base;
        }
        let is_new = |each: &Parameter| !own.parameters.contains(each);
        whole
            .parameters
            .iter()
            .any(is_new)
            .then(|| Signature { when: Some(Signature::FORWARDED.into()), ..whole })
    }

    /// `enum` is not read, so a base of such a name that does lead somewhere is a library's own.
    pub(super) fn is_enum(&mut self, class: ObjectId) -> bool {
        let Some(Written { file, definition }) = self.objects[class].written().next().cloned()
        else {
            return false;
        };
        let mut bases = definition.class.iter().flat_map(|class| &class.bases);
        bases.any(|base| {
            ENUMS.contains(&last_part(base))
                && self.path(&file, base, View::at(definition.at)).is_none()
        })
    }

    /// The `**extra_data` of a Pydantic model that is configured to allow unknown fields.
    fn extra_fields(&self, lineage: &[ObjectId]) -> Option<Parameter> {
        let mut classes = lineage
            .iter()
            .filter_map(|&id| self.objects[id].source.as_ref()?.definition.class.as_deref());
        let config = classes.find_map(|class| {
            class.scope.history("model_config").last()?.bound.definition()?.value.as_deref()
        })?;
        let mut words = text_rank::identifiers(config).skip_while(|word| *word != "extra");
        (words.nth(1) == Some("allow"))
            .then(|| read::signature("**extra_data")?.parameters.pop())?
    }

    /// The constructor that a dataclass or the like gets from its fields, those of its bases first.
    fn fields(&self, lineage: &[ObjectId], all_keyword_only: bool) -> Signature {
        let mut parameters: Vec<Parameter> = Vec::new();
        let classes = lineage.iter().rev().filter_map(|&id| {
            self.objects[id].written().find_map(|written| written.definition.class.as_deref())
        });
        let is_plain_mixin =
            |at: usize, is_record: bool| !all_keyword_only && !is_record && at + 1 < lineage.len();
        for (_, class) in
            classes.enumerate().filter(|(at, class)| !is_plain_mixin(*at, class.is_record))
        {
            let mut definitions: Vec<_> = class
                .scope
                .bindings
                .iter()
                .filter_map(|binding| binding.bound.definition())
                .collect();
            definitions.sort_by_key(|definition| definition.at);
            let mut is_keyword_only = all_keyword_only || class.is_keyword_only;
            for (definition, field) in definitions
                .iter()
                .filter_map(|definition| Some((definition, definition.field.as_ref()?)))
            {
                if definition
                    .annotation
                    .as_deref()
                    .is_some_and(|annotation| annotation.ends_with("KW_ONLY"))
                {
                    is_keyword_only = true;
                } else if !definition.name.starts_with("__")
                    && !(all_keyword_only
                        && (definition.name.starts_with('_') || definition.name == "model_config"))
                {
                    let parameter = Parameter {
                        name: field.alias.as_ref().unwrap_or(&definition.name).clone(),
                        kind: if is_keyword_only || field.is_keyword_only {
                            ParameterKind::KeywordOnly
                        } else {
                            ParameterKind::Positional
                        },
                        annotation: definition.annotation.clone(),
                        default: field.default.clone(),
                        description: definition.doc.text().map(docstring::one_line),
                    };
                    match parameters.iter_mut().find(|known| known.name == parameter.name) {
                        Some(known) => *known = parameter,
                        None => parameters.push(parameter),
                    }
                }
            }
        }
        parameters.sort_by_key(|parameter| parameter.kind);
        Signature { parameters, ..Signature::default() }
    }
}

/// Gives a running signature the types, and any defaults it lacks, from the stub's.
fn annotate(running: &mut Signature, declared: Signature) {
    running.returns = running.returns.take().or(declared.returns);
    for stated in declared.parameters {
        if let Some(parameter) =
            running.parameters.iter_mut().find(|parameter| parameter.name == stated.name)
        {
            parameter.annotation = parameter.annotation.take().or(stated.annotation);
            if parameter.default == Some(DefaultValue::Code("...".into()))
                && stated.default.is_some()
            {
                parameter.default = stated.default;
            }
        }
    }
}

/// Reads a docstring's `a, b[, c]`, in which brackets mark what is optional.
pub fn from_call_form(parameters: &str) -> Option<Signature> {
    // Compiled code marks its receiver with `$`, and a default that it cannot spell with `<...>`.
    let parameters = match parameters.strip_prefix('$') {
        Some(bound) => {
            bound.split_once(',').map_or("", |(_, rest)| rest).trim_start_matches([',', ' ', '/'])
        }
        None => parameters,
    };
    let parameters = &parameters.replace("<unrepresentable>", "...");
    read::signature(parameters).or_else(|| {
        let (required, optional) = parameters.split_once('[')?;
        let pieces = |text: &str| {
            text.split([',', '[', ']'])
                .map(str::trim)
                .filter(|piece| !piece.is_empty())
                .map(str::to_owned)
                .collect::<Vec<_>>()
        };
        let with_default =
            |piece: String| if piece.contains(['=', '*', '/']) { piece } else { piece + "=..." };
        let all: Vec<_> = pieces(required)
            .into_iter()
            .chain(pieces(optional).into_iter().map(with_default))
            .collect();
        read::signature(&all.join(", "))
    })
}
