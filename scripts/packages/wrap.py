"""Wraps an unpacked archive as a Python wheel and npm packages, and writes the checksums."""

import argparse
import hashlib
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).parent
SUMMARY = "One small MCP server that gives coding agents packs of tools"


class Platform(NamedTuple):
    """A target, as wheels and Node name it."""

    wheel_tag: str
    os: str
    cpu: str

    @property
    def npm_name(self) -> str:
        return f"packhost-{self.os}-{self.cpu}"


PLATFORMS = {
    "x86_64-unknown-linux-gnu": Platform("manylinux_2_17_x86_64", "linux", "x64"),
    "aarch64-unknown-linux-gnu": Platform("manylinux_2_17_aarch64", "linux", "arm64"),
    "x86_64-apple-darwin": Platform("macosx_11_0_x86_64", "darwin", "x64"),
    "aarch64-apple-darwin": Platform("macosx_11_0_arm64", "darwin", "arm64"),
    "x86_64-pc-windows-msvc": Platform("win_amd64", "win32", "x64"),
    "x86_64-pc-windows-gnu": Platform("win_amd64", "win32", "x64"),
}


def copy_product(built: Path, to: Path) -> None:
    """Copies the executable, its packs and plugins.toml."""
    shutil.copytree(built, to, ignore=shutil.ignore_patterns("docs", "*.md"))


def wheel(built: Path, version: str, platform: Platform, work: Path) -> None:
    info = work / f"packhost-{version}.dist-info"
    info.mkdir(parents=True)
    if platform.os == "win32":
        # Here pipx and uv copy a command away from its packs, so the command is a launcher.
        copy_product(built, work / "packhost")
        shutil.copy(HERE / "wheel/launcher.py", work / "packhost/__init__.py")
        (info / "entry_points.txt").write_text("[console_scripts]\npackhost = packhost:main\n")
    else:
        # The executable becomes PREFIX/bin/packhost, and looks for its packs in PREFIX/lib.
        data = work / f"packhost-{version}.data"
        copy_product(built, data / "data/lib/packhost")
        (data / "scripts").mkdir()
        (data / "data/lib/packhost/packhost").rename(data / "scripts/packhost")
    (info / "WHEEL").write_text(
        "Wheel-Version: 1.0\nGenerator: packhost\nRoot-Is-Purelib: false\n"
        f"Tag: py3-none-{platform.wheel_tag}\n"
    )
    (info / "METADATA").write_text(
        f"Metadata-Version: 2.1\nName: packhost\nVersion: {version}\nSummary: {SUMMARY}\n"
        "License: MIT\nDescription-Content-Type: text/markdown\n\n"
        + (built / "README.md").read_text(encoding="utf-8"),
        encoding="utf-8",
    )
    subprocess.run([sys.executable, "-m", "wheel", "pack", work, "-d", built.parent], check=True)


def npm_pack(directory: Path, version: str, out: Path, **fields: object) -> None:
    manifest = {"version": version, "description": SUMMARY, "license": "MIT", **fields}
    (directory / "package.json").write_text(json.dumps(manifest, indent=2))
    command = [shutil.which("npm") or "npm", "pack", "--silent", "--pack-destination", str(out)]
    subprocess.run(command, cwd=directory, check=True)


def npm(built: Path, version: str, platform: Platform, work: Path) -> None:
    """Packs this platform's files, and the launcher, which is the same for all platforms."""
    copy_product(built, work / "files")
    limits = {"os": [platform.os], "cpu": [platform.cpu]}
    if platform.os == "linux":
        limits["libc"] = ["glibc"]
    npm_pack(work / "files", version, built.parent, name=platform.npm_name, **limits)

    shutil.copytree(HERE / "npm", work / "launcher")
    for name in ("README.md", "LICENSE"):
        shutil.copy(built / name, work / "launcher")
    npm_pack(
        work / "launcher",
        version,
        built.parent,
        name="packhost",
        bin={"packhost": "launcher.js"},
        scripts={"postinstall": "node link.js"},
        optionalDependencies={each.npm_name: version for each in PLATFORMS.values()},
    )


def checksums(directory: Path) -> None:
    files = sorted(file for file in directory.glob("packhost-*") if file.is_file())
    lines = (f"{hashlib.sha256(file.read_bytes()).hexdigest()}  {file.name}\n" for file in files)
    (directory / "SHA256SUMS").write_bytes("".join(lines).encode())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", choices=PLATFORMS, metavar="TARGET")
    parser.add_argument("built", nargs="?", type=Path, help="without it, only TARGET is checked")
    args = parser.parse_args()
    if args.built is None:
        return
    built, platform = args.built.resolve(), PLATFORMS[args.target]
    version = built.name.removeprefix("packhost-").removesuffix(f"-{args.target}")
    with tempfile.TemporaryDirectory() as work:
        wheel(built, version, platform, Path(work, "wheel"))
        npm(built, version, platform, Path(work, "npm"))
    checksums(built.parent)


if __name__ == "__main__":
    main()
