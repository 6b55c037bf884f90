use packhost_plugin_api::{Asked, Harness, NoConfig, Tool, json};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::empty;

#[derive(Debug, Deserialize, JsonSchema)]
#[expect(dead_code)]
struct Seat {
    row: u32,
}

#[test]
fn a_tool_learns_each_way_that_a_question_can_end() {
    let book = Tool::new("book", |_, _: NoConfig, call| {
        Ok(format!("{:?}", call.ask::<Seat>("Which seat?")?))
    });
    let pack = Harness::start(empty().tool(book));
    assert_eq!(pack.ok("book", "{}"), "Unavailable");
    for (answer, seen) in [
        (Asked::Accepted(json!({"row": "7"})), "Accepted(Seat { row: 7 })"),
        (Asked::Declined, "Declined"),
        (Asked::Cancelled, "Cancelled"),
    ] {
        pack.will_answer(answer);
        assert_eq!(pack.ok("book", "{}"), seen);
    }
    pack.will_answer(Asked::Accepted(json!({})));
    assert!(pack.error("book", "{}").contains("missing field `row`"));
    assert_eq!(pack.questions(), ["Which seat?"; 5]);
}

#[test]
fn a_nested_form_is_refused_before_anybody_is_asked() {
    #[derive(Deserialize, JsonSchema)]
    #[expect(dead_code)]
    struct Trip {
        seat: Seat,
    }
    let book = Tool::new("book", |_, _: NoConfig, call| call.ask::<Trip>("Where?").map(drop));
    let pack = Harness::start(empty().tool(book));
    assert!(pack.error("book", "{}").contains("`seat`"));
    assert!(pack.questions().is_empty());
}
