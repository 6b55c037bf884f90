//! One symbol as `get_symbol` returns it, cut in a fixed order when it must be.

use serde_json::{Map, Value, json};

use super::{clip, largest, size};
use crate::library::{Detail, Kind, Library, Route, SymbolId};
use crate::store::wire::{self, Semantics, Signature};

const MEMBER_SUMMARY_BYTES: usize = 120;

pub struct Entry<'a> {
    library: &'a Library,
    route: Route,
    /// The keys that are never cut.
    head: Map<String, Value>,
    detail: Detail,
    semantics: Semantics,
    signatures: Vec<Signature>,
    members: Vec<Value>,
}

/// How much of each part to show.
#[derive(Clone, Copy)]
struct Limits {
    examples: usize,
    signatures: usize,
    /// The bytes of each parameter's description.
    parameter_text: usize,
    description: usize,
    members: usize,
    /// Whether `usage_hints` repeats the optional parameters, as 1 or 0.
    optional_hints: usize,
    parameters: usize,
    /// Whether to show what is left once all else is cut, as 1 or 0.
    extras: usize,
}

type Limit = fn(&mut Limits) -> &mut usize;

/// Each step lowers one limit, to its floor at most. The signature and the opening of the
/// description are what an agent came for, so they go last.
const CUTS: [(Limit, usize); 16] = [
    (|limits| &mut limits.examples, 3),
    (|limits| &mut limits.signatures, 6),
    (|limits| &mut limits.description, 4000),
    (|limits| &mut limits.members, 150),
    (|limits| &mut limits.optional_hints, 0),
    (|limits| &mut limits.signatures, 1),
    (|limits| &mut limits.examples, 1),
    (|limits| &mut limits.parameter_text, 160),
    (|limits| &mut limits.description, 600),
    (|limits| &mut limits.examples, 0),
    (|limits| &mut limits.members, 10),
    (|limits| &mut limits.parameter_text, 0),
    (|limits| &mut limits.description, 0),
    (|limits| &mut limits.members, 0),
    (|limits| &mut limits.extras, 0),
    (|limits| &mut limits.parameters, 0),
];

/// Lists a class's or a module's members by name, special methods last.
pub fn members(library: &Library, route: &Route) -> Vec<Value> {
    let holder = route.symbol();
    let mut members = library.members(holder);
    members
        .sort_by_key(|&id| (library.symbol(id).name.starts_with("__"), &library.symbol(id).name));
    let item = |route: Route| {
        let symbol = library.symbol(route.symbol());
        json!({"id": library.id(&route), "kind": symbol.kind, "summary": clip(&symbol.summary, MEMBER_SUMMARY_BYTES)})
    };
    let is_child = |&module: &SymbolId| {
        library
            .symbol(module)
            .name
            .rsplit_once('.')
            .is_some_and(|(package, _)| package == library.symbol(holder).name)
    };
    let submodules = library
        .modules
        .iter()
        .copied()
        .filter(|_| library.symbol(holder).kind == Kind::Module)
        .filter(is_child);
    let submodules =
        submodules.filter(|&module| library.symbol(module).reach == crate::library::Reach::Public);
    members
        .into_iter()
        .map(|member| route.then(member))
        .chain(submodules.map(|module| library.route(module)))
        .map(item)
        .collect()
}

impl<'a> Entry<'a> {
    pub fn new(library: &'a Library, requested: &str, route: Route) -> Self {
        let id = route.symbol();
        let (symbol, detail) = (library.symbol(id), library.detail(id));
        let (semantics, mut signatures) =
            wire::write(&symbol.summary, &detail.signatures, detail.sections());
        signatures.iter_mut().for_each(|signature| signature.async_ = signature.is_async.take());
        let usual = library.route_through(route.holder(), id);
        let mut head = Map::new();
        head.insert("id".into(), requested.into());
        head.insert("kind".into(), json!(symbol.kind));
        head.insert("import".into(), library.import_line(&usual).into());
        if let Some(reason) = &detail.deprecation {
            head.insert("deprecated".into(), true.into());
            head.insert(
                "stability".into(),
                json!({"level": "deprecated", "notes": clip(reason, 400)}),
            );
        }
        Self {
            library,
            members: members(library, &route),
            route,
            head,
            detail,
            semantics,
            signatures,
        }
    }

    /// Renders as much as fits in `budget` bytes, or else the least that makes sense.
    pub fn fit(&self, budget: usize) -> Value {
        let parameters =
            || self.signatures.iter().flat_map(|signature| signature.params.iter().flatten());
        let texts = parameters().filter_map(|parameter| parameter.description.as_ref()).chain(
            self.signatures.iter().filter_map(|signature| signature.returns_description.as_ref()),
        );
        let mut limits = Limits {
            examples: self.semantics.examples.as_ref().map_or(0, Vec::len),
            signatures: self.signatures.len(),
            parameter_text: texts.map(String::len).max().unwrap_or(0).max(1),
            description: self.semantics.description.as_ref().map_or(0, String::len),
            members: self.members.len(),
            optional_hints: 1,
            parameters: parameters().count(),
            extras: 1,
        };
        let mut rendered = self.render(limits);
        for (limit, floor) in CUTS {
            let full = *limit(&mut limits);
            if full <= floor {
                continue;
            }
            if size(&rendered) <= budget {
                break;
            }
            let mut render_at = |count| {
                *limit(&mut limits) = count;
                self.render(limits)
            };
            rendered = render_at(floor);
            if size(&rendered) <= budget {
                let count =
                    largest(floor, full.min(budget), |count| size(&render_at(count)) <= budget);
                return render_at(count);
            }
        }
        rendered
    }

    fn render(&self, limits: Limits) -> Value {
        let mut entry = self.head.clone();
        let mut cut = Vec::new();
        if limits.extras > 0 {
            self.add_origin(&mut entry);
        }
        let mut semantics =
            Semantics { summary: self.semantics.summary.clone(), ..Semantics::default() };
        if let Some(description) = &self.semantics.description {
            semantics.description =
                (limits.description > 0).then(|| clip(description, limits.description));
            cut.extend(
                (description.len() > limits.description)
                    .then_some(("description_truncated", "doc")),
            );
        }
        if let Some(examples) = &self.semantics.examples {
            semantics.examples =
                (limits.examples > 0).then(|| examples[..limits.examples].to_vec());
            cut.extend((examples.len() > limits.examples).then_some(("examples_truncated", "doc")));
        }
        entry.insert("semantics".into(), json!(semantics));

        let mut signatures = self.signatures[..limits.signatures].to_vec();
        let mut is_text_cut = false;
        let mut is_list_cut = signatures.len() < self.signatures.len();
        for signature in &mut signatures {
            let parameters = signature.params.get_or_insert_default();
            is_list_cut |= parameters.len() > limits.parameters;
            parameters.truncate(limits.parameters);
            let texts = parameters
                .iter_mut()
                .map(|parameter| &mut parameter.description)
                .chain([&mut signature.returns_description]);
            for text in texts
                .filter(|text| text.as_ref().is_some_and(|text| text.len() > limits.parameter_text))
            {
                *text = text
                    .as_ref()
                    .filter(|_| limits.parameter_text > 20)
                    .map(|text| clip(text, limits.parameter_text));
                is_text_cut = true;
            }
            is_text_cut |= signature.raises.take_if(|_| limits.parameter_text == 0).is_some();
        }
        cut.extend(is_text_cut.then_some(("parameter_docs_truncated", "doc")));
        cut.extend(is_list_cut.then_some(("signatures_truncated", "signatures")));
        if let Some(first) = self.signatures.first() {
            entry.insert("signatures".into(), json!(signatures));
            if limits.extras > 0 {
                entry.insert("usage_hints".into(), self.usage_hints(first, limits));
            }
        }

        if !self.members.is_empty() || self.head["kind"] == "class" {
            entry.insert("members".into(), self.members[..limits.members].into());
        }
        let mut parts: Vec<_> = cut.iter().map(|(_, part)| format!("part=\"{part}\"")).collect();
        parts.dedup();
        entry.extend(cut.into_iter().map(|(flag, _)| (flag.into(), true.into())));
        if !parts.is_empty() {
            entry.insert(
                "more".into(),
                format!("For the rest, ask with {}.", parts.join(" or ")).into(),
            );
        }
        if limits.members < self.members.len() {
            entry.insert("members_truncated".into(), true.into());
            let hint = format!(
                "{} more: ask with part=\"members\", offset={}.",
                self.members.len() - limits.members,
                limits.members
            );
            entry.insert("members_hint".into(), hint.into());
        }
        entry.into()
    }

    /// Adds where it is defined, how else it is reached, and what type it has.
    fn add_origin(&self, entry: &mut Map<String, Value>) {
        let (library, detail, id) = (self.library, &self.detail, self.route.symbol());
        let aliases = library
            .public_ids(|other| other == library.symbol(id).target)
            .into_iter()
            .map(|(_, alias)| alias);
        let aliases: Vec<_> = aliases.filter(|alias| *alias != detail.key).take(12).collect();
        let is_value = self.signatures.is_empty();
        let optional = [
            ("resolved_via_alias", json!(Some(&detail.key).filter(|key| self.head["id"] != **key))),
            ("module", json!(detail.module())),
            ("aliases", json!(aliases)),
            (
                "file",
                json!(detail.location.map(|location| &library.about.files[location.file as usize])),
            ),
            ("line", json!(detail.location.map(|location| location.lines.0))),
            ("bases", json!(detail.bases)),
            ("type", json!(detail.annotation)),
            ("value", json!(detail.value)),
            ("type_classes", json!(Some(self.classes()).filter(|_| is_value))),
            ("requires", json!(detail.requires)),
        ];
        let is_present = |value: &Value| {
            !value.is_null() && value.as_array().is_none_or(|items| !items.is_empty())
        };
        entry.extend(
            optional
                .into_iter()
                .filter(|(_, value)| is_present(value))
                .map(|(key, value)| (key.into(), value)),
        );
        entry.extend(
            detail
                .extra
                .as_deref()
                .and_then(|extra| serde_json::from_str::<Map<_, _>>(extra).ok())
                .unwrap_or_default(),
        );
    }

    /// The ids of the classes that it gives. `Self` is the class that it was reached through.
    fn classes(&self) -> Vec<String> {
        let library = self.library;
        let mut returns = self
            .detail
            .signatures
            .iter()
            .filter_map(|signature| signature.returns.as_deref())
            .chain(self.detail.annotation.as_deref());
        let gives_self =
            returns.any(|returns| text_rank::identifiers(returns).any(|name| name == "Self"));
        let own = self
            .route
            .holder()
            .filter(|&holder| gives_self && library.symbol(holder).kind == Kind::Class);
        let classes = library.target(self.route.symbol()).yields.iter().copied().chain(own);
        let mut ids: Vec<_> = classes
            .filter_map(|class| library.reachable(class))
            .map(|class| library.id(&library.route(class)))
            .collect();
        ids.sort();
        ids.dedup();
        ids
    }

    fn usage_hints(&self, first: &Signature, limits: Limits) -> Value {
        let parameters =
            || first.params.iter().flatten().filter(|parameter| parameter.variadic != Some(true));
        let required = parameters().filter(|parameter| parameter.required == Some(true));
        let optional = parameters().filter(|parameter| parameter.required != Some(true));
        let mut hints = json!({"required_parameters": required.map(|each| json!({"name": each.name, "type": each.annotation})).collect::<Value>()});
        if limits.optional_hints > 0 {
            hints["optional_parameters"] = optional.map(|each| json!({"name": each.name, "type": each.annotation, "default": each.default})).collect();
        }
        hints["is_async"] = json!(first.async_);
        hints["return_type"] = json!(first.returns);
        let classes = self.classes();
        if !classes.is_empty() {
            hints["returns_classes"] = classes.into();
            hints["next"] = "get_symbol on returns_classes lists what the result can do.".into();
        }
        hints
    }
}
