//! Tokenising and BM25 for text that mixes code and prose.
//!
//! [`identifiers`] and [`words`] split text without allocating. A [`Vocabulary`] turns the
//! pieces into numbered terms, and [`Bm25`] scores their counts.
//!
//! ```
//! use text_rank::Vocabulary;
//!
//! let mut vocabulary = Vocabulary::default();
//! let mut terms = Vec::new();
//! vocabulary.tokenize("the parseHeaders", |term| terms.push(term));
//! let terms: Vec<_> = terms.iter().map(|&term| vocabulary.text(term)).collect();
//! assert_eq!(terms, ["pars", "header", "parsehead"]);
//! ```

mod bm25;
mod split;
mod vocabulary;

pub use bm25::{Bm25, idf};
pub use split::{identifiers, words};
pub use vocabulary::{TermId, Vocabulary, fold, is_stop_word, stem, whole_term};
