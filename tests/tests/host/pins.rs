//! Pinned installs, from a repository and its releases on a loopback HTTPS server. The test packs
//! stand in for the versions of one pack. `.ci/slow/ship` covers the pins that are compiled.

use std::collections::HashMap;
use std::env::consts::{ARCH, DLL_SUFFIX, OS};
use std::sync::{Arc, Mutex};

use http_test_server::{Identity, Reply, Server};
use packhost_tests::{Sandbox, assert_has, library};
use sha2::{Digest, Sha256};

const PROJECT_FILE: &str = ".packhost/plugins.toml";

/// Serves as much of a forge as `git ls-remote` and a download need.
pub struct Forge {
    server: Server,
    identity: Identity,
    files: Arc<Mutex<HashMap<String, Vec<u8>>>>,
}

impl Forge {
    pub fn start() -> Self {
        let (identity, files) =
            (Identity::new("127.0.0.1"), Arc::<Mutex<HashMap<_, Vec<u8>>>>::default());
        let served = files.clone();
        let server = Server::start_tls(&identity, move |request| {
            let path = request.path.split('?').next().unwrap();
            // As on GitHub, a release's files lie elsewhere.
            if let Some(file) = path.strip_prefix("/acme/releases/download") {
                return Reply::status(302).header("location", &format!("/storage{file}"));
            }
            served.lock().unwrap().get(path).cloned().map_or(Reply::status(404), Reply::ok)
        });
        let forge = Self { server, identity, files };
        forge.put("/acme/HEAD", "ref: refs/heads/main\n");
        forge
    }

    fn put(&self, path: &str, content: impl Into<Vec<u8>>) {
        self.files.lock().unwrap().insert(path.into(), content.into());
    }

    /// Publishes the test pack `pack` as this release of `acme`. Gives its address and checksum.
    pub fn release(&self, tag: &str, pack: &str) -> (String, String) {
        let bytes = std::fs::read(library(pack)).unwrap();
        let (file, sha256) =
            (format!("acme-{OS}-{ARCH}{DLL_SUFFIX}"), hex::encode(Sha256::digest(&bytes)));
        let listing = format!("{sha256}  {file}\n{} *acme-windows-riscv64.dll\r\n", "0".repeat(64));
        self.put(&format!("/storage/{tag}/SHA256SUMS"), listing);
        self.put(&format!("/storage/{tag}/{file}"), bytes);
        let line = format!("{sha256:.40}\trefs/tags/{tag}\n");
        self.files
            .lock()
            .unwrap()
            .entry("/acme/info/refs".into())
            .or_default()
            .extend(line.bytes());
        (self.server.url(&format!("/acme/releases/download/{tag}/{file}")), sha256)
    }

    pub fn repository(&self) -> String {
        self.server.url("/acme")
    }

    /// A visitor who has no packs.
    fn user(&self) -> Sandbox {
        let sandbox = self.visitor();
        sandbox.write("../home/.config/packhost/plugins.toml", "");
        sandbox
    }

    /// Somebody with an empty home, who trusts this server's certificate.
    pub fn visitor(&self) -> Sandbox {
        let sandbox = Sandbox::default();
        let certificate = sandbox.write("../ca.pem", self.identity.pem());
        sandbox.env("SSL_CERT_FILE", &certificate).env("GIT_SSL_CAINFO", certificate)
    }
}

#[test]
fn a_tag_is_pinned_updated_within_its_requirement_and_rolled_back() {
    let forge = Forge::start();
    let (user, (_, sha256)) = (forge.user(), forge.release("v0.1.0", "greeter"));
    user.run(&["install", &forge.repository(), "--tag", "v0.1.0", "--shared"]).ok();
    let pinned = user.read(PROJECT_FILE);
    assert_has(
        &pinned,
        &[&forge.repository(), &format!("rev = \"{sha256:.40}\""), &sha256, "windows-riscv64"],
    );
    assert!(!pinned.contains("path"));
    // One's own edit needs no `trust`.
    assert_eq!(user.serve().tools(), ["greeter_hello"]);
    assert_has(&user.run(&["update"]).ok(), &["acme stays at v0.1.0", "up to date"]);

    forge.release("v1.2.3", "probe");
    forge.release("v2.0.0-rc.1", "pinned");
    let capped = pinned.replace("[packs.acme]\n", "[packs.acme]\nversion = '^0.1'\n");
    user.write(PROJECT_FILE, &capped);
    user.run(&["trust", "--yes"]).ok();
    assert_has(&user.run(&["update", "acme"]).ok(), &["`version` rules out v1.2.3"]);
    assert_has(&user.run(&["update", "acme", "--tag", "v1.2.3"]).failed(1), &["rules that out"]);
    assert_has(&user.run(&["update", "acme", "--tag", "v9"]).failed(1), &["no tag `v9`", "v1.2.3"]);
    assert_eq!(user.read(PROJECT_FILE), capped);

    user.write(PROJECT_FILE, &pinned);
    user.run(&["trust", "--yes"]).ok();
    assert_has(
        &user.run(&["update", "--dry-run"]).ok(),
        &["would install acme 1.2.3", "- greeter_hello"],
    );
    assert_eq!(user.read(PROJECT_FILE), pinned);
    assert_has(&user.run(&["update"]).ok(), &["v1.2.3", "+ probe_echo (read-only)"]);
    assert_eq!(user.serve().tools()[0], "probe_echo");

    // Another project of the same user stays on the first version, with nothing to download.
    let other = user.write("../other/.packhost/plugins.toml", &pinned);
    user.run(&["trust", "--yes", "--project", "../other"]).ok();
    drop(forge);
    assert_has(&user.run(&["sync", "--project", "../other"]).ok(), &["acme: up to date"]);
    user.run(&["rollback", "acme"]).ok();
    assert_eq!(user.read(PROJECT_FILE), pinned);
    assert_has(&user.run(&["remove", "acme"]).failed(1), &["--shared"]);
    assert_has(&user.run(&["remove", "acme", "--shared"]).ok(), &["kept", "other"]);
    user.run(&["call", "--config", other.to_str().unwrap(), "greeter_hello", "--name", "Ada"]).ok();
}

#[test]
fn an_address_needs_https_and_its_checksum() {
    let forge = Forge::start();
    let (user, (url, sha256)) = (forge.user(), forge.release("v0.1.0", "greeter"));
    let (wrong, plain, local) =
        ("0".repeat(64), url.replace("https:", "http:"), library("greeter"));
    for (args, told) in [
        (&[&*url][..], "pass --sha256"),
        (&[&url, "--sha256", &wrong], "its SHA-256 is"),
        (&[&plain, "--sha256", &sha256], "must start with https://"),
        (&[&url.replace("v0.1.0", "v0"), "--sha256", &sha256], "HTTP 404"),
        (&[&format!("{url}?private_token=abc"), "--sha256", &sha256], "may hold a secret"),
        (&[local.to_str().unwrap()], "a teammate could not get this pack"),
    ] {
        assert_has(&user.run(&[&["install", "--shared"], args].concat()).failed(1), &[told]);
    }
    assert!(!user.project().join(PROJECT_FILE).exists());

    user.run(&["install", &url.replace("//", "//me:hunter2@"), "--sha256", &sha256, "--shared"])
        .ok();
    assert_eq!(
        user.read(PROJECT_FILE),
        format!("[packs.greeter]\nsource = {url:?}\nsha256 = {sha256:?}\n")
    );
    let (url, sha256) = forge.release("v1.2.3", "probe");
    user.run(&["update", "greeter", "--from", &url, "--sha256", &sha256]).ok();
    assert_eq!(user.serve().tools()[0], "probe_echo");
    let from_disk = user.run(&["update", "greeter", "--from", local.to_str().unwrap()]);
    assert_has(&from_disk.failed(1), &["a teammate could not get this pack"]);
}

#[test]
fn rollback_takes_only_the_pinned_bytes_and_keeps_a_relative_path() {
    let forge = Forge::start();
    let (user, (url, sha256)) = (forge.user(), forge.release("v0.1.0", "greeter"));
    let relative = format!("../tools/greeter{DLL_SUFFIX}");
    user.write(&relative[3..], std::fs::read(library("greeter")).unwrap());
    user.write(PROJECT_FILE, format!("[packs.greeter]\npath = {relative:?}\n"));
    user.run(&["trust", "--yes"]).ok();
    user.run(&["install", &url, "--sha256", &sha256, "--shared"]).ok();
    let listing = user.run(&["list", "--json"]).json();
    let stored = listing["packs"][0]["library"].as_str().unwrap();
    let (url, sha256) = forge.release("v1.2.3", "probe");
    user.run(&["update", "greeter", "--from", &url, "--sha256", &sha256]).ok();

    std::fs::remove_file(stored).unwrap();
    std::fs::copy(library("probe"), stored).unwrap();
    user.run(&["rollback", "greeter"]).ok();
    assert_eq!(user.serve().tools(), ["greeter_hello"]);
    user.run(&["rollback", "greeter"]).ok();
    assert_has(&user.read(PROJECT_FILE), &[&format!("path = {relative:?}")]);
}

#[test]
fn sync_takes_only_the_pinned_bytes_and_repairs_a_damaged_copy() {
    let forge = Forge::start();
    let (user, (url, sha256)) = (forge.user(), forge.release("v0.1.0", "greeter"));
    user.write(PROJECT_FILE, format!("[packs.acme]\nsource = {url:?}\nsha256 = {sha256:?}\n"));
    assert_has(&user.run(&["sync"]).failed(1), &["packhost trust"]);
    assert!(forge.server.requests().is_empty());
    user.run(&["trust", "--yes"]).ok();
    assert_has(&user.run(&["list"]).ok(), &["run `packhost sync`"]);

    forge.release("v0.1.0", "probe");
    assert_has(&user.run(&["sync"]).stdout, &["acme: not installed", "its SHA-256 is"]);
    forge.release("v0.1.0", "greeter");
    assert_has(&user.run(&["sync"]).ok(), &["acme: installed 0.1.0"]);
    let stored = user.run(&["list", "--json"]).json()["packs"][0]["library"].take();
    user.write(stored.as_str().unwrap(), "damaged");
    assert_has(&user.run(&["sync"]).ok(), &["acme: installed 0.1.0"]);
    assert_eq!(user.serve().tools(), ["greeter_hello"]);
    // What a project calls `acme` means nothing outside it.
    user.write("own.toml", "[packs.acme]\n");
    assert_has(&user.run(&["list", "--config", "own.toml"]).ok(), &["acme: absent"]);
}

#[test]
fn editing_a_file_that_waits_for_trust_does_not_trust_it() {
    let forge = Forge::start();
    let (user, (url, sha256)) = (forge.user(), forge.release("v0.1.0", "greeter"));
    user.write(PROJECT_FILE, format!("[packs.greeter]\npath = {:?}\n", library("probe")));
    let said = user.run(&["install", &url, "--sha256", &sha256, "--shared"]).ok();
    assert_has(&said, &["waits for `packhost trust`"]);
    assert!(!said.contains("probe_echo"), "the untrusted library was loaded to compare it: {said}");
    assert_eq!(user.run(&["list", "--json"]).json()["packs"], packhost_tests::json!([]));
}

/// Real git, and a stand-in for cargo that "builds" the library that the checkout names.
#[test]
#[cfg(unix)]
fn a_commit_without_built_libraries_is_built_from_exactly_that_commit() {
    use std::os::unix::fs::PermissionsExt;

    let user = Sandbox::default();
    let cargo = user.write(
        "../bin/cargo",
        r#"#!/bin/sh
case $1 in
metadata) printf '{"packages": [{"id": "a", "name": "acme", "version": "1.0.0", "manifest_path": "%s/Cargo.toml",
  "targets": [{"name": "acme", "crate_types": ["cdylib"]}]}]}' "$PWD" ;;
build) printf '{"package_id": "a", "filenames": ["%s"]}' "$(cat built)" ;;
esac"#,
    );
    std::fs::set_permissions(&cargo, PermissionsExt::from_mode(0o755)).unwrap();
    let path = format!("{}:{}", cargo.parent().unwrap().display(), std::env::var("PATH").unwrap());
    let user = user.env("PATH", path);
    user.write("../home/.config/packhost/plugins.toml", "");
    let repository = user.write("../acme/Cargo.toml", "").with_file_name("");
    let git = |args: &[&str]| {
        let identity = ["-c", "user.name=Ada", "-c", "user.email=ada@example.com"];
        packhost_tests::Output::of(
            user.program("git", &[&identity, args].concat()).current_dir(&repository),
        )
        .ok()
    };
    let commit = |pack: &str| {
        user.write("../acme/built", library(pack).to_str().unwrap());
        git(&["add", "."]);
        git(&["commit", "-m", pack]);
        git(&["rev-parse", "HEAD"]).trim().to_string()
    };
    git(&["init"]);
    let first = commit("greeter");
    git(&["tag", "-a", "v0.1.0", "-m", "An annotated tag has an id of its own."]);
    let second = commit("probe");

    for reference in [["--tag", "v0.1.0"], ["--rev", &first[..8]]] {
        user.run(&[&["install", "../acme", "--name", "acme", "--shared"], &reference[..]].concat())
            .ok();
        assert_has(&user.read(PROJECT_FILE), &[&first]);
    }
    assert_has(
        &user.run(&["install", "../acme", "--rev", "nope"]).failed(1),
        &["no revision `nope`"],
    );
    std::fs::remove_dir_all(user.data("versions")).unwrap();
    user.run(&["sync"]).ok();
    assert_eq!(user.serve().tools(), ["greeter_hello"]);
    // Without a tag, a pin follows the default branch.
    user.run(&["update", "acme"]).ok();
    assert_has(&user.read(PROJECT_FILE), &[&second]);
    assert_eq!(user.serve().tools()[0], "probe_echo");
}
