//! Turns a task into steps, criteria and limits.

use packhost_plugin_api::text::clip;

use super::Request;
use super::clauses::Opening::{Code, ListItem, Paragraph, Semicolon, Then};
use super::clauses::{Clause, Opening, Word, clauses, join, words};
use super::limits::Limits;
use super::project::Project;
use super::step::Step;
use super::wording::{self, is_order, without_lead_in};
use crate::context::without_boilerplate;
use crate::error::{Error, Result};
use crate::unit::UnitKind;

const MAX_STEPS: usize = 200;

#[derive(Default)]
pub struct Task {
    /// Never empty.
    pub steps: Vec<Step>,
    /// Criteria that belong to no one step.
    pub criteria: Vec<String>,
    pub limits: Limits,
    pub warnings: Vec<String>,
    /// What was said before the first order.
    background: String,
}

/// What a heading makes of the list below it.
#[derive(Clone, Copy, PartialEq)]
enum Section {
    Orders,
    Criteria,
    Bans,
}

impl Task {
    /// Orders are looked for only until a paragraph has none. From there on the task is a report,
    /// whose lists and orders tell what happened and how to make it happen again.
    pub fn read(request: &Request, project: &Project) -> Result<Self> {
        let mut task = Self::default();
        let (mut section, mut is_report, mut has_order) = (None, false, true);
        for (n, clause) in clauses(&without_boilerplate(request.task)).into_iter().enumerate() {
            let is_heading = !clause.is_in_list && clause.text.trim_end_matches('*').ends_with(':');
            is_report |= !has_order && matches!(clause.opening, Paragraph | ListItem);
            has_order &= clause.opening != Paragraph;
            section.take_if(|section| *section == Section::Bans && clause.opening == Paragraph);
            if is_heading && clause.opening != Code {
                section = Section::under(&words(&clause.text), n == 0);
                is_report |= section.is_none() && clause.opening == Paragraph;
                is_report &= section != Some(Section::Orders);
            }
            let may_order = !is_report && request.steps.is_empty();
            has_order |= is_heading && section.is_some();
            match section.filter(|_| is_heading || clause.is_in_list) {
                _ if clause.opening == Code => task.add_detail(&format!("{}\n", clause.text), Code),
                Some(Section::Criteria | Section::Bans) if is_heading => {}
                Some(Section::Criteria) if task.restrict(&mut words(&clause.text), project) => {}
                Some(Section::Criteria) => task.criteria.push(clause.text),
                Some(Section::Bans) => {
                    task.restrict(&mut words(&format!("Do not touch {}", clause.text)), project);
                }
                _ => has_order |= task.take(&clause, may_order, project),
            }
            if task.steps.len().max(request.steps.len()) > MAX_STEPS {
                let message =
                    format!("The task has over {MAX_STEPS} steps. Plan a part at a time.");
                return Err(Error::invalid_arguments(message));
            }
        }
        task.add_given(request.steps);
        if task.steps.is_empty() {
            task.add_background();
        }
        if task.steps.is_empty() {
            return Err(Error::invalid_arguments(
                "task_description asks for no change. Say what to do, as in \"Add X, then test it\".",
            ));
        }
        Ok(task)
    }

    /// The caller's own steps are taken whole and in their order.
    fn add_given(&mut self, steps: &[String]) {
        for order in steps.iter().map(|step| step.trim().to_owned()).filter(|step| !step.is_empty())
        {
            let after = self.steps.len().checked_sub(1).into_iter().collect();
            let kind = wording::kind(&words(&order));
            self.steps.push(Step { kind, goal: order.clone(), order, after, ..Step::default() });
        }
    }

    /// Tells whether the clause was an order or a limit.
    fn take(&mut self, clause: &Clause, may_order: bool, project: &Project) -> bool {
        let mut words = words(&clause.text);
        if self.restrict(&mut words, project) && without_lead_in(&words).len() < 2 {
            return true;
        }
        let requirement = wording::requirement(&words);
        let order = &words[..requirement.filter(|start| *start > 0).unwrap_or(words.len())];
        let is_listed =
            clause.opening == ListItem || clause.opening == Then && !self.steps.is_empty();
        let is_step = may_order
            && requirement != Some(0)
            && (is_order(order) || is_listed)
            && !order.last().is_some_and(|last| last.0 == "following:" || last.0 == "changes:");
        if is_step {
            // In "Round totals, then test it" the first order has a verb that no list knows.
            if clause.opening == Then || wording::kind(order) > UnitKind::Code {
                self.add_background();
            }
            self.add_order(order, clause.opening == Then);
        } else if requirement.is_none() || self.steps.is_empty() {
            self.add_detail(&join(&words), clause.opening);
        }
        let criterion = requirement.map(|start| join(&words[start..]));
        match self.steps.last_mut().filter(|_| is_step || clause.opening != Paragraph) {
            Some(step) => step.criteria.extend(criterion),
            None => self.criteria.extend(criterion),
        }
        is_step
    }

    /// Takes the words that restrict files out of a clause, and tells whether there were any.
    fn restrict(&mut self, words: &mut Vec<Word>, project: &Project) -> bool {
        let Some(found) = self.limits.read(words, project) else { return false };
        let sentence =
            join(if found.words.is_empty() { words } else { &words[found.words.clone()] });
        if !found.is_understood {
            self.warnings.push(format!(
                "\"{}\" is only a criterion, which nothing checks. If it is about files, pass them \
                 as only or forbidden.",
                clip(&sentence, 120)
            ));
        }
        self.criteria.push(sentence);
        words.drain(found.words).count() > 0
    }

    fn add_detail(&mut self, text: &str, opening: Opening) {
        let goal = self.steps.last_mut().map_or(&mut self.background, |step| &mut step.goal);
        let separator = match opening {
            _ if goal.is_empty() || goal.ends_with('\n') => "",
            Code | Paragraph | ListItem => "\n",
            Semicolon => "; ",
            Then => " then ",
            Opening::Sentence => " ",
        };
        goal.extend([separator, text]);
    }

    /// A report or a wish with no order in it is still work to do.
    fn add_background(&mut self) {
        let goal = std::mem::take(&mut self.background);
        if let Some(order) = goal.trim().lines().next().map(str::to_owned) {
            self.steps.push(Step { order, goal, is_report: true, ..Step::default() });
        }
    }

    fn add_order(&mut self, words: &[Word], is_sequel: bool) {
        let main = self.steps.len();
        for (kind, part) in wording::split_by_kind(without_lead_in(words)) {
            let mut order = join(part);
            if self.steps.len() > main && !is_order(part) {
                // The "with tests" of "add X with tests".
                let verb = if kind == UnitKind::Tests { "Add" } else { "Update" };
                order = format!(
                    "{verb} {} for: {}",
                    order.trim_end_matches('.'),
                    self.steps[main].order
                );
            } else if let Some(first) = order.get_mut(..1).filter(|_| is_order(part)) {
                first.make_ascii_uppercase();
            }
            let background = std::mem::take(&mut self.background);
            let goal = format!("{}\n{order}", background.trim_end()).trim_start().to_owned();
            let after = main.checked_sub(1).filter(|_| is_sequel).into_iter().collect();
            self.steps.push(Step { kind, order, goal, after, ..Step::default() });
        }
    }

    /// Merges neighbours, like and short ones first, until at most `limit` steps are left.
    pub fn merge_down_to(&mut self, limit: usize) {
        let steps = &mut self.steps;
        while steps.len() > limit {
            let cost = |later: &usize| {
                let (a, b) = (&steps[later - 1], &steps[*later]);
                (a.kind != b.kind, a.order.len() + b.order.len())
            };
            let Some(later) = (1..steps.len()).rev().min_by_key(cost) else { return };
            let (merged, kept) = (steps.remove(later), &mut steps[later - 1]);
            kept.kind = if kept.kind == merged.kind { kept.kind } else { UnitKind::Code };
            kept.order.extend(["; ", &merged.order]);
            kept.goal.extend(["\n", &merged.goal]);
            kept.criteria.extend(merged.criteria);
            kept.after.extend(merged.after);
            for other in steps.iter_mut().flat_map(|step| &mut step.after) {
                *other -= usize::from(*other >= later);
            }
        }
    }
}

impl Section {
    fn under(heading: &[Word], opens_task: bool) -> Option<Self> {
        let has = |words: &[&str]| heading.iter().any(|word| word.is_any(words));
        let is_plan = heading.len() <= 2 && has(&["plan", "tasks", "todo"]);
        if has(&["not", "don't", "never"]) && has(&["touch", "modify", "change", "edit"]) {
            // Any further word may turn the list round: "Do not touch anything except:".
            let plain = "do not don't never touch modify change edit these files to please";
            let is_plain = |word: &Word| plain.split(' ').any(|own| own == word.bare());
            heading.iter().all(is_plain).then_some(Self::Bans)
        } else if has(&["acceptance", "criteria", "constraints"]) && !is_order(heading) {
            Some(Self::Criteria)
        } else {
            (is_plan || opens_task && !has(&["reproduce", "bug"])).then_some(Self::Orders)
        }
    }
}
