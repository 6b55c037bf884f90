//! One symbol as `get_symbol` returns it, cut in a fixed order when it must be.

use packhost_plugin_api::text::{clip_bytes, json_size};
use serde_json::{Map, Value, json};

use crate::library::{Kind, Library, Route, SymbolId};
use crate::lookup::Found;
use crate::store::wire::{self, Semantics, Signature};

const MEMBER_SUMMARY_BYTES: usize = 120;

pub struct Entry<'a> {
    pub(super) found: &'a Found,
    /// The keys that are never cut.
    head: Map<String, Value>,
    pub(super) semantics: Semantics,
    pub(super) signatures: Vec<Signature>,
    pub(super) members: Vec<Value>,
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
    parameters: usize,
    /// Whether `usage_hints` repeats the optional parameters.
    has_optional_hints: bool,
    /// Whether to show `usage_hints`, and where the symbol is defined.
    has_extras: bool,
}

const WHOLE: Limits = Limits {
    examples: usize::MAX,
    signatures: usize::MAX,
    parameter_text: usize::MAX,
    description: usize::MAX,
    members: usize::MAX,
    parameters: usize::MAX,
    has_optional_hints: true,
    has_extras: true,
};
const LONG: Limits = Limits {
    examples: 3,
    signatures: 6,
    description: 4000,
    members: 120,
    has_optional_hints: false,
    ..WHOLE
};
const SHORT: Limits = Limits {
    examples: 0,
    signatures: 2,
    description: 600,
    parameter_text: 120,
    members: 15,
    ..LONG
};
const SIGNATURE: Limits = Limits {
    signatures: 1,
    description: 0,
    parameter_text: 0,
    members: 0,
    has_extras: false,
    ..SHORT
};
/// The first that fits is used. What it leaves out can be paged through by `part`.
const CUTS: [Limits; 5] = [WHOLE, LONG, SHORT, SIGNATURE, Limits { parameters: 0, ..SIGNATURE }];

/// Lists a class's or a module's members by name, special methods last.
pub fn members(library: &Library, route: &Route) -> Vec<Value> {
    let holder = route.symbol();
    let mut members = library.members(holder);
    members
        .sort_by_key(|&id| (library.symbol(id).name.starts_with("__"), &library.symbol(id).name));
    let item = |route: Route| {
        let symbol = library.symbol(route.symbol());
        json!({"id": library.id(&route), "kind": symbol.kind, "summary": clip_bytes(&symbol.summary, MEMBER_SUMMARY_BYTES)})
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

/// Says so where a signature is only what the source suggests.
pub(super) fn approximation(found: &Found) -> Option<String> {
    let doubt = found
        .doubt
        .as_ref()
        .filter(|_| found.import_error.is_none() && found.kind != Kind::Attribute)?;
    Some(format!("Running code may change this, and it could not be checked: {doubt}."))
}

impl<'a> Entry<'a> {
    pub fn new(requested: &str, found: &'a Found) -> Self {
        let (library, route, detail) = (found.library(), &found.route, &found.detail);
        let sections = detail.sections();
        let summary = Some(sections.summary.clone()).filter(|summary| !summary.is_empty());
        let summary = summary.unwrap_or_else(|| library.symbol(route.symbol()).summary.clone());
        let (semantics, mut signatures) = wire::write(&summary, &detail.signatures, sections);
        signatures.iter_mut().for_each(|signature| signature.async_ = signature.is_async.take());
        let mut head = Map::new();
        head.insert("id".into(), requested.into());
        head.insert("kind".into(), json!(found.kind));
        head.insert("import".into(), found.import.as_str().into());
        let cautions = [
            ("usage", library.usage(route)),
            ("import_error", found.import_error.clone()),
            ("approximate", approximation(found)),
            ("doc_inherited_from", detail.doc_from.clone()),
        ];
        head.extend(
            cautions.into_iter().filter_map(|(key, text)| Some((key.into(), text?.into()))),
        );
        if let Some(reason) = &detail.deprecation {
            head.insert("deprecated".into(), true.into());
            head.insert(
                "stability".into(),
                json!({"level": "deprecated", "notes": clip_bytes(reason, 400)}),
            );
        }
        Self { found, head, semantics, signatures, members: members(library, route) }
    }

    /// Renders as much as fits in `budget` bytes, or else the least that makes sense.
    pub fn fit(&self, budget: usize) -> Value {
        let mut rendered = Value::Null;
        for limits in CUTS {
            rendered = self.render(limits);
            if json_size(&rendered) <= budget {
                break;
            }
        }
        rendered
    }

    fn render(&self, limits: Limits) -> Value {
        let mut entry = self.head.clone();
        let mut cut = Vec::new();
        if limits.has_extras {
            self.add_origin(&mut entry);
        }
        let mut semantics =
            Semantics { summary: self.semantics.summary.clone(), ..Semantics::default() };
        if let Some(description) = &self.semantics.description {
            semantics.description =
                (limits.description > 0).then(|| clip_bytes(description, limits.description));
            cut.extend(
                (description.len() > limits.description)
                    .then_some(("description_truncated", "doc")),
            );
        }
        if let Some(examples) = &self.semantics.examples {
            semantics.examples = (limits.examples > 0)
                .then(|| examples.iter().take(limits.examples).cloned().collect());
            cut.extend((examples.len() > limits.examples).then_some(("examples_truncated", "doc")));
        }
        entry.insert("semantics".into(), json!(semantics));

        let mut signatures: Vec<_> =
            self.signatures.iter().take(limits.signatures).cloned().collect();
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
                    .map(|text| clip_bytes(text, limits.parameter_text));
                is_text_cut = true;
            }
            is_text_cut |= signature.raises.take_if(|_| limits.parameter_text == 0).is_some();
        }
        cut.extend(is_text_cut.then_some(("parameter_docs_truncated", "doc")));
        cut.extend(is_list_cut.then_some(("signatures_truncated", "signatures")));
        if let Some(first) = self.signatures.first() {
            entry.insert("signatures".into(), json!(signatures));
            if limits.has_extras {
                entry.insert("usage_hints".into(), self.usage_hints(first, limits));
            }
        }

        if !self.members.is_empty() || self.head["kind"] == "class" {
            entry.insert(
                "members".into(),
                self.members.iter().take(limits.members).cloned().collect(),
            );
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
        let (library, detail, id) =
            (self.found.library(), &self.found.detail, self.found.route.symbol());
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
    pub(super) fn classes(&self) -> Vec<String> {
        let library = self.found.library();
        let mut returns = self
            .found
            .detail
            .signatures
            .iter()
            .filter_map(|signature| signature.returns.as_deref())
            .chain(self.found.detail.annotation.as_deref());
        let gives_self =
            returns.any(|returns| text_rank::identifiers(returns).any(|name| name == "Self"));
        let own = self
            .found
            .route
            .holder()
            .filter(|&holder| gives_self && library.symbol(holder).kind == Kind::Class);
        let classes = library.target(self.found.route.symbol()).yields.iter().copied().chain(own);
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
        if limits.has_optional_hints {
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
