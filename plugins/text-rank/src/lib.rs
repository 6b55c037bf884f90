//! Tokenising and BM25 for code and prose.
