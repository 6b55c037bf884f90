//! Shares one answer's bytes among the symbols that were asked for.

use packhost_plugin_api::text::json_size;
use serde_json::Value;

/// A symbol is put off to another call rather than cut below this.
const MIN_SHARE: usize = 3000;

/// Renders the first of `count` items, as many as can each have a useful share of `room`.
/// `reserve` gives the bytes that it takes to name the items from some place on as left out.
pub fn share(
    count: usize,
    room: usize,
    reserve: impl Fn(usize) -> usize,
    render: impl Fn(usize, usize) -> Value,
) -> Vec<Value> {
    let mut items = Vec::new();
    let mut least = 0;
    for at in 0..count {
        let whole = render(at, room.saturating_sub(1));
        least += json_size(&whole).min(MIN_SHARE) + 1;
        if at > 0 && least + reserve(at + 1) > room {
            break;
        }
        items.push(whole);
    }
    // The small leave room for the large.
    let mut left = room.saturating_sub(reserve(items.len()));
    let mut order: Vec<_> = (0..items.len()).collect();
    order.sort_by_cached_key(|&at| json_size(&items[at]));
    for (done, &at) in order.iter().enumerate() {
        let share = (left / (order.len() - done)).saturating_sub(1);
        if json_size(&items[at]) > share {
            items[at] = render(at, share);
        }
        left = left.saturating_sub(json_size(&items[at]) + 1);
    }
    items
}
