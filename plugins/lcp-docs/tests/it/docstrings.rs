use packhost_plugin_api::json;
use serde_json::Value;

use crate::support::World;

const GOOGLE: &str = "Brews a pot\n    of tea.\n\n    Takes a while.\n\n    Args:\n        leaf (str): Which leaf,\n            loose.\n\n    \
    Returns:\n        Pot: A full pot.\n\n    Raises:\n        ValueError: If dry.\n\n    Example:\n        >>> brew('é')\n        1\n    ";
const NUMPY: &str = "\n    Brews a pot of tea.\n\n    Takes a while.\n\n    Parameters\n    ----------\n    leaf : str\n        Which leaf,\n        loose.\n\n    \
    Returns\n    -------\n    Pot\n        A full pot.\n\n    Raises\n    ------\n    ValueError\n        If dry.\n\n    Examples\n    --------\n    >>> brew('é')\n    1\n    ";
const REST: &str = "Brews a pot of tea.\n\n    Takes a while.\n\n    :param leaf: Which leaf,\n        loose.\n    :type leaf: str\n    :returns: A full pot.\n    \
    :rtype: Pot\n    :raises ValueError: If dry.\n\n    >>> brew('é')\n    1\n    ";

fn entry(source: &str) -> Value {
    World::with(&[("tea.py", source)]).docs().get("tea:brew")
}

fn function(doc: &str) -> String {
    format!("def brew(leaf):\n    \"\"\"{doc}\"\"\"\n")
}

#[test]
fn each_style_gives_the_same_sections_however_it_is_saved() {
    let sources = [GOOGLE, NUMPY, REST].map(function);
    let saved = sources.iter().flat_map(|source| {
        [
            source.clone(),
            format!("\u{feff}{}", source.replace('\n', "\r\n")),
            source.replace("    ", "\t"),
        ]
    });
    for source in saved {
        let entry = entry(&source);
        let semantics = json!({"summary": "Brews a pot of tea.", "description": "Takes a while.", "examples": [{"code": ">>> brew('é')\n1"}]});
        assert_eq!(entry["semantics"], semantics, "{source}");
        let signature = &entry["signatures"][0];
        assert_eq!(signature["params"][0]["description"], "Which leaf, loose.", "{source}");
        assert_eq!(
            (&signature["params"][0]["type"], &signature["returns"]),
            (&json!("str"), &json!("Pot")),
            "{source}"
        );
        assert_eq!(signature["returns_description"], "A full pot.", "{source}");
        assert_eq!(
            signature["raises"],
            json!([{"type": "ValueError", "condition": "If dry."}]),
            "{source}"
        );
    }
}

#[test]
fn a_described_keyword_that_the_signature_hides_is_kept() {
    let entry = entry(&function("Brews.\n\n    :param milk: How much.\n    "));
    assert_eq!(entry["semantics"]["description"], "Further parameters:\n  milk: How much.");
}

#[test]
fn only_a_notice_about_the_whole_deprecates_it() {
    assert_eq!(
        entry(&function("Brews.\n\n    .. deprecated:: 2.0\n        Use steep.\n    "))["stability"]
            ["notes"],
        "Since 2.0 Use steep."
    );
    let of_parameter = "Brews.\n\n    Parameters\n    ----------\n    leaf : str\n        .. deprecated:: 2.0\n    ";
    assert!(entry(&function(of_parameter)).get("deprecated").is_none());
}
