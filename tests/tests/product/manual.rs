//! The manual says what the product does.

use std::collections::BTreeSet;
use std::path::PathBuf;

use packhost_tests::{PYTHON, Sandbox, checkout};

fn pages() -> Vec<(PathBuf, String)> {
    let docs =
        std::fs::read_dir(checkout().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let paths = docs.chain([checkout().join("README.md")]);
    paths.map(|path| (path.clone(), std::fs::read_to_string(path).unwrap())).collect()
}

fn blocks<'a>(page: &'a str, language: &'a str) -> impl Iterator<Item = &'a str> {
    page.split("```")
        .skip(1)
        .step_by(2)
        .filter_map(move |block| block.strip_prefix(language)?.strip_prefix('\n'))
}

#[test]
fn each_packs_table_has_exactly_its_tools() {
    let listing = Sandbox::default().run(&["list", "--json"]).json();
    for pack in listing["packs"].as_array().unwrap() {
        let page = checkout().join(format!("docs/{}.md", pack["name"].as_str().unwrap()));
        let page = std::fs::read_to_string(page).unwrap();
        let tables =
            page.split("\n| Tool |").skip(1).map(|rest| rest.split("\n\n").next().unwrap());
        let rows = tables
            .flat_map(str::lines)
            .filter_map(|row| row.strip_prefix("| `")?.split('`').next());
        let tools =
            pack["tools"].as_array().unwrap().iter().map(|tool| tool["name"].as_str().unwrap());
        assert_eq!(rows.collect::<BTreeSet<_>>(), tools.collect());
    }
}

#[test]
fn every_plugins_toml_example_is_valid() {
    let pages = pages();
    let examples: Vec<_> = pages.iter().flat_map(|(_, page)| blocks(page, "toml")).collect();
    assert!(!examples.is_empty());
    for example in examples.into_iter().filter(|example| example.contains("[packs.")) {
        let sandbox = Sandbox::default();
        // A command would download a server, so the test server stands in for each.
        let server = checkout().join("tests/mcp-server/server.py");
        let line = |line: &str| match line.starts_with("command = ") {
            true => format!("command = [{PYTHON:?}, {server:?}]\n"),
            false => format!("{line}\n"),
        };
        sandbox.write("example.toml", example.lines().map(line).collect::<String>());
        let listing = sandbox.run(&["list", "--json", "--config", "example.toml"]).json();
        // `acme` stands for somebody else's pack, which is not installed.
        let is_fine = |pack: &packhost_tests::Value| {
            let is_valid =
                pack["absent"].as_str().is_none_or(|reason| reason.starts_with("disabled"));
            is_valid || pack["name"] == "acme"
        };
        assert!(listing["packs"].as_array().unwrap().iter().all(is_fine), "{listing}");
    }
}

/// The manual shows what a terminal shows, but a test's output goes into a pipe.
#[cfg(unix)]
fn as_on_a_terminal(command: &str) -> String {
    match command.split_once("packhost call ") {
        Some((before, call))
            if ![" > ", " | ", "--json", "--results"].iter().any(|s| call.contains(s)) =>
        {
            format!("{before}packhost call --results text {call}")
        }
        _ => command.into(),
    }
}

/// Whether the output has these whole lines, in this order. `…` stands for anything.
#[cfg(unix)]
fn shows(expected: &str, printed: &str) -> bool {
    let is_like = |shown: &str, line: &str| {
        let Some((first, rest)) = shown.split_once('…') else { return shown == line };
        let (middle, last) = rest.rsplit_once('…').unwrap_or(("", rest));
        let inner = line.strip_prefix(first).and_then(|rest| rest.strip_suffix(last));
        let after = |text, part| str::split_once(text, part).map(|(_, after)| after);
        inner.and_then(|inner| middle.split('…').try_fold(inner, after)).is_some()
    };
    let mut printed = printed.lines().map(str::trim);
    let mut shown = expected.lines().map(str::trim).filter(|line| !matches!(*line, "" | "…"));
    shown.all(|shown| printed.any(|line| is_like(shown, line)))
}

/// In a `console` block, each `$` command must succeed and print the lines that follow it.
/// The blocks of one page share a directory, which holds `examples/`.
#[cfg(unix)] // The examples are for `sh`.
#[test]
fn every_console_example_runs() {
    use packhost_tests::{Output, binary};

    let mut commands = 0;
    for (path, page) in pages() {
        let folders = [binary().parent().unwrap().into()].into_iter();
        let inherited = std::env::var_os("PATH").unwrap();
        let search = std::env::join_paths(folders.chain(std::env::split_paths(&inherited)));
        let sandbox = Sandbox::default().env("PATH", search.unwrap());
        let examples = checkout().join("examples");
        Output::of(&mut sandbox.program("cp", &["-R", examples.to_str().unwrap(), "."])).ok();
        for block in blocks(&page, "console") {
            for step in format!("\n{}", block.replace("\\\n", "")).split("\n$ ").skip(1) {
                let (command, expected) = step.split_once('\n').unwrap_or((step, ""));
                // One stream keeps the order of output and errors.
                let script = format!("exec 2>&1; {}", as_on_a_terminal(command));
                let output = Output::of(&mut sandbox.program("sh", &["-c", &script]));
                let passed = output.code == 0 && shows(expected, &output.stdout);
                assert!(passed, "{}: {command}\n{output:?}", path.display());
                commands += 1;
            }
        }
    }
    assert!(commands > 5);
}

/// The names by which GitHub links to a page's headings.
fn anchors(page: &str) -> impl Iterator<Item = String> {
    page.lines().filter(|line| line.starts_with('#')).map(|heading| {
        let words = heading.trim_start_matches(['#', ' ']).to_lowercase().replace(' ', "-");
        words.replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "")
    })
}

#[test]
fn every_relative_link_leads_somewhere() {
    for (path, page) in pages() {
        let links = page.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.contains(':')) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            let has_heading =
                || anchors(&std::fs::read_to_string(&target).unwrap()).any(|name| name == anchor);
            let exists = target.exists() && (anchor.is_empty() || has_heading());
            assert!(exists, "{}: {link}", path.display());
        }
    }
}

#[test]
fn the_readme_links_to_every_page() {
    let readme = std::fs::read_to_string(checkout().join("README.md")).unwrap();
    for (path, _) in pages().iter().filter(|(path, _)| !path.ends_with("README.md")) {
        let link = format!("(docs/{})", path.file_name().unwrap().display());
        assert!(readme.contains(&link), "add {link} to the README");
    }
}
