//! Drops what an issue form adds to a task.

/// Returns a task without the form's hidden hints and "I have searched" boxes. Fenced code stays whole.
pub fn without_boilerplate(task: &str) -> String {
    let mut kept = String::new();
    let (mut is_fenced, mut is_hidden) = (false, false);
    // A comment that is never closed hides nothing.
    let (last_close, mut at) = (task.rfind("-->"), 0);
    for line in task.split_inclusive('\n') {
        let content = line.trim();
        is_fenced ^=
            !is_hidden && content.starts_with("```") && content.matches("```").count() == 1;
        is_hidden |= !is_fenced
            && content.starts_with("<!--")
            && last_close.is_some_and(|close| close >= at);
        at += line.len();
        let is_ticked = ["- [x] I ", "- [X] I ", "- [x] I'", "- [X] I'"]
            .iter()
            .any(|start| content.starts_with(start));
        if is_hidden {
            if let Some((_, rest)) = line.split_once("-->") {
                kept.push_str(rest);
                is_hidden = false;
            }
        } else if is_fenced || !is_ticked {
            kept.push_str(line);
        }
    }
    kept
}
