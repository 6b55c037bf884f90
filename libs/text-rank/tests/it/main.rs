use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use text_rank::{Bm25, Vocabulary, identifiers, idf, words};

fn terms(text: &str) -> Vec<String> {
    let mut vocabulary = Vocabulary::default();
    let mut ids = Vec::new();
    vocabulary.tokenize(text, |term| ids.push(term));
    ids.iter().map(|&id| vocabulary.text(id).into()).collect()
}

#[test]
fn identifiers_split_at_underscores_case_and_digits() {
    for (identifier, expected) in [
        ("__read_csv__", "read csv"),
        ("HTTPServerError", "HTTP Server Error"),
        ("parseURLs", "parse URLs"),
        ("utf8Decode", "utf 8 Decode"),
        ("größeÄndern", "größe Ändern"),
    ] {
        assert_eq!(words(identifier).collect::<Vec<_>>().join(" "), expected);
    }
}

#[test]
fn spellings_of_one_name_share_their_terms() {
    assert_eq!(terms("drop_duplicates"), terms("DropDuplicate"));
    assert_eq!(terms("DataFrame").last(), terms("dataframes").last());
    assert_eq!(terms("the sorting of Rows"), ["sort", "row"]);
}

#[test]
fn scripts_without_spaces_give_pairs() {
    let pieces: Vec<_> = identifiers("调用pay处理退款。字").collect();
    assert_eq!(pieces, ["调用", "pay", "处理", "理退", "退款", "字"]);
}

#[test]
fn encoded_data_is_skipped() {
    assert!(terms(&"aB3".repeat(100)).is_empty());
}

#[test]
fn rare_terms_and_short_documents_score_higher() {
    let bm25 = Bm25::default();
    assert!(idf(100, 1) > idf(100, 50) && idf(100, 100) > 0.0);
    assert!(bm25.score(1.0, 5.0, 10.0) > bm25.score(1.0, 20.0, 10.0));
    assert!(bm25.score(1e6, 10.0, 10.0) <= bm25.k1 + 1.0);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn splitting_loses_only_separators(text in "[a-cA-C0-2_ .éÉж—İ]{0,40}") {
        let joined: String = identifiers(&text).flat_map(words).collect();
        let expected: String = text.chars().filter(|c| c.is_alphanumeric()).collect();
        prop_assert_eq!(joined, expected);
    }

    #[test]
    fn a_word_is_not_taken_for_a_like_one(word in "[xz]{1,20}", at in 0..20_usize) {
        let mut changed = word.clone();
        changed.replace_range(at % word.len()..=at % word.len(), "q");
        let words = [word.clone(), changed, word + "x"];
        prop_assert_eq!(terms(&words.join(" ")), words);
    }

    #[test]
    fn a_repeated_text_gives_the_same_terms(text in "\\PC{0,40}") {
        prop_assert_eq!(terms(&format!("{text} {text}")), [terms(&text), terms(&text)].concat());
    }
}
