//! Each test starts this program again, confined, to try one thing on a file or server of its own.

#[cfg(not(target_os = "linux"))]
#[test]
fn other_systems_refuse() {
    assert!(sandbox::available().unwrap_err().to_string().contains("needs Linux"));
}

#[cfg(target_os = "linux")]
mod linux {
    use std::fs::{self, File, Permissions};
    use std::io;
    use std::net::{TcpListener, TcpStream, UdpSocket};
    use std::os::unix::fs::{PermissionsExt, symlink};
    use std::os::unix::net::{UnixDatagram, UnixListener, UnixStream};
    use std::path::Path;
    use std::process::Command;

    use sandbox::Sandbox;

    const REFUSED: i32 = 77;

    #[test]
    #[ignore = "the child's side of the other tests"]
    fn child() {
        let [action, target] = ["ACTION", "TARGET"].map(|name| std::env::var(name).unwrap());
        let mode = Permissions::from_mode(0o640);
        let outcome = match action.as_str() {
            "read" => fs::read(target).map(drop),
            "list" => fs::read_dir(target).map(drop),
            "write" => fs::write(target, "new"),
            "remove" => fs::remove_file(target),
            "chmod" => fs::set_permissions(target, mode),
            "fchmod" => File::open(target).and_then(|file| file.set_permissions(mode)),
            "tcp" => TcpStream::connect(target).map(drop),
            "udp" => UdpSocket::bind("127.0.0.1:0").and_then(|s| s.send_to(b"x", target)).map(drop),
            "unix" => UnixStream::connect(target).map(drop),
            "datagram" => UnixDatagram::pair().and_then(|(s, _)| s.send_to(b"x", target)).map(drop),
            "pair" => UnixStream::pair().map(drop),
            "cat" => {
                match Command::new("/bin/cat").arg(target).output().unwrap().status.success() {
                    true => Ok(()),
                    false => Err(io::ErrorKind::PermissionDenied.into()),
                }
            }
            other => panic!("no action {other}"),
        };
        match outcome {
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
                std::process::exit(REFUSED)
            }
            other => other.unwrap(),
        }
    }

    fn can(sandbox: &Sandbox, action: &str, target: impl AsRef<Path>) -> bool {
        let mut command = Command::new(std::env::current_exe().unwrap());
        command.args(["--ignored", "--exact", "linux::child"]);
        command.env("ACTION", action).env("TARGET", target.as_ref());
        sandbox.confine(&mut command).unwrap();
        let output = command.output().unwrap();
        assert!(matches!(output.status.code(), Some(0 | REFUSED)), "{action}: {output:?}");
        output.status.success()
    }

    fn folder() -> tempfile::TempDir {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("file"), "old").unwrap();
        folder
    }

    #[test]
    fn reading_ends_at_the_grant_for_children_too() {
        let (inside, outside) = (folder(), folder());
        symlink(outside.path().join("file"), inside.path().join("link")).unwrap();
        let sandbox = Sandbox::new().read(inside.path());
        for action in ["read", "cat"] {
            assert!(can(&sandbox, action, inside.path().join("file")));
            assert!(!can(&sandbox, action, outside.path().join("file")));
            assert!(!can(&sandbox, action, inside.path().join("link")));
        }
        assert!(can(&sandbox, "list", inside.path()));
        assert!(!can(&sandbox, "list", outside.path()));
        assert!(fs::read(outside.path().join("file")).is_ok(), "the parent stays free");
    }

    #[test]
    fn writing_needs_its_own_grant() {
        let (readable, writable) = (folder(), folder());
        let file = readable.path().join("file");
        let sandbox = Sandbox::new().read(readable.path()).scratch(writable.path());
        for action in ["write", "remove", "chmod", "fchmod"] {
            assert!(!can(&sandbox, action, &file), "{action}");
        }
        assert!(!can(&sandbox, "write", readable.path().join("new")));
        assert_eq!(fs::read_to_string(&file).unwrap(), "old");
        assert!(can(&sandbox, "write", writable.path().join("new")));

        let sandbox = Sandbox::new().write(writable.path());
        assert!(!can(&sandbox, "chmod", &file));
        for action in ["write", "fchmod", "remove"] {
            assert!(can(&sandbox, action, writable.path().join("file")), "{action}");
        }
    }

    #[test]
    fn sockets_need_the_network_grant() {
        let folder = folder();
        let [stream, datagram] = ["stream", "datagram"].map(|name| folder.path().join(name));
        let _servers =
            (UnixListener::bind(&stream).unwrap(), UnixDatagram::bind(&datagram).unwrap());
        let tcp = TcpListener::bind("127.0.0.1:0").unwrap();
        let udp = UdpSocket::bind("127.0.0.1:0").unwrap();
        let targets = [
            ("tcp", tcp.local_addr().unwrap().to_string().into()),
            ("udp", udp.local_addr().unwrap().to_string().into()),
            ("unix", stream),
            ("datagram", datagram),
        ];
        let closed = Sandbox::new().write(folder.path());
        let open = closed.clone().network(true);
        for (action, target) in targets {
            assert!(!can(&closed, action, &target), "{action}");
            assert!(can(&open, action, &target), "{action}");
        }
        assert!(can(&closed, "pair", "-"));
    }
}
