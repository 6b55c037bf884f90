//! Turns a task's clauses into steps, criteria and bans.

use text_rank::Vocabulary;

use super::clauses::{self, Clause, Opening, Word, join, words};
use super::wording::{self, is_order, without_lead_in};
use crate::context::without_boilerplate;
use crate::error::{Error, Result};
use crate::unit::UnitKind;

const MAX_STEPS: usize = 200;

/// Words of a heading over what was seen, as against what is to be done.
#[rustfmt::skip]
const REPORT_HEADINGS: &[&str] = &[
    "reproduce", "reproduction", "repro", "environment", "actual", "notes", "background", "version",
    "versions", "platform", "happens", "happened", "tried", "related", "workaround", "logs",
];

#[derive(Debug, Default)]
pub struct Step {
    pub kind: UnitKind,
    /// The order itself.
    pub order: String,
    /// The order with the sentences and code around it.
    pub goal: String,
    pub criteria: Vec<String>,
    /// The steps that the text puts before this one.
    pub after: Vec<usize>,
}

/// A "do not touch".
pub struct Ban {
    pub sentence: String,
    pub object: String,
}

#[derive(Default)]
pub struct Steps {
    /// Never empty.
    pub steps: Vec<Step>,
    /// Criteria that belong to no one step.
    pub criteria: Vec<String>,
    pub bans: Vec<Ban>,
}

/// What the clauses read so far leave to the next one.
#[derive(Default)]
struct Reading {
    /// What was said before the first order.
    background: String,
    /// The steps that the latest order made.
    latest: Vec<usize>,
    follows_order: bool,
    list: ListOf,
    /// The paragraph tells what happened, so its orders are steps to reproduce that.
    is_report: bool,
    follows_report_heading: bool,
}

/// What the heading above a list makes of its items.
#[derive(Default, Clone, Copy, PartialEq)]
enum ListOf {
    #[default]
    Steps,
    Criteria,
    Bans,
    Details,
}

impl Steps {
    pub fn read(text: &str) -> Result<Self> {
        let (mut found, mut reading) = (Self::default(), Reading::default());
        let clauses = clauses::clauses(&without_boilerplate(text));
        for (at, clause) in clauses.iter().enumerate() {
            let is_heading = !clause.is_in_list && clause.text.trim_end_matches('*').ends_with(':');
            let heads_list = is_heading && clauses.get(at + 1).is_some_and(|next| next.is_in_list);
            if clause.opening == Opening::Paragraph {
                // A report's heading covers the one paragraph below it.
                let is_report = is_heading && list_of(&words(&clause.text)) == ListOf::Details;
                reading.is_report = is_report || !is_heading && reading.follows_report_heading;
                reading.follows_report_heading = is_report;
            } else {
                reading.follows_report_heading = false;
            }
            found.take(clause, heads_list, &mut reading);
            if found.steps.len() > MAX_STEPS {
                let message = format!(
                    "task_description has more than {MAX_STEPS} steps. Decompose it a part at a time."
                );
                return Err(Error::invalid_arguments(message));
            }
        }
        if found.steps.is_empty() {
            // A report or a wish with no order in it is still work to do.
            if reading.background.is_empty() {
                reading.background = found.criteria.join(" ");
            }
            found.add_background(&mut reading);
        }
        if found.steps.is_empty() {
            return Err(Error::invalid_arguments(
                "task_description asks for no change. Say what to do, as in \"Add X, then test it\".",
            ));
        }
        found.link_afters();
        Ok(found)
    }

    fn take(&mut self, clause: &Clause, heads_list: bool, reading: &mut Reading) {
        if clause.opening == Opening::Code {
            return self.add_detail("\n", &format!("{}\n", clause.text), reading);
        }
        let mut words = words(&clause.text);
        let follows_order = std::mem::take(&mut reading.follows_order);
        if !clause.is_in_list {
            reading.list = if heads_list { list_of(&words) } else { ListOf::Steps };
        }
        match reading.list {
            ListOf::Criteria | ListOf::Bans if heads_list => return,
            ListOf::Criteria => return self.criteria.push(clause.text.clone()),
            ListOf::Bans => {
                return self.bans.push(Ban {
                    sentence: format!("Do not touch {}", clause.text),
                    object: clause.text.clone(),
                });
            }
            ListOf::Steps if !heads_list => {}
            _ => return self.add_detail(" ", &clause.text, reading),
        }
        if let Some((ban, object)) = wording::ban(&words).or_else(|| wording::passive_ban(&words)) {
            self.bans
                .push(Ban { sentence: join(&words[ban.clone()]), object: join(&words[object]) });
            words.drain(ban);
            if !is_order(&words) && without_lead_in(&words).len() < 3 {
                return;
            }
        }
        let requirement = wording::requirement(&words);
        let criterion = requirement.map(|start| join(&words[start..]));
        let is_continued =
            follows_order && matches!(clause.opening, Opening::Then | Opening::Semicolon);
        let is_step = match requirement {
            Some(start) => is_order(&words) && (start > 0 || !words[1].is_any(&["sure"])),
            None => {
                is_order(&words)
                    || is_continued
                    || clause.is_in_list
                        && matches!(clause.opening, Opening::ListItem | Opening::Then)
            }
        };
        let is_step = is_step && !reading.is_report;
        if is_step {
            // In "Round totals, then test it" the first order has a verb that no list knows.
            let is_follow_up = clause.opening == Opening::Then
                || matches!(wording::kind(&words), UnitKind::Tests | UnitKind::Docs);
            if is_follow_up && wording::could_be_order(&clauses::words(&reading.background)) {
                self.add_background(reading);
            }
            self.add_order(
                &words[..requirement.filter(|start| *start > 0).unwrap_or(words.len())],
                clause.opening,
                reading,
            );
        } else if criterion.is_none() || self.steps.is_empty() {
            self.add_detail(
                if clause.opening == Opening::Semicolon { "; " } else { " " },
                &join(&words),
                reading,
            );
        }
        match self.steps.last_mut().filter(|_| is_step || clause.opening != Opening::Paragraph) {
            Some(step) => step.criteria.extend(criterion),
            None => self.criteria.extend(criterion),
        }
    }

    fn add_detail(&mut self, separator: &str, text: &str, reading: &mut Reading) {
        let goal = self.steps.last_mut().map_or(&mut reading.background, |step| &mut step.goal);
        let separator = if goal.is_empty() || goal.ends_with('\n') {
            ""
        } else if separator == "; " || goal.ends_with(['.', ':', '!', '?']) {
            separator
        } else {
            "\n"
        };
        goal.extend([separator, text]);
    }

    /// Makes a step of what was said with no order: the first line leads it, and the rest is detail.
    fn add_background(&mut self, reading: &mut Reading) {
        let background = std::mem::take(&mut reading.background);
        let (order, rest) = background.split_once('\n').unwrap_or((&background, ""));
        let first = self.steps.len();
        self.add_order(&words(order), Opening::Paragraph, reading);
        if let Some(step) = self.steps.get_mut(first).filter(|_| !rest.is_empty()) {
            step.goal.extend(["\n", rest]);
        }
    }

    fn add_order(&mut self, words: &[Word], opening: Opening, reading: &mut Reading) {
        let mut after = if opening == Opening::Then { reading.latest.clone() } else { Vec::new() };
        let mut words = without_lead_in(words);
        // "After adding X, do Y" orders X too, unless an earlier step has.
        if let [first, gerund, rest @ ..] = words
            && first.is_any(&["after"])
            && let Some(verb) = wording::verb_of_gerund(gerund).filter(|verb| {
                matches!(
                    *verb,
                    "add"
                        | "create"
                        | "define"
                        | "fix"
                        | "implement"
                        | "move"
                        | "rename"
                        | "remove"
                        | "update"
                )
            })
            && let Some(comma) = rest.iter().position(|word| word.0.ends_with(','))
            && self.step_meant(&words[1..comma + 3], usize::MAX).is_none()
        {
            self.add_order(&[&[Word(verb)], &rest[..=comma]].concat(), opening, reading);
            (after, words) = (reading.latest.clone(), &rest[comma + 1..]);
        }
        reading.latest.clear();
        reading.follows_order = true;
        for (kind, part) in split_by_kind(words) {
            let text = join(part);
            let order = match (kind, reading.latest.first()) {
                // The "with tests" of "add X with tests".
                (_, Some(&main)) if !is_order(part) => format!(
                    "{} {} for: {}",
                    if kind == UnitKind::Tests { "Add" } else { "Update" },
                    text.trim_end_matches('.'),
                    self.steps[main].order
                ),
                _ => capitalised(&text),
            };
            let mut step = Step {
                kind,
                goal: std::mem::take(&mut reading.background),
                order,
                after: after.clone(),
                criteria: Vec::new(),
            };
            step.goal = if step.goal.is_empty() {
                step.order.clone()
            } else {
                format!("{}\n{}", step.goal.trim_end(), step.order)
            };
            reading.latest.push(self.steps.len());
            self.steps.push(step);
        }
    }

    /// Reads "after X" as an order of work where X is another step, and not where it is behaviour.
    fn link_afters(&mut self) {
        for at in 0..self.steps.len() {
            let words = words(&self.steps[at].order);
            let Some(after) = words.iter().position(|word| word.is_any(&["after", "once"])) else {
                continue;
            };
            let phrase = words[after + 1..]
                .split_inclusive(|word| word.0.ends_with(','))
                .next()
                .unwrap_or_default();
            let earlier = self.step_meant(phrase, at);
            self.steps[at].after.extend(earlier);
        }
    }

    /// Finds the step that a phrase names by its number, or by most of its words.
    fn step_meant(&self, phrase: &[Word], except: usize) -> Option<usize> {
        if let [step, number, ..] = phrase
            && step.is_any(&["step", "item"])
        {
            return number
                .bare()
                .parse::<usize>()
                .ok()?
                .checked_sub(1)
                .filter(|at| *at < self.steps.len() && *at != except);
        }
        let mut vocabulary = Vocabulary::default();
        let mut terms = |text: &str| wording::terms(text, &mut vocabulary);
        let wanted = terms(&join(phrase));
        let others = self.steps.iter().enumerate().filter(|(at, _)| *at != except);
        let (shared, at) = others
            .map(|(at, step)| (terms(&step.order).intersection(&wanted).count(), at))
            .max()?;
        (shared * 2 > wanted.len()
            || shared * 2 == wanted.len()
                && shared > 0
                && phrase.iter().any(|word| word.is_any(&["done", "added", "adding", "exists"])))
        .then_some(at)
    }

    /// Merges steps, later and like ones first, until at most `limit` are left.
    pub fn merge_down_to(&mut self, limit: usize) {
        while self.steps.len() > limit {
            let steps = &mut self.steps;
            let pairs =
                (1..steps.len()).flat_map(|later| (0..later).map(move |earlier| (earlier, later)));
            let cost = |&(earlier, later): &(usize, usize)| {
                let (a, b) = (&steps[earlier], &steps[later]);
                (
                    a.kind != b.kind,
                    later - earlier,
                    a.order.len() + b.order.len(),
                    usize::MAX - later,
                )
            };
            let Some((earlier, later)) = pairs.min_by_key(cost) else { return };
            let (merged, kept) = (steps.remove(later), &mut steps[earlier]);
            kept.kind = if kept.kind == merged.kind { kept.kind } else { UnitKind::Code };
            kept.order.extend(["; ", &merged.order]);
            kept.goal.extend(["\n", &merged.goal]);
            kept.criteria.extend(merged.criteria);
            kept.after.extend(merged.after);
            for other in steps.iter_mut().flat_map(|step| &mut step.after) {
                *other =
                    if *other == later { earlier } else { *other - usize::from(*other > later) };
            }
        }
    }
}

fn list_of(heading: &[Word]) -> ListOf {
    let has = |words: &[&str]| heading.iter().any(|word| word.is_any(words));
    if wording::ban(heading).is_some_and(|(_, object)| object.len() <= 2) {
        ListOf::Bans
    } else if has(&["acceptance", "criteria", "expected", "must", "should", "constraints"])
        && !is_order(heading)
    {
        ListOf::Criteria
    } else if has(REPORT_HEADINGS) && !is_order(heading)
        || matches!(heading, [verb, _, noun] if verb.is_any(&["describe"]) && noun.is_any(&["bug", "problem", "issue"]))
    {
        ListOf::Details
    } else {
        ListOf::Steps
    }
}

/// Cuts an order where "and", "with" or a comma leads on to another kind of work.
fn split_by_kind<'a, 'w>(words: &'a [Word<'w>]) -> Vec<(UnitKind, &'a [Word<'w>])> {
    const MAX_PARTS: usize = 8;
    let is_link = |word: &Word| word.is_any(&["and", "with", "plus", "including"]);
    let main = wording::after_preface(words);
    let mut starts = vec![main];
    starts.extend((main + 1..words.len()).filter(|&at| {
        !is_link(&words[at]) && (is_link(&words[at - 1]) || words[at - 1].0.ends_with(','))
    }));
    let mut parts: Vec<(UnitKind, std::ops::Range<usize>)> = Vec::new();
    for (number, &start) in starts.iter().enumerate() {
        let next = starts.get(number + 1).copied().unwrap_or(words.len());
        let end = next - words[start..next].iter().rev().take_while(|word| is_link(word)).count();
        let phrase = &words[start..end];
        if phrase.is_empty() {
            continue;
        }
        let kind = wording::kind(phrase);
        let stands_alone = is_order(phrase)
            || matches!(kind, UnitKind::Tests | UnitKind::Docs) && phrase.len() <= 4;
        let is_full = parts.len() == MAX_PARTS;
        match parts.last_mut() {
            None => parts.push((kind, 0..end)),
            Some((last, range)) if *last == kind || !stands_alone || is_full => range.end = end,
            Some(_) => parts.push((kind, start..end)),
        }
    }
    parts.into_iter().map(|(kind, range)| (kind, &words[range])).collect()
}

/// Leaves a first word alone that may be a name from the code.
fn capitalised(order: &str) -> String {
    match order.split_at_checked(1) {
        Some((first, rest)) if is_order(&words(order)) => first.to_uppercase() + rest,
        _ => order.to_owned(),
    }
}
