//! Finds the files and lines that a task's paths, stack frames and messages point at.

use std::cmp::Reverse;

use repo_files::roles::Origin;

use super::index::{DocumentId, Index};
use super::segment::{name_term, term_key};
use super::{Query, Role};

/// Messages have holes for values, so this share of one, by weight, counts as the message.
const MESSAGE_SHARE: f32 = 0.7;
/// A clue that fits more files than this points at none.
const MAX_FITS: usize = 8;
/// A message whose rarest words are in more files than this is not looked for.
const MAX_SEARCHED: usize = 100;

#[derive(Clone)]
pub struct Pin {
    pub document: DocumentId,
    /// Counted from 0.
    pub line: Option<usize>,
    /// 1 when the task names this very file.
    pub strength: f32,
    pub is_in_title: bool,
    pub reason: &'static str,
}

pub fn find(index: &Index, query: &Query, weights: &[f32]) -> Vec<Pin> {
    let mut pins = named_files(index, query);
    for message in &query.messages {
        pins.extend(message_sources(index, query, message, weights));
    }
    pins
}

fn named_files(index: &Index, query: &Query) -> Vec<Pin> {
    let mut pins = Vec::new();
    let mut frames = 0_u16;
    for mention in &query.mentions {
        let mut fits = Vec::new();
        index.find(term_key(&name_term(&mention.path)), |id, document, _| {
            let parts = || mention.path.rsplit('/').zip(document.path.rsplit('/'));
            let shared = parts().take_while(|(a, b)| a.eq_ignore_ascii_case(b)).count();
            // Of files that fit equally, fixtures and copies are not the ones meant.
            let is_main = document.role != Role::Test && document.origin == Origin::Maintained;
            // Modules repeat the project's settings files, and the topmost is the project's own.
            let depth =
                if document.role == Role::Config { document.path.matches('/').count() } else { 0 };
            let fit = (
                shared,
                document.path.eq_ignore_ascii_case(&mention.path),
                is_main,
                Reverse(depth),
            );
            fits.push((id, fit, shared == parts().count()));
        });
        let best = fits.iter().map(|(_, fit, _)| *fit).max();
        fits.retain(|(_, fit, _)| Some(*fit) == best);
        if fits.is_empty() || fits.len() > MAX_FITS {
            continue;
        }
        // The farther a frame is from the fault, the less likely it is the cause.
        frames += u16::from(mention.line.is_some());
        let nearness = if mention.line.is_some() { f32::from(frames).sqrt().recip() } else { 1.0 };
        for &(document, (shared, ..), is_whole) in &fits {
            // The same name in another folder is more often a file of some library.
            let certainty = if shared > 1 || is_whole { 1.0 } else { 0.3 };
            pins.push(Pin {
                document,
                line: mention.line.map(|line| line.saturating_sub(1)),
                strength: certainty * nearness / fits.len() as f32,
                is_in_title: query.title_mentions.contains(mention),
                reason: "named in the task",
            });
        }
    }
    pins
}

/// Finds the lines that hold most of a message's words.
fn message_sources(index: &Index, query: &Query, message: &[usize], weights: &[f32]) -> Vec<Pin> {
    let rarity = |term: usize| weights[term] / query.terms[term].weight;
    let terms: Vec<usize> = message.iter().copied().filter(|term| weights[*term] > 0.0).collect();
    if terms.len() < 2 || terms.len() * 2 <= message.len() {
        return Vec::new();
    }
    let total: f32 = terms.iter().map(|term| rarity(*term)).sum();
    let mut held = vec![0.0; index.id_limit()];
    for &term in &terms {
        index.find(query.terms[term].key, |id, _, _| held[id] += rarity(term) / total);
    }
    let searched: Vec<_> = (0..held.len()).filter(|id| held[*id] >= MESSAGE_SHARE).collect();
    if searched.len() > MAX_SEARCHED {
        return Vec::new();
    }
    let mut hits = vec![Vec::new(); searched.len()];
    for &term in &terms {
        index.find_among(&searched, query.terms[term].key, |at, posting| {
            hits[at].extend(posting.lines().map(|line| (line, term)))
        });
    }
    let best_line = |(document, mut hits): (DocumentId, Vec<(usize, usize)>)| {
        hits.sort_unstable();
        let on_lines = hits.chunk_by(|a, b| a.0 == b.0).filter(|hits| hits.len() > 1);
        let shares = on_lines.map(|hits| {
            (hits.iter().map(|(_, term)| rarity(*term)).sum::<f32>() / total, hits[0].0)
        });
        let (share, line) = shares.rev().max_by(|a, b| a.0.total_cmp(&b.0))?;
        // A short message may match an unrelated line by chance, so full strength takes five words.
        let strength = 0.9 * share * (terms.len() as f32 / 5.0).min(1.0);
        (share >= MESSAGE_SHARE).then_some(Pin {
            document,
            line: Some(line),
            strength,
            is_in_title: false,
            reason: "holds a message that the task quotes",
        })
    };
    let mut pins: Vec<Pin> = searched.into_iter().zip(hits).filter_map(best_line).collect();
    // Tests and translations repeat a message without making it any less telling.
    let sources =
        pins.iter().filter(|pin| index.document(pin.document).role == Role::Source).count();
    if sources > MAX_FITS {
        return Vec::new();
    }
    pins.iter_mut().for_each(|pin| pin.strength /= sources.max(1) as f32);
    pins
}
