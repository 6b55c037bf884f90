"""Starts packhost on Windows, where a process cannot replace itself with another."""

import signal
import subprocess
import sys
from pathlib import Path


def main() -> int:
    # packhost gets Ctrl+C too, and decides when to stop.
    signal.signal(signal.SIGINT, lambda *_: None)
    return subprocess.call([str(Path(__file__).with_name("packhost.exe")), *sys.argv[1:]])
