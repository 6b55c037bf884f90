//! Writes text into Mermaid diagrams.

/// Escapes `text` for use between the quotes of a Mermaid label, so that it stays text.
///
/// ```
/// assert_eq!(packhost_plugin_api::text::mermaid_label(r#"a "b" c-d"#), "a #34;b#34; c-d");
/// ```
pub fn mermaid_label(text: &str) -> String {
    let mut label = String::new();
    let mut previous = ' ';
    for c in text.chars().map(|c| if c.is_control() { ' ' } else { c }) {
        let is_plain = match c {
            // Labels are Markdown, in which these are plain only after a letter or digit.
            '_' | '-' | '.' => previous.is_alphanumeric(),
            // Mermaid takes any line that holds `direction TB` for that statement, even in quotes.
            ' ' => previous != ' ' && !label.ends_with("direction"),
            _ => c.is_alphanumeric(),
        };
        if c == '$' && previous == '$' {
            // Mermaid looks for `$$` after it decodes entities, so a zero-width space parts them.
            label += "#8203;";
        }
        if is_plain {
            label.push(c);
        } else {
            label += &format!("#{};", u32::from(c));
        }
        previous = c;
    }
    // An empty label is a syntax error.
    if label.is_empty() { "#32;".into() } else { label }
}
