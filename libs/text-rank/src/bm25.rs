//! The arithmetic of BM25 and of its fielded form, BM25F.

/// Returns the weight of a term that `matching` of `documents` contain. It is never negative.
pub fn idf(documents: usize, matching: usize) -> f32 {
    let others = documents.saturating_sub(matching) as f32;
    ((others + 0.5) / (matching as f32 + 0.5)).ln_1p()
}

/// BM25's two parameters.
#[derive(Clone, Copy, Debug)]
pub struct Bm25 {
    /// How long repeats of a term keep adding to the score.
    pub k1: f32,
    /// How much length counts against a document, from 0 to 1.
    pub b: f32,
}

impl Default for Bm25 {
    fn default() -> Self {
        Self { k1: 1.2, b: 0.75 }
    }
}

impl Bm25 {
    /// Scores a term that occurs `count` times in a document. Multiply the result by [`idf`].
    #[inline]
    pub fn score(self, count: f32, length: f32, average_length: f32) -> f32 {
        self.saturate(self.normalize(count, length, average_length))
    }

    /// Scales a count to a field of average length. BM25F adds these up over the weighted
    /// fields before it calls [`Self::saturate`].
    #[inline]
    pub fn normalize(self, count: f32, length: f32, average_length: f32) -> f32 {
        let relative = length / average_length.max(f32::EPSILON);
        count / (1.0 - self.b + self.b * relative).max(f32::EPSILON)
    }

    /// Maps a normalised count into `0..k1 + 1`, with 1 staying 1.
    #[inline]
    pub fn saturate(self, count: f32) -> f32 {
        count * (self.k1 + 1.0) / (count + self.k1)
    }
}
