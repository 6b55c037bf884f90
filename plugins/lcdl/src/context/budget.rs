//! Fills a budget: focus files first, then the definitions that the task names, then the blocks
//! that are worth most for their size.

use std::ops::Range;

use super::excerpts::{Block, Need};

/// A file's chance of being needed goes with this power of its score.
const SHARPNESS: f32 = 5.0;
/// What an item costs its reader besides its content, in bytes. It keeps scraps out.
const BLOCK_OVERHEAD: usize = 100;
/// There is at most one item for each this many bytes, so that headings stay a small part.
const BYTES_PER_ITEM: usize = 750;
const MIN_ITEMS: usize = 4;

pub struct Candidate<'a> {
    pub score: f32,
    pub is_focus: bool,
    pub blocks: &'a [Block],
}

/// Some neighbouring blocks of one file, which are packed together or not at all.
struct Offer {
    file: usize,
    blocks: Range<usize>,
    need: Need,
    density: f32,
}

/// Says for each block of each file whether it is packed.
pub fn choose(files: &[Candidate], budget: usize) -> Vec<Vec<bool>> {
    let mut offers = Vec::new();
    for (file, Candidate { score, blocks, .. }) in files.iter().enumerate() {
        let (chance, mut start) = (score.powf(SHARPNESS), 0);
        for group in blocks.chunk_by(|_, next| next.is_joined) {
            let worth: f32 = group.iter().map(|block| block.worth).sum();
            let size: usize = group.iter().map(|block| block.bytes.len() + BLOCK_OVERHEAD).sum();
            let (blocks, density) = (start..start + group.len(), chance * worth / size as f32);
            let needed = group.iter().zip(start..).filter(|(block, _)| block.need != Need::None);
            offers.extend(needed.map(|(block, at)| Offer {
                file,
                blocks: at..at + 1,
                need: block.need,
                density: 0.0,
            }));
            start = blocks.end;
            offers.extend((chance > 0.0).then_some(Offer {
                file,
                blocks,
                need: Need::None,
                density,
            }));
        }
    }
    // The sort is stable, so equals stay in order of file and line.
    let tier = |offer: &Offer| (!files[offer.file].is_focus, offer.need);
    offers.sort_by(|a, b| tier(a).cmp(&tier(b)).then(b.density.total_cmp(&a.density)));

    let mut chosen: Vec<Vec<bool>> =
        files.iter().map(|file| vec![false; file.blocks.len()]).collect();
    let (mut left, mut is_full) = (budget, false);
    let mut items_left = (budget / BYTES_PER_ITEM).max(MIN_ITEMS) as isize;
    for offer in offers {
        let (blocks, chosen) = (files[offer.file].blocks, &mut chosen[offer.file]);
        let Range { start, end } = offer.blocks;
        let size: usize =
            (start..end).filter(|at| !chosen[*at]).map(|at| blocks[at].bytes.len()).sum();
        // What room remains once a block has not fitted goes to rounding off, not to new scraps.
        let around = start.saturating_sub(1)..chosen.len().min(end + 1);
        let touched =
            chosen[around].split(|is_chosen| !is_chosen).filter(|run| !run.is_empty()).count();
        if offer.need == Need::None && touched == 0 && (is_full || items_left <= 0) {
            continue;
        }
        // The bodies of named definitions leave half the budget to the rest.
        let is_greedy = offer.need == Need::Body && left < size + budget / 2;
        if size > left || is_greedy {
            is_full |= left < budget / 4 && offer.need == Need::None;
            continue;
        }
        left -= size;
        items_left += touched as isize - 1;
        chosen[start..end].fill(true);
    }
    chosen
}
