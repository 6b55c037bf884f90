//! What stands between `${` and `}` in a flow.

#![no_main]

use lcdl::fuzzing::{Problems, Scope, Template};
use serde_json::{Value, json};

libfuzzer_sys::fuzz_target!(|source: &str| {
    let scope = Scope::new(json!({"n": 2, "list": [1.5, "é", null, {"a": []}], "text": source}));
    // `None` for a syntax error, and an inner `Err` for a failure to evaluate.
    let run = |text: String| {
        let mut problems = Problems::default();
        let template = Template::parse(&text.into(), "", &mut problems);
        problems.0.is_empty().then(|| scope.evaluate(&template))
    };
    // An input is never evaluated.
    assert_eq!(run("<${ .text }>".into()), Some(Ok(format!("<{source}>").into())));

    let Some(Ok(value)) = run(format!("${{ {source} }}")) else { return };
    // A `}` may end the expression early, and the laws below add terms, which have a limit.
    if source.contains('}') || source.len() > 60 {
        return;
    }
    let is_false = matches!(value, Value::Null | Value::Bool(false));
    let laws = [
        (format!("({source})"), value.clone()),
        (format!("null | default({source})"), value),
        (format!("({source}) | not"), is_false.into()),
        (format!("({source}) == ({source})"), true.into()),
        (format!("(({source}) < .list) != (({source}) >= .list)"), true.into()),
        (format!("(({source}) < .n) == (.n > ({source}))"), true.into()),
    ];
    for (law, expected) in laws {
        assert_eq!(run(format!("${{ {law} }}")), Some(Ok(expected)), "{law}");
    }
});
