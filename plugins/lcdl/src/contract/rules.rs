//! The rules of `verification_policy.rules`, which state what a schema cannot.

use packhost_plugin_api::text::clip;
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;

use super::Schema;
use crate::dag::Dag;
use crate::document::Problems;
use crate::graph::Graph;
use crate::json::{canonical, items, last_key, quote, quote_text, select};
use crate::verification::{MAX_VIOLATIONS, Violation, rule};
use crate::words::{hint, with_lf};

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    MemberOf,
    Covers,
    Unique,
    QuotedFrom,
    ConformsTo,
    Acyclic,
    DecisionPack,
}

const KINDS: [(&str, Kind); 7] = [
    (rule::MEMBER_OF, Kind::MemberOf),
    ("covers", Kind::Covers),
    ("unique", Kind::Unique),
    (rule::QUOTED_FROM, Kind::QuotedFrom),
    ("conforms_to", Kind::ConformsTo),
    ("acyclic", Kind::Acyclic),
    (rule::DECISION_PACK, Kind::DecisionPack),
];

pub struct Rule {
    name: &'static str,
    kind: Kind,
    each: String,
    within: Option<String>,
}

type Selected<'a> = [(String, &'a Value)];

impl Rule {
    /// `spec` is the contract, whose schemas the pointers must fit.
    pub fn parse(rule: &Value, spec: &Value, at: &str, problems: &mut Problems) -> Option<Self> {
        let stated = rule["rule"].as_str().unwrap_or_default();
        let known = KINDS.iter().find(|(name, _)| name.eq_ignore_ascii_case(stated.trim()));
        if known.is_none() {
            let names = KINDS.map(|(name, _)| name);
            let message = format!(
                "expected one of {}, got {}{}",
                names.join(", "),
                quote(&rule["rule"]),
                hint(stated, names)
            );
            problems.add(format!("{at}/rule"), message);
        }
        let mut pointer = |key: &str, is_required: bool| {
            let starts_well = |pointer: &&str| {
                matches!(
                    pointer.split('/').take(2).collect::<Vec<_>>()[..],
                    ["", "input" | "output"]
                )
            };
            let pointer = rule[key].as_str().filter(starts_well);
            if pointer.is_none() && (is_required || !rule[key].is_null()) {
                let message = format!(
                    "expected a pointer that starts at /input or /output, got {}",
                    quote(&rule[key])
                );
                problems.add(format!("{at}/{key}"), message);
            }
            if let Some(fault) = pointer.and_then(|pointer| dead_end(pointer, spec)) {
                problems.add(format!("{at}/{key}"), fault);
            }
            pointer.map(str::to_owned)
        };
        let stands_alone = |(_, kind): &(_, Kind)| {
            matches!(kind, Kind::Unique | Kind::Acyclic | Kind::DecisionPack)
        };
        let (each, within) =
            (pointer("each", true), pointer("in", !known.is_none_or(stands_alone)));
        known.zip(each).map(|(&(name, kind), each)| Self { name, kind, each, within })
    }

    /// Without an output, only what concerns the input alone is checked.
    pub fn check(&self, input: &Value, output: Option<&Value>, violations: &mut Vec<Violation>) {
        let find = |pattern: &str| match pattern.strip_prefix("/input") {
            Some(rest) => Some(select(input, "/input", rest)),
            None => output.map(|output| select(output, "/output", &pattern["/output".len()..])),
        };
        let Some(within) = self.within.as_deref().map_or(Some(Vec::new()), find) else { return };
        let each = match find(&self.each) {
            Some(each) => each,
            None if self.kind == Kind::ConformsTo => Vec::new(),
            None => return,
        };
        match self.kind {
            Kind::MemberOf => self.member_of(&each, &within, violations),
            Kind::Covers => self.covers(&each, &within, violations),
            Kind::Unique => self.unique(&each, violations),
            Kind::QuotedFrom => self.quoted_from(&each, &within, violations),
            Kind::ConformsTo => self.conforms_to(&each, &within, violations),
            Kind::Acyclic => self.acyclic(&each, violations),
            Kind::DecisionPack => self.decision_pack(&each, &within, violations),
        }
    }

    fn member_of(&self, each: &Selected, within: &Selected, violations: &mut Vec<Violation>) {
        let members = spellings(within);
        for (pointer, value) in
            each.iter().filter(|(_, value)| !members.contains(&canonical(value)))
        {
            // Those past the cap are only counted, so they need not search the options.
            let options = if violations.len() < 10 * MAX_VIOLATIONS {
                within
            } else {
                &within[..within.len().min(1)]
            };
            violations.push(Violation::not_one_of(
                pointer,
                self.name,
                value,
                options.iter().map(|(_, option)| *option),
            ));
        }
    }

    fn covers(&self, each: &Selected, within: &Selected, violations: &mut Vec<Violation>) {
        let mut present = spellings(each);
        let list = self.each.split("/*").next().unwrap_or_default();
        for (source, value) in within.iter().filter(|(_, value)| present.insert(canonical(value))) {
            let message = format!("has no entry for {} ({source})", quote(value));
            violations.push(
                Violation::new(list, self.name, message).expected(crate::json::sample(value)),
            );
        }
    }

    fn unique(&self, each: &Selected, violations: &mut Vec<Violation>) {
        let mut seen = FxHashMap::default();
        for (pointer, value) in each {
            let first = *seen.entry(canonical(value)).or_insert(pointer);
            if first != pointer {
                let message = format!("{} is already at {first}", quote(value));
                violations.push(Violation::new(pointer, self.name, message).actual(value));
            }
        }
    }

    fn quoted_from(&self, each: &Selected, within: &Selected, violations: &mut Vec<Violation>) {
        let sources: Vec<_> =
            within.iter().filter_map(|(_, text)| text.as_str()).map(with_lf).collect();
        for (pointer, value) in each {
            if !value
                .as_str()
                .is_some_and(|quote| sources.iter().any(|source| is_quote(quote, source)))
            {
                violations.push(not_quoted(
                    pointer,
                    value,
                    self.within.as_deref().unwrap_or_default(),
                ));
            }
        }
    }

    fn conforms_to(&self, each: &Selected, within: &Selected, violations: &mut Vec<Violation>) {
        for (source, document) in within.iter().filter(|(_, document)| !document.is_null()) {
            let schema = Schema::new((*document).clone());
            let fault = |(pointer, message)| {
                Violation::new(format!("{source}{pointer}"), "schema", message)
            };
            let mut found: Vec<_> = schema.faults().into_iter().map(fault).collect();
            if found.is_empty() {
                each.iter().for_each(|(pointer, value)| schema.check(value, pointer, &mut found));
            }
            let as_rule = |found: Violation| Violation {
                keyword: Some(found.rule),
                rule: self.name.to_owned(),
                ..found
            };
            violations.extend(found.into_iter().map(as_rule));
        }
    }

    /// `each` names objects that have an `id` and a `depends_on`.
    fn acyclic(&self, each: &Selected, violations: &mut Vec<Violation>) {
        let index: FxHashMap<_, _> =
            each.iter().enumerate().map(|(n, (_, step))| (canonical(&step["id"]), n)).collect();
        let needs = |step: &Value| {
            items(&step["depends_on"])
                .iter()
                .filter_map(|id| index.get(&canonical(id)).copied())
                .collect()
        };
        for cycle in Dag::new(each.iter().map(|(_, step)| needs(step)).collect()).cycles() {
            let ids = cycle.iter().map(|&n| &each[n].1["id"]);
            let ids: Vec<_> =
                ids.map(|id| id.as_str().map_or_else(|| id.to_string(), str::to_owned)).collect();
            let message = format!("makes a cycle: {}", clip(&ids.join(" -> "), 300));
            violations.push(Violation::new(
                format!("{}/depends_on", each[cycle[0]].0),
                self.name,
                message,
            ));
        }
    }

    /// `within`, if it names anything, is the task ids that the pack may use.
    fn decision_pack(&self, each: &Selected, within: &Selected, violations: &mut Vec<Violation>) {
        let tasks: FxHashSet<_> = within.iter().filter_map(|(_, task)| task.as_str()).collect();
        for (at, pack) in each {
            let graph = Graph::parse(pack, &|task| tasks.is_empty() || tasks.contains(task));
            for problem in graph.problems {
                let pointer = format!("{at}{}", problem.pointer);
                if problem.is_error() {
                    violations.push(Violation::new(pointer, self.name, problem.message));
                } else if problem.code == crate::graph::UNKNOWN_TASK {
                    let task = pack.pointer(&problem.pointer).unwrap_or(&Value::Null);
                    let options = within.iter().map(|(_, option)| *option);
                    violations.push(Violation::not_one_of(
                        &pointer,
                        rule::MEMBER_OF,
                        task,
                        options,
                    ));
                }
            }
        }
    }
}

/// Says where a pointer names a key that its schema forbids, since such a rule checks nothing.
fn dead_end(pointer: &str, spec: &Value) -> Option<String> {
    let mut keys = pointer.split('/').skip(1).map(last_key);
    let mut schema = &spec[format!("{}_schema", keys.next()?)];
    for key in keys {
        let properties = &schema["properties"];
        let is_closed =
            schema["additionalProperties"] == false && schema.get("patternProperties").is_none();
        schema = match properties.get(&key) {
            _ if key == "*" && schema.get("prefixItems").is_none() => &schema["items"],
            Some(member) => member,
            None if is_closed => {
                let names = properties.as_object().into_iter().flat_map(|all| all.keys());
                let near = hint(&key, names.map(String::as_str));
                return Some(format!("the schema allows no key {}{near}", quote_text(&key)));
            }
            None => return None,
        };
    }
    None
}

fn spellings(values: &Selected) -> FxHashSet<String> {
    values.iter().map(|(_, value)| canonical(value)).collect()
}

/// Tells whether `quote` says something and is in `source`, whose lines end in `\n`.
pub fn is_quote(quote: &str, source: &str) -> bool {
    let quote = with_lf(quote);
    !quote.trim().is_empty() && memchr::memmem::find(source.as_bytes(), quote.as_bytes()).is_some()
}

pub fn not_quoted(pointer: &str, value: &Value, source: &str) -> Violation {
    let message = format!("{} does not occur in {source}", quote(value));
    Violation::new(pointer, rule::QUOTED_FROM, message).expected(source).actual(value)
}
