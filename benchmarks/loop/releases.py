"""Fetches a package's released source through its registry's own client."""

from __future__ import annotations

import os
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path


def release(registry: str, name: str, version: str, cache: Path) -> Path:
    """The folder with one release's files. It is shared between runs, so copy it before editing."""
    folder = cache / f"{registry}-{name}-{version}"
    if not folder.exists():
        cache.mkdir(parents=True, exist_ok=True)
        # Outside the checkout, where cargo would look for the package in our workspace.
        with tempfile.TemporaryDirectory() as scratch:
            archive = download(registry, name, version, scratch)
            with tarfile.open(archive) as tar, tempfile.TemporaryDirectory(dir=cache) as unpacked:
                tar.extractall(unpacked, filter="data")
                next(Path(unpacked).iterdir()).rename(folder)
    return folder


def download(registry: str, name: str, version: str, scratch: str) -> Path:
    pip = [sys.executable, "-m", "pip", "download", "-q", "--disable-pip-version-check"]
    command = {
        "pip": [*pip, "--no-deps", "--no-binary", name, f"{name}=={version}"],
        "npm": ["npm", "pack", "--silent", f"{name}@{version}"],
        "cargo": ["cargo", "info", "-q", f"{name}@{version}"],
    }[registry]
    subprocess.run(command, cwd=scratch, check=True, stdout=subprocess.DEVNULL)
    if registry == "cargo":
        home = Path(os.environ.get("CARGO_HOME", Path.home() / ".cargo"))
        return next(home.glob(f"registry/cache/*/{name}-{version}.crate"))
    return next(Path(scratch).iterdir())
