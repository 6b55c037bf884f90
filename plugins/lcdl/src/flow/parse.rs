//! Reads one `.lmeta` document, going on past each problem so that all are reported together.

use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::definition::{
    Action, BRANCH, Flow, HOOK, Kind, LOOP, Next, Param, SUBFLOW, State, TASK, TRY_CATCH,
};
use super::expression::Template;
use crate::document::Problems;
use crate::json::{canonical, child, items, quote, whole};
use crate::words::hint;

const DEFAULT_ITERATIONS: u64 = 50;
const PARAM_TYPES: [&str; 6] = ["string", "integer", "number", "boolean", "array", "object"];
const FUNCTIONS: [(&str, &[&str]); 6] = [
    (TASK, &["task_id", "version", "input", "as"]),
    (SUBFLOW, &["unit", "input", "as"]),
    (HOOK, &["hook", "input", "payload", "set_last_output", "as"]),
    (LOOP, &["condition", "max_iterations", "body", "as"]),
    (BRANCH, &["condition", "then", "else", "as"]),
    (TRY_CATCH, &["try", "catch", "as"]),
];

/// Something outside the document that it names, for the loader to look up.
pub struct Reference {
    pub target: Target,
    pub name: String,
    /// The object that holds the name.
    pub at: String,
    /// The keys of its input, if they are fixed and a failure would not be caught.
    pub input_keys: Option<Vec<String>>,
}

pub enum Target {
    Task { version: Option<String> },
    Unit,
    Hook,
}

pub fn parse(text: &str, problems: &mut Problems) -> (Flow, Vec<Reference>) {
    let Some(document) = problems.parse_object(text) else { return Default::default() };
    let mut parser =
        Parser { problems, states: FxHashMap::default(), references: Vec::new(), tries: 0 };
    (parser.flow(&document), parser.references)
}

struct Parser<'a> {
    problems: &'a mut Problems,
    states: FxHashMap<String, usize>,
    references: Vec<Reference>,
    /// How many `try` slots enclose this place.
    tries: usize,
}

impl Parser<'_> {
    fn flow(&mut self, document: &Value) -> Flow {
        self.problems.check_spelling(document, "", &["start", "params", "outputs", "include"]);
        let id = self.name(document, "", "id").unwrap_or_default();
        for (field, accepted) in
            [("specVersion", &["0.8"][..]), ("automationFlowVersion", &["3", "4"])]
        {
            let stated = &document[field];
            if !stated.is_null() && !accepted.contains(&canonical(stated).trim_matches('"')) {
                self.expected(&child("", field), &accepted.join(" or "), stated);
            }
        }
        let states = self.list(&document["states"], "/states", true);
        for (n, state) in states.iter().enumerate() {
            if let Some(name) = self.name(state, &child("/states", n), "name")
                && *self.states.entry(name).or_insert(n) != n
            {
                self.problems
                    .add(format!("/states/{n}/name"), "an earlier state has the same name");
            }
        }
        for (n, include) in self.list(&document["include"], "/include", false).iter().enumerate() {
            self.refer(Target::Unit, include, &child("/include", n), "unit", None);
        }
        let start = document["start"].get("stateName").unwrap_or(&document["start"]);
        Flow {
            id,
            params: self.params(&document["params"]),
            start: if start.is_null() {
                0
            } else {
                self.state_named(start, "/start").unwrap_or_default()
            },
            states: states
                .iter()
                .enumerate()
                .map(|(n, state)| self.state(state, &child("/states", n)))
                .collect(),
            outputs: (!document["outputs"].is_null())
                .then(|| self.template(document, "", "outputs")),
        }
    }

    fn params(&mut self, params: &Value) -> Vec<Param> {
        if !(params.is_object() || params.is_null()) {
            self.expected("/params", "a map from name to {type, required?, default?}", params);
        }
        let param = |(name, stated): (&String, &Value)| {
            let at = child("/params", name);
            if !stated.is_object() {
                self.expected(&at, "{type, required?, default?}", stated);
            }
            self.problems.check_spelling(stated, &at, &["type", "required", "default"]);
            let is_typed = !stated["type"].is_null();
            let param = Param {
                name: name.clone(),
                kind: is_typed.then(|| self.one_of(stated, &at, "type", &PARAM_TYPES)).flatten(),
                required: self.flag(stated, &at, "required"),
                default: stated.get("default").filter(|default| !default.is_null()).cloned(),
            };
            if let Some(fault) = param.default.as_ref().and_then(|default| param.misfit(default)) {
                self.problems.add(at + "/default", fault);
            }
            param
        };
        params.as_object().into_iter().flatten().map(param).collect()
    }

    fn state(&mut self, state: &Value, at: &str) -> State {
        let name = state["name"].as_str().unwrap_or_default().trim().to_owned();
        if self.one_of(state, at, "type", &["operation", "switch"]) != Some("switch") {
            self.problems.check_spelling(state, at, &["actions"]);
            let actions = self.actions(&state["actions"], &child(at, "actions"));
            return State { name, actions, cases: Vec::new(), next: self.next(state, at) };
        }
        let list = child(at, "dataConditions");
        let cases = self.list(&state["dataConditions"], &list, true).iter().enumerate();
        let cases = cases
            .map(|(n, case)| {
                (self.condition(case, &child(&list, n)), self.next(case, &child(&list, n)))
            })
            .collect();
        State {
            name,
            actions: Vec::new(),
            cases,
            next: self.next(&state["defaultCondition"], &child(at, "defaultCondition")),
        }
    }

    fn next(&mut self, holder: &Value, at: &str) -> Next {
        let transition = holder["transition"].get("nextState").unwrap_or(&holder["transition"]);
        let ends = holder["end"] == true || holder["end"].is_object();
        if transition.is_null() != ends {
            self.problems.add(at, "needs either a transition or end: true");
        }
        (!transition.is_null())
            .then(|| self.state_named(transition, &child(at, "transition")))
            .flatten()
    }

    fn state_named(&mut self, name: &Value, at: &str) -> Option<usize> {
        let text = name.as_str().unwrap_or_default().trim();
        let state = self.states.get(text).copied();
        if state.is_none() {
            let near = if self.problems.0.len() < 100 {
                hint(text, self.states.keys().map(String::as_str))
            } else {
                String::new()
            };
            self.problems.add(at, format!("there is no state {}{near}", quote(name)));
        }
        state
    }

    fn actions(&mut self, actions: &Value, at: &str) -> Vec<Action> {
        let actions = self.list(actions, at, false).iter().enumerate();
        actions.filter_map(|(n, action)| self.action(action, &child(at, n))).collect()
    }

    /// Reads `{functionRef}`, or the short form of a slot: the arguments of a task, unit or hook.
    fn action(&mut self, action: &Value, at: &str) -> Option<Action> {
        // Serverless Workflow has this field, and passing over it would run what it guards.
        if action.get("condition").is_some() {
            let advice = format!("an action takes no condition; put the action in a {BRANCH}");
            self.problems.add(child(at, "condition"), advice);
        }
        let short = [("task_id", TASK), ("unit", SUBFLOW), ("hook", HOOK)];
        let (function, arguments, at) = if let Some(call) = action.get("functionRef") {
            let at = child(at, "functionRef");
            let function = self.one_of(call, &at, "refName", &FUNCTIONS.map(|(name, _)| name))?;
            (function, &call["arguments"], at + "/arguments")
        } else if let Some((_, function)) =
            short.into_iter().find(|(key, _)| action.get(key).is_some())
        {
            (function, action, at.to_owned())
        } else {
            self.expected(at, "an object with functionRef, task_id, unit or hook", action);
            return None;
        };
        for (_, known) in FUNCTIONS.iter().filter(|(name, _)| *name == function) {
            self.problems.check_spelling(arguments, &at, known);
        }
        let holder = if action.get("as").is_some() { action } else { arguments };
        let name = holder.get("as").and_then(|_| self.name(holder, &at, "as"));
        Some(Action { kind: self.kind(function, arguments, &at)?, name })
    }

    fn kind(&mut self, function: &str, arguments: &Value, at: &str) -> Option<Kind> {
        Some(match function {
            TASK => {
                let input = self.input(arguments, at, "input");
                let (task_id, version) = (
                    self.template(arguments, at, "task_id"),
                    self.template(arguments, at, "version"),
                );
                let is_computed =
                    |part: &Template| matches!(part, Template::Whole(_) | Template::Text(_));
                if !is_computed(&task_id) && !is_computed(&version) {
                    let version = arguments.get("version").filter(|version| !version.is_null());
                    let version = version.cloned().map(crate::json::into_text);
                    self.refer(Target::Task { version }, arguments, at, "task_id", input.keys());
                }
                Kind::Task { task_id, version, input }
            }
            SUBFLOW => {
                let input = self.input(arguments, at, "input");
                Kind::Subflow {
                    unit: self.refer(Target::Unit, arguments, at, "unit", input.keys())?,
                    input,
                }
            }
            HOOK => {
                let input = self.input(
                    arguments,
                    at,
                    if arguments.get("input").is_some() { "input" } else { "payload" },
                );
                let set_last_output = self.flag(arguments, at, "set_last_output");
                Kind::Hook {
                    hook: self.refer(Target::Hook, arguments, at, "hook", input.keys())?,
                    input,
                    set_last_output,
                }
            }
            LOOP => {
                let max_iterations = match self.template(arguments, at, "max_iterations") {
                    Template::Literal(Value::Null) => Template::Literal(DEFAULT_ITERATIONS.into()),
                    computed @ Template::Whole(_) => computed,
                    fixed => {
                        if whole(&arguments["max_iterations"]).is_none() {
                            self.expected(
                                &child(at, "max_iterations"),
                                "an integer, 0 or more",
                                &arguments["max_iterations"],
                            );
                        }
                        fixed
                    }
                };
                Kind::Loop {
                    condition: self.condition(arguments, at),
                    max_iterations,
                    body: self.slot(arguments, at, "body", true),
                }
            }
            BRANCH => Kind::Branch {
                condition: self.condition(arguments, at),
                then: self.slot(arguments, at, "then", false),
                otherwise: self.slot(arguments, at, "else", false),
            },
            _ => {
                self.tries += 1;
                let attempt = self.slot(arguments, at, "try", true);
                self.tries -= 1;
                Kind::TryCatch { attempt, catch: self.slot(arguments, at, "catch", false) }
            }
        })
    }

    fn slot(&mut self, arguments: &Value, at: &str, key: &str, is_required: bool) -> Vec<Action> {
        match &arguments[key] {
            Value::Null if !is_required => Vec::new(),
            list @ Value::Array(_) => self.actions(list, &child(at, key)),
            action => self.action(action, &child(at, key)).into_iter().collect(),
        }
    }

    /// Any text is true, so a condition that lacks its `${ }` would always hold.
    fn condition(&mut self, holder: &Value, at: &str) -> Template {
        let condition = self.template(holder, at, "condition");
        if !matches!(condition, Template::Whole(_) | Template::Literal(Value::Bool(_))) {
            self.expected(
                &child(at, "condition"),
                "one expression, such as \"${ .ok == true }\"",
                &holder["condition"],
            );
        }
        condition
    }

    fn input(&mut self, arguments: &Value, at: &str, key: &str) -> Template {
        Template::parse(arguments.get(key).unwrap_or(&json!({})), &child(at, key), self.problems)
    }

    fn template(&mut self, holder: &Value, at: &str, key: &str) -> Template {
        Template::parse(&holder[key], &child(at, key), self.problems)
    }

    fn refer(
        &mut self,
        target: Target,
        holder: &Value,
        at: &str,
        key: &str,
        input_keys: Option<Vec<String>>,
    ) -> Option<String> {
        let name = self.name(holder, at, key)?;
        let input_keys = input_keys.filter(|_| self.tries == 0);
        self.references.push(Reference {
            target,
            name: name.clone(),
            at: at.to_owned(),
            input_keys,
        });
        Some(name)
    }

    /// A name is never computed, so that no input or reply can choose a file or a tool.
    fn name(&mut self, holder: &Value, at: &str, key: &str) -> Option<String> {
        let name = holder[key]
            .as_str()
            .map(str::trim)
            .filter(|name| (1..=200).contains(&name.len()) && !name.contains("${"));
        if name.is_none() {
            self.expected(&child(at, key), "a name without expressions", &holder[key]);
        }
        name.map(str::to_owned)
    }

    fn one_of(
        &mut self,
        holder: &Value,
        at: &str,
        key: &str,
        names: &[&'static str],
    ) -> Option<&'static str> {
        let stated = holder[key].as_str().unwrap_or_default().trim();
        let name = names.iter().copied().find(|name| name.eq_ignore_ascii_case(stated));
        if name.is_none() {
            self.expected(&child(at, key), &format!("one of {}", names.join(", ")), &holder[key]);
        }
        name
    }

    fn flag(&mut self, holder: &Value, at: &str, key: &str) -> bool {
        if !(holder[key].is_boolean() || holder[key].is_null()) {
            self.expected(&child(at, key), "true or false", &holder[key]);
        }
        holder[key] == true
    }

    fn list<'v>(&mut self, list: &'v Value, at: &str, is_required: bool) -> &'v [Value] {
        if is_required && items(list).is_empty() {
            self.expected(at, "a list of at least one", list);
        } else if !(list.is_array() || list.is_null()) {
            self.expected(at, "a list", list);
        }
        items(list)
    }

    fn expected(&mut self, at: &str, wanted: &str, found: &Value) {
        let found = if found.is_null() { "nothing".to_owned() } else { quote(found) };
        self.problems.add(at, format!("expected {wanted}, got {found}"));
    }
}
