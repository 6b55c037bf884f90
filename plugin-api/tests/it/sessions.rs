use std::sync::Mutex;

use packhost_plugin_api::{Harness, NoConfig, Tool, json};

use crate::empty;

#[derive(Default)]
struct Visits(Mutex<u32>);

fn counting() -> Harness {
    Harness::start(empty().tool(Tool::new("visit", |_, _: NoConfig, call| {
        let visits = call.session().state::<Visits>();
        let mut visits = visits.0.lock().unwrap();
        *visits += 1;
        Ok(*visits)
    })))
}

#[test]
fn clients_that_have_left_do_not_push_out_one_that_stays() {
    let first = counting();
    assert_eq!(first.ok("visit", "{}"), 1);
    for _ in 0..1100 {
        assert_eq!(first.new_session().ok("visit", "{}"), 1);
    }
    assert_eq!(first.ok("visit", "{}"), 2);
}

#[test]
fn the_longest_unused_session_is_forgotten_at_the_limit() {
    let first = counting();
    first.ok("visit", "{}");
    let others: Vec<_> = (0..1024).map(|_| first.new_session()).collect();
    others.iter().for_each(|other| drop(other.ok("visit", "{}")));
    assert_eq!(others[0].ok("visit", "{}"), 2);
    assert_eq!(first.ok("visit", "{}"), 1);
}

#[test]
fn a_tool_sees_which_of_its_neighbours_are_denied() {
    let asks = Tool::new("asks", |_, _: NoConfig, call| {
        Ok([call.is_listed("asks"), call.is_listed("other.tool")])
    });
    let pack = Harness::with(empty().tool(asks)).deny("other_tool").start();
    assert_eq!(pack.ok("asks", "{}"), json!([true, false]));
}
