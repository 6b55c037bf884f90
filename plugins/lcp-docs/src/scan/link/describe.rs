//! Says what an object is: its kind, docs, signatures and the classes that it gives.

use super::names::View;
use super::{File, Linker, ModuleRef, ObjectId, Target, Written};
use crate::docstring;
use crate::library::{Detail, Signature};
use crate::names::last_part;
use crate::scan::outline::{Doc, Form};

/// Calls whose result is used as their first argument would be.
const WRAPPERS: [&str; 6] =
    ["partial", "partialmethod", "staticmethod", "classmethod", "update_wrapper", "cache"];

pub struct Description {
    pub form: Form,
    /// All but the key and the location, which the publisher knows.
    pub detail: Detail,
    /// The class that it is an instance of.
    pub instance_of: Option<ObjectId>,
    /// Whether a function of the library built it, so that only running can say what it is.
    pub is_generated: bool,
}

impl Linker<'_, '_> {
    /// Applies the docstrings that a module attaches after the fact.
    pub(super) fn apply_doc_patches(&mut self, module: &ModuleRef) {
        let file = File::source(module);
        for patch in module.source.iter().flat_map(|source| &source.doc_patches) {
            let target = match &patch.module {
                Some(other) => self.module(other).and_then(|other| {
                    let (name, member) =
                        patch.target.split_once('.').unwrap_or((&patch.target, ""));
                    let id = self.attribute(&other, name)?.object()?;
                    if member.is_empty() { Some(id) } else { self.own_member(id, member) }
                }),
                None => self.path(&file, &patch.target, View::RUNNING).and_then(Target::object),
            };
            let Some(id) = target else { continue };
            match self.doc_text(&file, &patch.doc) {
                Some(text) => self.objects[id].patch = Some(text),
                None => self.objects[id].has_computed_doc = true,
            }
        }
    }

    fn doc_text(&mut self, file: &File, doc: &Doc) -> Option<String> {
        match doc {
            Doc::Of(path) => self.deeper(|linker| {
                let original = linker.path(file, path, View::RUNNING)?.object()?;
                linker.own_doc(original)
            }),
            _ => doc.text().map(str::to_owned),
        }
    }

    /// The docstring as it is when the code runs, or else as the stub has it.
    fn own_doc(&mut self, id: ObjectId) -> Option<String> {
        let object = &self.objects[id];
        let seen =
            object.seen.and_then(|seen| seen.doc.clone()).filter(|doc| !doc.trim().is_empty());
        let is_prose = |doc: &String| !docstring::without_call_forms(doc).trim().is_empty();
        let written: Vec<_> = object.written().cloned().collect();
        // The doc under an assignment is about the variable; the running one may be its type's.
        let of_variable = object
            .source
            .as_ref()
            .filter(|source| source.definition.form == Form::Variable)
            .and_then(|source| source.definition.doc.text());
        let known = of_variable
            .map(str::to_owned)
            .or(seen.clone().filter(is_prose))
            .or(object.patch.clone());
        known
            .or_else(|| {
                written
                    .iter()
                    .find_map(|written| self.doc_text(&written.file, &written.definition.doc))
            })
            .or(seen)
    }

    /// Describes an object, which is the member `name` of `class` if one is given.
    pub(super) fn describe(
        &mut self,
        id: ObjectId,
        class: Option<(ObjectId, &str)>,
    ) -> Description {
        let object = &self.objects[id];
        let written: Vec<_> = object.written().cloned().collect();
        let field = |get: fn(&Written) -> &Option<String>| {
            written.iter().find_map(|written| get(written).clone())
        };
        let mut detail = Detail {
            annotation: field(|written| &written.definition.annotation)
                .or(object.seen.and_then(|seen| seen.annotation.clone())),
            value: field(|written| &written.definition.value)
                .or(object.seen.and_then(|seen| seen.value.clone())),
            deprecation: field(|written| &written.definition.deprecation),
            bases: written
                .iter()
                .find_map(|written| Some(written.definition.class.as_ref()?.bases.clone()))
                .unwrap_or_default(),
            is_fixture: written.iter().any(|written| written.definition.is_fixture),
            ..Detail::default()
        };
        let form = object.form();
        detail.doc = self.own_doc(id).unwrap_or_default();
        if matches!(form, Form::Function | Form::Class) {
            detail.signatures = self.signatures(id, &detail.doc);
        }
        // A plain function that a class body takes in becomes a method.
        if class.is_some() && written.first().is_some_and(|written| written.definition.is_unbound) {
            let bound = detail.signatures.iter_mut().filter(|signature| {
                signature.parameters.first().is_some_and(|first| !first.is_variadic())
            });
            bound.for_each(|signature| drop(signature.parameters.remove(0)));
        }
        let forwarded = match (form, class) {
            (Form::Class, _) => {
                self.with_forwarded(id, "__init__").map(|it| Signature { returns: None, ..it })
            }
            (Form::Function, Some((class, name)))
                if written.iter().any(|it| it.definition.forwards.is_some()) =>
            {
                self.with_forwarded(class, name)
            }
            _ => None,
        };
        let after_first = detail.signatures.len().min(1);
        detail.signatures.splice(after_first..after_first, forwarded);
        let mut description = Description { form, detail, instance_of: None, is_generated: false };
        if let Some(variable) =
            written.iter().find(|written| written.definition.form == Form::Variable)
        {
            self.deeper(|linker| {
                linker.describe_value(variable, class.map(|(class, _)| class), &mut description)
            });
        }
        let Description { form, detail, .. } = &mut description;
        if matches!(form, Form::Function | Form::Class) {
            (detail.annotation, detail.value) = (None, None);
        }
        // A deprecated base or constructor says nothing of this object, so this comes first.
        detail.deprecation =
            detail.deprecation.take().or_else(|| docstring::deprecation(&detail.doc));
        if detail.doc.is_empty() {
            (detail.doc, detail.doc_from) = self.inherited_doc(id, class).unwrap_or_default();
        } else if *form == Form::Class
            && let Some(more) = self
                .own_member(id, "__init__")
                .filter(|&init| self.objects[init].source.is_some())
                .and_then(|init| self.own_doc(init))
        {
            // The constructor's docstring is where many libraries describe a class's arguments.
            detail.doc =
                format!("{}\n\n{}", docstring::dedent(&detail.doc), docstring::dedent(&more));
        }
        description
    }

    /// A docstring for an object that has none, with the name of the base that it comes from.
    fn inherited_doc(
        &mut self,
        id: ObjectId,
        class: Option<(ObjectId, &str)>,
    ) -> Option<(String, Option<String>)> {
        let (class, member) = match self.objects[id].form() {
            Form::Class => (id, None),
            _ => class.map(|(class, name)| (class, Some(name)))?,
        };
        if member.is_none()
            && let Some(doc) = self.own_member(id, "__init__").and_then(|init| self.own_doc(init))
        {
            return Some((doc, None));
        }
        self.ancestors(class).iter().find_map(|&base| {
            let documented = member.map_or(Some(base), |name| self.own_member(base, name))?;
            Some((self.own_doc(documented)?, self.objects[base].name()))
        })
    }

    /// Learns more about a variable from what is called to make it.
    fn describe_value(
        &mut self,
        variable: &Written,
        class: Option<ObjectId>,
        description: &mut Description,
    ) -> Option<()> {
        let definition = &variable.definition;
        let body = class.and_then(|class| self.objects[class].source.clone());
        let follow = |linker: &mut Self, path: &str| match &body {
            Some(body) if !definition.is_on_instances => linker.in_class(body, path, definition.at),
            _ => linker
                .path(
                    &variable.file,
                    path,
                    View::at(if definition.is_on_instances { u32::MAX } else { definition.at }),
                )?
                .object(),
        };
        let maker = match &definition.call {
            Some(call) => follow(self, &call.callee),
            None => {
                let declared = definition
                    .annotation
                    .as_deref()?
                    .trim_start_matches("Final[")
                    .split(['[', ']'])
                    .next()?;
                let declared = self.path(&variable.file, declared, View::TYPING)?.object()?;
                if class.is_some() {
                    // An attribute whose type can be called is called like that.
                    let call = self.inherited(declared, "__call__")?;
                    description.detail.signatures = self.signatures(call, "");
                    return None;
                }
                Some(declared)
            }
        };
        let maker_name = definition.call.as_ref().map_or("", |call| last_part(&call.callee));
        let is_factory = maker.is_some_and(|maker| {
            self.objects[maker].written().any(|written| {
                written.definition.is_factory && !written.file.module.files.is_stdlib
            })
        });
        let first = definition.call.as_ref().and_then(|call| call.arguments.first());
        let is_property = maker_name.to_ascii_lowercase().ends_with("property");
        let wrapped = first
            .filter(|_| is_property || is_factory || WRAPPERS.contains(&maker_name))
            .and_then(|first| follow(self, first));
        description.instance_of = maker.filter(|&maker| {
            self.objects[maker].form() == Form::Class && wrapped.is_none() && !is_property
        });
        description.is_generated = is_factory;
        if maker_name == "namedtuple"
            || maker.is_none()
                && matches!(maker_name, "NamedTuple" | "TypedDict" | "Enum" | "IntEnum")
        {
            description.form = Form::Class;
        } else if is_property {
            description.form = Form::Property;
        }

        let called = description
            .instance_of
            .filter(|_| class.is_none())
            .and_then(|class| self.inherited(class, "__call__"));
        if let Some(model) = wrapped
            .or(called)
            .filter(|&model| self.objects[model].form() != Form::Variable || wrapped.is_some())
        {
            let model = self.describe(model, None);
            if description.form == Form::Variable && model.form != Form::Variable {
                description.form = Form::Function;
            }
            if description.detail.signatures.is_empty() && description.form != Form::Property {
                description.detail.signatures = model.detail.signatures;
            }
            if description.detail.doc.is_empty()
                && (wrapped.is_some() || model.detail.doc.len() > 80)
            {
                description.detail.doc = model.detail.doc;
            }
        }
        if description.detail.doc.is_empty() && !definition.is_on_instances {
            // An accessor such as `str = Accessor("str", StringMethods)` is told of by its class.
            let named = first
                .filter(|_| class.is_some())
                .and_then(|first| follow(self, first))
                .filter(|&named| self.objects[named].form() == Form::Class);
            let is_sole = called.is_some()
                || definition.name.chars().any(char::is_lowercase) && class.is_none();
            let model = named.or(description.instance_of.filter(|_| is_sole))?;
            let is_stdlib =
                self.objects[model].written().any(|written| written.file.module.files.is_stdlib);
            description.detail.doc = self.own_doc(model).filter(|_| !is_stdlib)?;
        }
        Some(())
    }

    /// Finds the classes that a return type, an annotation or an accessor names.
    pub(super) fn named_classes(&mut self, id: ObjectId) -> Vec<ObjectId> {
        let mut classes = Vec::new();
        for Written { file, definition } in self.objects[id].written().cloned().collect::<Vec<_>>()
        {
            let returns = definition
                .signature
                .iter()
                .chain(&definition.overloads)
                .filter_map(|signature| signature.returns.as_deref());
            let made = definition
                .call
                .iter()
                .flat_map(|call| call.arguments.first().or(Some(&call.callee)));
            let mut paths: Vec<_> = returns
                .chain(definition.annotation.as_deref())
                .chain(made.map(String::as_str))
                .flat_map(|text| {
                    text.split(|letter: char| {
                        !letter.is_alphanumeric() && !matches!(letter, '_' | '.')
                    })
                })
                .collect();
            paths.retain(|path| !matches!(*path, "" | "None" | "str" | "int" | "bool" | "Any"));
            paths.dedup();
            for path in paths {
                let class = self.path(&file, path, View::TYPING).and_then(Target::object);
                classes.extend(class.filter(|class| {
                    self.objects[*class].form() == Form::Class && !classes.contains(class)
                }));
            }
        }
        classes
    }
}
