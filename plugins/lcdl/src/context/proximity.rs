//! Scores how close together a task's words stand in a file.

use text_rank::Bm25;

use super::segment::Posting;

/// About one screen, or one function with its comment.
const PASSAGE_LINES: usize = 40;
/// Within a passage it matters which words are there, and little how often.
const PASSAGE_BM25: Bm25 = Bm25 { k1: 0.5, b: 0.0 };
/// The number of terms in a source file of middling length.
pub const MIDDLING_LENGTH: f32 = 1000.0;

/// One of a query's terms in a file.
pub struct Match {
    /// Its position in the query.
    pub term: usize,
    /// In order, counted from 0.
    pub lines: Vec<usize>,
}

impl Match {
    pub fn new(term: usize, posting: Posting) -> Self {
        let mut lines = Vec::with_capacity(posting.count() as usize);
        lines.extend(posting.lines());
        Self { term, lines }
    }
}

/// Scores the best of the passages that start every half passage.
pub fn best_passage(matches: &[Match], weights: &[f32]) -> f32 {
    let half = |line: &usize| line / (PASSAGE_LINES / 2);
    let last = matches.iter().filter_map(|found| found.lines.last()).max().map_or(0, half);
    let (mut passages, mut counts) = (vec![0.0; last + 1], vec![0_u8; last + 2]);
    for found in matches {
        counts.fill(0);
        for line in &found.lines {
            counts[half(line)] = counts[half(line)].saturating_add(1);
        }
        for (passage, halves) in passages.iter_mut().zip(counts.windows(2)) {
            *passage += weights[found.term]
                * PASSAGE_BM25.saturate(f32::from(halves[0]) + f32::from(halves[1]));
        }
    }
    passages.into_iter().fold(0.0, f32::max)
}

/// Returns the first of the `count` lines that hold the most of the query.
pub fn best_start(matches: &[Match], weights: &[f32], count: usize) -> Option<usize> {
    let end =
        matches.iter().filter_map(|found| found.lines.last()).max().map_or(0, |last| last + 1);
    let mut scores = vec![0.0; end];
    for found in matches {
        let mut counted = 0;
        for &line in &found.lines {
            // A term counts once for each window that has it, and again on the window's first line.
            let starts = counted.max((line + 1).saturating_sub(count))..=line;
            scores[starts].iter_mut().for_each(|score| *score += weights[found.term]);
            scores[line] += weights[found.term];
            counted = line + 1;
        }
    }
    (0..end).rev().max_by(|a, b| scores[*a].total_cmp(&scores[*b]))
}

/// Scores the lines that hold both of two terms that are neighbours in the task.
pub fn pairs(matches: &[Match], pairs: &[(usize, usize)], weights: &[f32], length: u32) -> f32 {
    let lines = |term| {
        matches.binary_search_by_key(&term, |found| found.term).ok().map(|at| &matches[at].lines)
    };
    let score = |&(first, second): &(usize, usize)| {
        let (mut fewer, mut more) = (lines(first)?, lines(second)?);
        if fewer.len() > more.len() {
            std::mem::swap(&mut fewer, &mut more);
        }
        let shared = fewer.iter().filter(|line| more.binary_search(line).is_ok()).count();
        Some(
            weights[first].min(weights[second])
                * Bm25::default().score(shared as f32, length as f32, MIDDLING_LENGTH),
        )
    };
    pairs.iter().filter_map(score).sum()
}
