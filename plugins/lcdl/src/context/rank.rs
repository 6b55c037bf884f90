//! Orders a repository's files by how likely a task is to need them.
//!
//! Every file is scored by its words, its path and the names it defines. Those on a shortlist are
//! then scored by how close together the words stand, and lend a little to the files they name.

use repo_files::Redacted;
use repo_files::roles::Origin;
use rustc_hash::{FxHashMap, FxHashSet};
use text_rank::{Bm25, idf};

use super::clues::Prominence;
use super::index::{DocumentId, Index};
use super::named::Named;
use super::pins::{self, Pin};
use super::proximity::{self, Match};
use super::query::Derivation;
use super::role::{is_declarations, subject};
use super::segment::{Document, Field, Shape, term_key};
use super::{Filter, Query, Repo, Role};

/// What a term counts for in a file's path and in a name that it defines. In its text a term
/// counts for 1 if it is there once, and up to 2.2. A word from below the first line counts half in a path.
const PATH: f32 = 3.2;
const DEFINITION: f32 = 0.6;
/// What each further kind of evidence counts for at its best, beside 1 for the best text.
const PASSAGE: f32 = 0.7;
const PAIRS: f32 = 0.3;
const PINNED: f32 = 1.5;
/// For defining a name of the first line. Several files that define it share this.
const NAMED: f32 = 0.9;
/// For the words in conditions and loops. A fault is more often where something is decided than
/// where it is declared or described.
const BRANCHES: f32 = 0.4;
/// What a file would lose if all its lines were comments.
const COMMENTS: f32 = 0.45;
/// The share of its lead that one of the best files lends to a file that it names or is named in.
const TIED: f32 = 0.3;
/// What is left of the score of a test, a page or a setting, unless the task asks for its kind.
const UNASKED: f32 = 0.25;
/// What is left of that of an example or of generated code, which tasks seldom change.
const SIDELINE: f32 = 0.4;

/// Length counts against a file more than in prose, since best passages favour long files anyway.
const BM25: Bm25 = Bm25 { k1: 1.2, b: 0.9 };
const LENDERS: usize = 3;
const SHORTLIST: usize = 40;

pub struct Ranking<'a> {
    /// The best first.
    pub files: Vec<RankedFile<'a>>,
    /// For each of the query's terms, its weight times its rarity; 0 if no file holds it.
    pub weights: Vec<f32>,
    /// How many files match at all.
    pub matching: usize,
    /// The most that one of the best files has of the first line's words, by rarity, from 0 to 1.
    pub(super) coverage: f32,
    pub(super) named: Vec<Named<'a>>,
}

pub struct RankedFile<'a> {
    pub id: DocumentId,
    pub document: &'a Document,
    prior: f32,
    /// 1 for the best file.
    pub score: f32,
    pub is_focus: bool,
    /// It defines the name that is the whole task.
    is_looked_up: bool,
    /// In order of term.
    pub matches: Vec<Match>,
    pub pins: Vec<Pin>,
}

impl<'a> RankedFile<'a> {
    /// Stands for a file that is wanted for a definition alone.
    pub fn unranked(id: DocumentId, document: &'a Document) -> Self {
        Self {
            id,
            document,
            prior: 0.0,
            score: 0.0,
            is_focus: false,
            is_looked_up: false,
            matches: Vec::new(),
            pins: Vec::new(),
        }
    }

    /// Returns the first of the `count` lines that suit the query best, counted from 0. A word on
    /// a withheld line does not count, so that nobody can guess a password piece by piece.
    pub fn best_start(&self, text: &Redacted, weights: &[f32], count: usize) -> Option<usize> {
        let is_shown =
            |line: &usize| *line < self.document.shapes.len() && !text.is_withheld(*line);
        let shown = |found: &Match| Match {
            term: found.term,
            lines: found.lines.iter().copied().filter(is_shown).collect(),
        };
        let matches: Vec<Match> = self.matches.iter().map(shown).collect();
        let pinned = self.pins.iter().filter_map(|pin| pin.line).find(is_shown);
        pinned.or_else(|| proximity::best_start(&matches, weights, count))
    }
}

/// A file's score for the terms in its text, and for those in its path and its definitions.
#[derive(Clone, Copy, Default)]
struct Evidence {
    text: f32,
    names: f32,
}

impl Repo {
    /// Returns the files of some roles that suit a query best, with scores from 1 down.
    pub fn best_files(&self, query: &Query, roles: &'static [Role]) -> Vec<(String, f32)> {
        let ranking = self.rank(query, &Filter::only(roles), &[]);
        ranking.files.iter().map(|file| (file.document.path.to_string(), file.score)).collect()
    }

    /// Ranks the files that `filter` admits. Those in `focus` come first, whatever they score.
    pub fn rank<'a>(
        &'a self,
        query: &'a Query,
        filter: &Filter,
        focus: &[DocumentId],
    ) -> Ranking<'a> {
        rank(&self.index, query, filter, focus, self.named(query, filter))
    }
}

fn rank<'a>(
    index: &'a Index,
    query: &Query,
    filter: &Filter,
    focus: &[DocumentId],
    named: Vec<Named<'a>>,
) -> Ranking<'a> {
    let mut priors = vec![0.0; index.id_limit()];
    index.documents().for_each(|(id, document)| priors[id] = prior(query, document));
    let (evidence, weights) = gather(index, query, &priors);
    let pins = pins::find(index, query, &weights);
    let mut pinned = vec![0.0_f32; index.id_limit()];
    for pin in &pins {
        pinned[pin.document] = pinned[pin.document].max(pin.strength);
        // A file that the first line names matters, whatever it is. Further down, a test or a page
        // is more often where the fault was seen.
        if pin.strength >= 1.0 {
            let floor = if pin.is_in_title { 1.0 } else { SIDELINE };
            priors[pin.document] = priors[pin.document].max(floor);
        }
    }

    let (defining, looked_up) = definers(&named);
    let defining = |id: DocumentId| defining.get(&id).copied().unwrap_or(0.0);

    let is_match =
        |id: DocumentId| evidence[id].text + evidence[id].names + pinned[id] + defining(id) > 0.0;
    let mut matching: Vec<_> = (index.documents())
        .filter(|(id, document)| is_match(*id) && !focus.contains(id) && filter.admits(document))
        .map(|(id, document)| (id, document, 0.0))
        .collect();
    let best_text =
        matching.iter().map(|(id, ..)| priors[*id] * evidence[*id].text).fold(1e-9, f32::max);
    for (id, _, score) in &mut matching {
        *score = priors[*id]
            * ((evidence[*id].text + evidence[*id].names) / best_text
                + PINNED * pinned[*id]
                + NAMED * defining(*id));
    }
    let matching_count = matching.len();
    if matching.len() > SHORTLIST {
        matching.select_nth_unstable_by(SHORTLIST, |a, b| {
            let by_name = looked_up.contains(&b.0).cmp(&looked_up.contains(&a.0));
            by_name.then(b.2.total_cmp(&a.2)).then_with(|| a.1.path.cmp(&b.1.path))
        });
        matching.truncate(SHORTLIST);
    }
    matching.extend(focus.iter().map(|&id| (id, index.document(id), 0.0)));

    matching.sort_unstable_by_key(|(id, ..)| *id);
    let ids: Vec<DocumentId> = matching.iter().map(|(id, ..)| *id).collect();
    let shortlisted = |(id, document, score)| RankedFile {
        prior: priors[id],
        score,
        is_focus: focus.contains(&id),
        is_looked_up: looked_up.contains(&id),
        pins: pins.iter().filter(|pin| pin.document == id).cloned().collect(),
        ..RankedFile::unranked(id, document)
    };
    let mut files: Vec<_> = matching.into_iter().map(shortlisted).collect();
    for (term, wanted) in query.terms.iter().enumerate().filter(|(term, _)| weights[*term] > 0.0) {
        index.find_among(&ids, wanted.key, |at, posting| {
            files[at].matches.push(Match::new(term, posting))
        });
    }
    add_scaled(&mut files, PASSAGE, |file| proximity::best_passage(&file.matches, &weights));
    add_scaled(&mut files, PAIRS, |file| {
        proximity::pairs(&file.matches, &query.pairs, &weights, file.document.length)
    });
    add_scaled(&mut files, BRANCHES, |file| in_branches(file, &weights));
    for file in &mut files {
        let shapes = &file.document.shapes;
        let comments = shapes.iter().filter(|shape| **shape == Shape::Comment).count();
        file.score *= 1.0 - COMMENTS * comments as f32 / shapes.len().max(1) as f32;
    }
    order(&mut files);
    propagate_scores(index, &ids, &mut files);
    order(&mut files);
    let coverage = coverage(index, query, &files, &weights);
    Ranking { files, weights, matching: matching_count, coverage, named }
}

/// Returns each file's share in defining a name of the first line, and the files that define the
/// name which is looked up.
fn definers(named: &[Named]) -> (FxHashMap<DocumentId, f32>, FxHashSet<DocumentId>) {
    let (mut shares, mut looked_up) = (FxHashMap::default(), FxHashSet::default());
    for Named { written, definers } in
        named.iter().filter(|named| named.written.prominence <= Prominence::Title)
    {
        for definer in definers {
            let share: &mut f32 = shares.entry(definer.id).or_default();
            *share = share.max(1.0 / definers.len() as f32);
            looked_up.extend((written.prominence == Prominence::Lookup).then_some(definer.id));
        }
    }
    (shares, looked_up)
}

fn in_branches(file: &RankedFile, weights: &[f32]) -> f32 {
    let Document { shapes, length, .. } = file.document;
    let score = |found: &Match| {
        let count =
            found.lines.iter().filter(|line| shapes.get(**line) == Some(&Shape::Branch)).count();
        weights[found.term]
            * Bm25::default().score(count as f32, *length as f32, proximity::MIDDLING_LENGTH)
    };
    file.matches.iter().map(score).sum()
}

fn coverage(index: &Index, query: &Query, files: &[RankedFile], weights: &[f32]) -> f32 {
    // In a large repository, a word that no file has is as telling as one can be. A small one lacks
    // most words of the language.
    let rarity = idf(index.live_files, 1) * ((index.live_files as f32).ln_1p() / 5.0).min(1.0);
    let weight = |term: usize| match weights[term] {
        0.0 => query.terms[term].weight * rarity,
        weight => weight,
    };
    let is_main = |term: &usize| query.terms[*term].is_main;
    let total: f32 = (0..weights.len()).filter(is_main).map(weight).sum();
    let held = |file: &RankedFile| {
        file.matches.iter().map(|found| found.term).filter(is_main).map(weight).sum()
    };
    if total > 0.0 { files.iter().map(held).fold(0.0, f32::max) / total } else { 1.0 }
}

/// Says how likely a file is to matter before its words are looked at.
fn prior(query: &Query, document: &Document) -> f32 {
    let asked = query.asked_roles.iter().filter(|(role, _)| *role == document.role);
    let by_role = match asked.map(|(_, opens)| *opens).max() {
        Some(true) => 1.0 / SIDELINE.sqrt(),
        Some(false) => SIDELINE.sqrt(),
        None if document.role == Role::Source => 1.0,
        None => UNASKED,
    };
    match document.origin {
        // An empty `__init__.py` has a telling name and nothing to change.
        _ if document.length == 0 => 1e-6,
        Origin::Maintained if is_declarations(&document.path) => by_role * SIDELINE,
        Origin::Maintained => by_role,
        Origin::Peripheral => by_role * SIDELINE,
        Origin::MachineMade => 1e-6,
    }
}

/// Scores every file, and returns the terms' weights too.
fn gather(index: &Index, query: &Query, priors: &[f32]) -> (Vec<Evidence>, Vec<f32>) {
    // A word is telling if it is rare among the likely files, however often the manual uses it.
    // So the others count as a tenth of a file.
    let tenths = |prior: f32| if prior >= 1.0 { 10 } else { usize::from(prior > 0.0) };
    let population = priors.iter().copied().map(tenths).sum::<usize>().div_ceil(10);
    let mut evidence = vec![Evidence::default(); index.id_limit()];
    let (mut weights, mut found) = (Vec::new(), Vec::new());
    for term in &query.terms {
        found.clear();
        let (mut in_texts, mut in_paths, mut in_definitions) = (0, 0, 0);
        index.find(term.key, |id, document, posting| {
            let text =
                BM25.score(posting.count() as f32, document.length as f32, index.average_length);
            let path = match posting.is_in(Field::Name) {
                // The more of a file's name a term is, the more it says about the file.
                true => f32::from(document.name_length.max(1)).sqrt().recip(),
                false => f32::from(posting.is_in(Field::Folder)),
            };
            let is_defined = posting.is_in(Field::Definition);
            in_texts += tenths(priors[id]);
            in_paths += usize::from(path > 0.0);
            in_definitions += usize::from(is_defined);
            found.push((id as u32, text, path, is_defined));
        });
        if term.derivation == Derivation::Abbreviation && in_paths + in_definitions == 0 {
            found.clear();
        }
        let weight = term.weight * idf(population, in_texts.div_ceil(10));
        let path_weight = if term.is_main { PATH } else { PATH / 2.0 }
            * term.weight
            * idf(index.live_files, in_paths);
        let definition_weight = DEFINITION * term.weight * idf(index.live_files, in_definitions);
        for &(id, text, path, is_defined) in &found {
            evidence[id as usize].text += weight * text;
            evidence[id as usize].names +=
                path_weight * path + definition_weight * f32::from(is_defined);
        }
        weights.push(if found.is_empty() { 0.0 } else { weight });
    }
    (evidence, weights)
}

/// Adds a kind of evidence, scaled so that the file with the most gains `weight`.
fn add_scaled(files: &mut [RankedFile], weight: f32, evidence: impl Fn(&RankedFile) -> f32) {
    let scores: Vec<f32> = files.iter().map(|file| file.prior * evidence(file)).collect();
    // The floor keeps a lock file from winning for being the only one with any.
    let best = scores.iter().copied().fold(0.01, f32::max);
    for (file, score) in files.iter_mut().zip(scores) {
        file.score += weight * score / best;
    }
}

/// Sorts the files, and scales their scores to the best.
fn order(files: &mut [RankedFile]) {
    files.sort_unstable_by(|a, b| {
        let by_claim = (b.is_focus, b.is_looked_up).cmp(&(a.is_focus, a.is_looked_up));
        let by_merit = by_claim.then(b.score.total_cmp(&a.score));
        by_merit.then_with(|| a.document.path.cmp(&b.document.path))
    });
    let best = files.iter().map(|file| file.score).fold(f32::MIN_POSITIVE, f32::max);
    for file in files {
        file.score = if file.is_focus || file.is_looked_up { 1.0 } else { file.score / best };
    }
}

/// A change spreads to callers and callees, so the best files lend to their neighbours.
/// `files` is in order of score, and `ids` has their ids in order.
///
/// Naming a module stands in for importing it. That needs no file opened, and also holds where a
/// package's files see each other without imports, as in Go and Java.
fn propagate_scores(index: &Index, ids: &[DocumentId], files: &mut [RankedFile]) {
    let subjects: Vec<String> = files.iter().map(|file| subject(&file.document.path)).collect();
    let holders = |subject: &String| {
        let mut holders = Vec::new();
        index.find_among(ids, term_key(&text_rank::stem(subject)), |at, posting| {
            holders.extend((posting.count() > 0).then_some(ids[at]))
        });
        holders
    };
    let named_in: Vec<Vec<DocumentId>> = subjects.iter().map(holders).collect();
    // A name that most of the shortlist holds ties nothing together.
    let tie = |named: usize, holder: usize| {
        let others = named_in[named].len().max(2) - 1;
        f32::from(named_in[named].contains(&files[holder].id)) / (others as f32).sqrt()
    };
    let gain = |(at, file): (usize, &RankedFile)| {
        if file.document.role != Role::Source || file.document.origin != Origin::Maintained {
            return 0.0;
        }
        let from_lender = |lender: usize| {
            (files[lender].score - file.score) * tie(lender, at).max(tie(at, lender))
        };
        TIED * (0..at.min(LENDERS)).map(from_lender).fold(0.0, f32::max)
    };
    let gains: Vec<f32> = files.iter().enumerate().map(gain).collect();
    files.iter_mut().zip(gains).for_each(|(file, gain)| file.score += gain);
}
