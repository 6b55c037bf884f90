//! The `sandbox` table. Every file and socket that a pack tries to reach is made by the test.

use std::net::{TcpListener, UdpSocket};
use std::os::unix::fs::symlink;
use std::os::unix::net::UnixListener;

use packhost_tests::{Output, Sandbox, Value, assert_has, binary, checkout, json, library};

const USER_FILE: &str = "../home/.config/packhost/plugins.toml";

/// A home whose project has `in/` and `out/`, with a file in each and one outside.
fn with_table(table: &str) -> Sandbox {
    let sandbox = Sandbox::default();
    for file in ["in/a", "out/a", "../home/private"] {
        sandbox.write(file, "before");
    }
    sandbox.write(USER_FILE, format!("[packs.reach]\npass_env = ['REACH_TARGETS']\n{table}"));
    sandbox
}

/// Whether the tool, its child and the constructor reached the targets. All must agree.
fn reaches(sandbox: &Sandbox, targets: Value) -> bool {
    let mut command = sandbox.command(&["serve"]);
    command.env("REACH_TARGETS", targets.to_string());
    let seen = packhost_tests::Client::connect(command).ok("reach_try", targets.clone());
    assert_eq!(seen["has_temporary_folder"], true);
    assert_eq!(seen["constructor"], seen["tool"]);
    let outcomes = ["tool", "child"].iter().flat_map(|who| seen[who].as_object().unwrap().values());
    let mut outcomes: Vec<_> = outcomes.collect();
    outcomes.dedup();
    assert_eq!(outcomes.len(), 1, "{seen}");
    outcomes[0] == true
}

#[test]
fn a_pack_its_constructor_and_its_children_stay_within_the_grant() {
    let granted = "[packs.reach.sandbox]\nread = ['in']\nwrite = ['out']\n";
    for (table, reaches_files, reaches_sockets) in [
        ("isolate = true\nenv.TMPDIR = '.'", true, true),
        (granted, false, false),
        (&format!("isolate = false\n{granted}network = true"), false, true),
    ] {
        let sandbox = with_table(table);
        let (project, private) = (sandbox.project(), sandbox.home().join("private"));
        symlink(&private, project.join("in/link")).unwrap();
        let (tcp, udp) = (TcpListener::bind("127.0.0.1:0"), UdpSocket::bind("127.0.0.1:0"));
        let ports = [tcp.as_ref().unwrap().local_addr(), udp.as_ref().unwrap().local_addr()];
        let [tcp_port, udp_port] = ports.map(|address| address.unwrap().port());
        let socket = sandbox.root().join("s");
        let _listener = UnixListener::bind(&socket).unwrap();

        assert!(reaches(
            &sandbox,
            json!({"read": project.join("in/a"), "write": project.join("out/b")})
        ));
        for files in [
            json!({"read": private, "write": private}),
            json!({"read": project.join("in/link"), "write": project.join("in/a")}),
        ] {
            assert_eq!(reaches(&sandbox, files), reaches_files, "{table}");
        }
        assert_eq!(sandbox.read(private) == "before", !reaches_files);
        let sockets = json!({"tcp": tcp_port, "udp": udp_port, "unix": socket});
        assert_eq!(reaches(&sandbox, sockets), reaches_sockets, "{table}");
    }
}

#[test]
fn a_grant_that_a_link_would_redirect_is_refused() {
    let sandbox = with_table("sandbox.read = ['docs']");
    symlink(sandbox.home(), sandbox.project().join("docs")).unwrap();
    assert_has(&sandbox.run(&["list"]).ok(), &["reach: absent", "behind a link"]);
}

#[test]
fn an_untrusted_project_neither_adds_a_sandbox_nor_widens_one() {
    for (own, projects, is_free) in [
        ("isolate = true\nenv.TMPDIR = '.'", "sandbox = {}", true),
        ("sandbox = {}", "sandbox.read = ['/']", false),
    ] {
        let sandbox = with_table(own);
        sandbox.write(".packhost/plugins.toml", format!("[packs.reach]\n{projects}"));
        assert_eq!(reaches(&sandbox, json!({"read": sandbox.home().join("private")})), is_free);
    }
}

#[test]
fn a_library_that_needs_a_file_to_load_gets_the_rights_of_its_table() {
    let (sandbox, built) = (Sandbox::default(), library("reach"));
    let mark = sandbox.write("../home/reach/needed", "").with_file_name("was-here");
    let install = |table: &str| {
        sandbox.write(USER_FILE, table);
        sandbox.run(&["install", built.to_str().unwrap()])
    };
    assert_has(&install("[packs.reach]\nsandbox = {}").failed(1), &["--unconfined"]);
    install("[packs.reach]\nsandbox.read = ['~/reach']").ok();
    assert!(!mark.exists());
    assert_has(&install("").ok(), &["checked without one"]);
}

#[test]
fn install_reads_the_needs_while_confined_and_writes_the_table() {
    let (sandbox, built) = (Sandbox::default(), library("reach"));
    sandbox.write(USER_FILE, "[packs.greeter]\n");
    // The constructor tries to leave this.
    let mark = sandbox.write("../home/reach/other", "").with_file_name("was-here");
    let install =
        |more: &[&str]| sandbox.run(&[&["install", built.to_str().unwrap()], more].concat()).ok();
    let grant = r#"read = ["in"], write = ["out"], network = false"#;
    assert_has(&install(&[]), &[grant]);
    assert_has(&sandbox.read(USER_FILE), &["[packs.reach.sandbox]", &grant.replace(", ", "\n")]);
    assert_has(
        &sandbox.run(&["list"]).ok(),
        &["greeter 0.1.0 (in process, unconfined", "(isolated, sandboxed", grant],
    );
    assert!(!mark.exists());

    sandbox.write(USER_FILE, "[packs.reach]\nsandbox.read = ['in']\n");
    assert_has(&install(&[]), &["its sandbox stays", "though it asks for"]);
    assert!(!sandbox.read(USER_FILE).contains("out"));

    sandbox.write(USER_FILE, "");
    assert_has(&install(&["--unconfined"]), &["unconfined"]);
    assert!(mark.exists() && !sandbox.read(USER_FILE).contains("sandbox"));
}

#[test]
fn a_command_is_confined_too() {
    let sandbox = with_table("enabled = false");
    let server = sandbox.write(
        "in/server.py",
        std::fs::read(checkout().join("tests/mcp-server/server.py")).unwrap(),
    );
    let attempt = "cat ~/private > copy; echo x > ~/private; exec /usr/bin/python3 \"$0\"";
    let table = format!(
        "[packs.test]\ncommand = {}\ncwd = {:?}\nsandbox = {{ read = ['in'], write = ['out'] }}",
        json!(["sh", "-c", attempt, server]),
        sandbox.project().join("out")
    );
    sandbox.write(USER_FILE, table);
    assert!(!sandbox.serve().call("peek", json!({})).is_error());
    assert_eq!([sandbox.read("out/copy"), sandbox.read("../home/private")], ["", "before"]);
    assert_has(&sandbox.run(&["list"]).ok(), &["(MCP server, sandboxed"]);
}

/// Runs its arguments as on a kernel without Landlock: a seccomp filter makes the call that creates
/// a rule set (444) fail with ENOSYS (38).
const WITHOUT_LANDLOCK: &str = "
import ctypes, os, struct, sys
steps = [(0x20, 0, 0, 0), (0x15, 0, 1, 444), (6, 0, 0, 0x50000 | 38), (6, 0, 0, 0x7FFF0000)]
code = ctypes.create_string_buffer(b''.join(struct.pack('HBBI', *step) for step in steps))
prctl = ctypes.CDLL(None).prctl
assert prctl(38, 1, 0, 0, 0) == prctl(22, 2, struct.pack('HP', 4, ctypes.addressof(code)), 0, 0) == 0
os.execv(sys.argv[1], sys.argv[1:])
";

#[test]
fn where_a_table_cannot_be_enforced_the_pack_is_refused() {
    let sandbox =
        with_table("sandbox = {}\n[packs.tool]\ncommand = ['touch', 'ran']\nsandbox = {}");
    let mark = sandbox.write("../home/reach/other", "").with_file_name("was-here");
    let run = |args: &[&str]| {
        Output::of(sandbox.program("python3", &["-c", WITHOUT_LANDLOCK]).arg(binary()).args(args))
    };
    let listing = run(&["list"]).ok();
    assert_eq!(listing.matches("a sandbox cannot be enforced here").count(), 2, "{listing}");
    assert!(!mark.exists() && !sandbox.project().join("ran").exists());

    sandbox.write(USER_FILE, "");
    run(&["install", library("greeter").to_str().unwrap()]).ok();
    assert_has(
        &run(&["install", library("reach").to_str().unwrap()]).failed(1),
        &["pass --unconfined"],
    );
}

#[test]
fn a_folder_to_write_in_is_created_if_its_grant_ends_in_a_slash() {
    let sandbox = with_table("sandbox.write = ['new/deep/', 'gone']");
    assert!(reaches(&sandbox, json!({"write": sandbox.project().join("new/deep/a")})));
    assert!(!reaches(&sandbox, json!({"write": sandbox.project().join("gone")})));
}
