use crate::support::*;

fn assert_unreadable(project: &Fixture, path: &str) {
    for tool in ["lid_read_file", "lid_get_decision", "lid_context"] {
        assert!(
            !project
                .refuses(tool, json!({"path": path}), "invalid argument: path")
                .contains("hunter2")
        );
    }
}

#[test]
fn no_file_outside_the_project_and_no_secret_is_read() {
    let project = Fixture::numbered(&["001"]);
    let outside = project.root.parent().unwrap().join("outside.txt");
    for path in [
        "../outside.txt",
        ".env",
        "deploy/.npmrc",
        ".git/config",
        "a.tfstate",
        ".cursor/mcp.json",
        outside.to_str().unwrap(),
    ] {
        project.write(path, "hunter2 @spec CART-001");
        assert_unreadable(&project, path);
    }
    assert_eq!(project.references("CART-001"), NONE);
    let arguments = json!({"project_root": outside.parent(), "path": "outside.txt"});
    project.refuses("lid_read_file", arguments, "not a LID repository");
}

#[test]
fn a_private_key_inside_a_file_is_left_out() {
    let project = Fixture::numbered(&["001"]);
    let key =
        ["BEGIN", "END"].map(|end| format!("-----{end} PRIVATE KEY-----")).join("\nhunter2\n");
    project.write("src/a.py", format!("# @spec CART-001\n{key}\n"));
    for tool in ["lid_read_file", "lid_context"] {
        let shown = project.ok(tool, json!({"path": "src/a.py"})).to_string();
        assert!(shown.contains("withheld") && !shown.contains("hunter2"));
    }
}

#[cfg(unix)]
mod links {
    use std::fs;
    use std::os::unix::fs::{PermissionsExt, symlink};

    use super::*;

    #[test]
    fn a_link_leads_neither_out_nor_to_a_secret() {
        let project = Fixture::with(&[(
            INDEX,
            "arrows:\n  cart:\n  a: {specs: leak.md}\n  b: {specs: env.md}\n",
        )]);
        for (target, link) in [("../out/x.md", "leak.md"), (".env", "env.md")] {
            project.write(target, "- [ ] A-001: hunter2\n");
            symlink(target, project.root.join(link)).unwrap();
            assert_unreadable(&project, link);
        }
        assert_eq!(project.specs(), NONE);
        assert_eq!(project.findings("unreadable").len(), 2);
        project.refuses(
            "lid_add_spec",
            json!({"segment_id": "a", "text": "x"}),
            "invalid argument: path",
        );

        symlink("../../out", project.root.join("docs/intent")).unwrap();
        project.refuses(
            "lid_add_spec",
            json!({"segment_id": "cart", "text": "x"}),
            "invalid argument: path",
        );
        project.refuses("lid_add_segment", json!({"segment_id": "pay"}), "invalid argument: path");
    }

    /// No watcher reports a write through a hard link, so it stands for one made during the call.
    #[test]
    fn an_outside_edit_is_never_overwritten() {
        let project = Fixture::numbered(&["001"]);
        let secretly_append = |path: &str, text: &str| {
            let link = project.root.with_file_name(path.replace('/', "-"));
            fs::hard_link(project.root.join(path), &link).unwrap();
            project.ok("lid_status", json!({}));
            fs::write(link, project.read(path) + text).unwrap();
        };
        secretly_append(SPECS, "- [ ] CART-002: theirs\n");
        project.ok("lid_add_spec", json!({"segment_id": "cart", "text": "ours"}));
        assert_eq!(project.specs()[1..], ["CART-002 open theirs", "CART-003 open ours"]);
        secretly_append(INDEX, "# theirs\n");
        project.call("lid_update_segment", json!({"segment_id": "cart", "next": "ours"}));
        assert!(project.read(INDEX).contains("# theirs"));
    }

    #[test]
    fn an_edit_keeps_the_mode_the_link_and_the_neighbours() {
        let project =
            Fixture::with(&[(INDEX, "arrows:\n  cart:\n"), ("real.md", "- [ ] CART-001: a\n")]);
        let neighbour = format!("{SPECS}.tmp");
        project.write(&neighbour, "mine");
        let real = project.root.join("real.md");
        fs::set_permissions(&real, fs::Permissions::from_mode(0o600)).unwrap();
        symlink(&real, project.root.join(SPECS)).unwrap();

        project.ok("lid_update_spec_status", json!({"spec_id": "CART-001", "status": "deferred"}));
        assert_eq!(project.read("real.md"), "- [D] CART-001: a\n");
        assert!(project.root.join(SPECS).is_symlink());
        assert_eq!(fs::metadata(real).unwrap().permissions().mode() & 0o777, 0o600);
        assert_eq!(project.read(&neighbour), "mine");
    }
}

#[test]
fn a_token_is_in_no_result_and_its_mark_is_never_written() {
    let secret = "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8";
    let token = ["gh", "p_", secret].concat();
    let project = Fixture::cart("");
    project.commit();
    project.write(SPECS, format!("- [ ] CART-001: It shall log in with {token} daily.\n"));
    project.write(
        INDEX,
        format!("arrows:\n  cart:\n    next: rotate {token}\n    status: {token}\n    blocks: [{token}]\n    sources: [a/{token}.rs]\n"),
    );
    project.write("tests/a.py", format!("# @spec CART-001\nKEY = '{token}'\n"));
    for (tool, arguments) in [
        ("lid_status", json!({"mermaid": true})),
        ("lid_list_specs", json!({})),
        ("lid_get_segment", json!({"segment_id": "cart"})),
        ("lid_context", json!({"spec_id": "CART-001"})),
        ("lid_check", json!({"base": "HEAD"})),
        ("lid_check", json!({"base": "HEAD", "format": "markdown"})),
        ("lid_check", json!({"format": "sarif"})),
        ("lid_rename_spec", json!({"from": "CART-001", "to": "CART-002", "dry_run": true})),
    ] {
        let reply = project.call(tool, arguments);
        let shown = reply.texts().concat() + reply.reading().unwrap_or("");
        assert!(
            !reply.is_error() && !shown.to_lowercase().contains(&secret.to_lowercase()),
            "{shown}"
        );
    }
    assert_eq!(project.ok("lid_search", json!({"query": &secret[..9]})), json!([]));
    let shown = project.ok("lid_list_specs", json!({}))[0]["text"].clone();
    project.refuses(
        "lid_update_spec_text",
        json!({"spec_id": "CART-001", "new_text": shown}),
        "edit refused",
    );
}
