"""Installs the pinned libraries, and starts servers on them."""

from __future__ import annotations

import subprocess
import sys
from pathlib import Path

from benchmarks.support import DOWNLOADS, PACKHOST, Server

# Import names, with the release that each is measured at.
LIBRARIES = {
    "requests": "requests==2.34.2",
    "httpx": "httpx==0.29.0",
    "click": "click==8.5.1",
    "rich": "rich==15.0.0",
    "pydantic": "pydantic==2.14.4",
    "sqlalchemy": "SQLAlchemy==2.1.10",
    "numpy": "numpy==2.4.6",
    "pandas": "pandas==3.1.2",
    "polars": "polars==2.2.0",
    "yaml": "PyYAML==6.0.5",
    "PIL": "pillow==13.0.0",
    "attrs": "attrs==26.2.0",
    "fastapi": "fastapi==0.170.9",
}
BASELINE = "lcp==2.0.2"


def python() -> Path:
    """The interpreter of an environment with the libraries and lcp, made on first use."""
    venv = DOWNLOADS / "lcp-docs"
    wanted = [*LIBRARIES.values(), BASELINE]
    record = venv / "installed.txt"
    if not record.exists() or record.read_text().split() != wanted:
        subprocess.run([sys.executable, "-m", "venv", venv], check=True)
        install = ["install", "--quiet", "--disable-pip-version-check", *wanted]
        subprocess.run([venv / "bin/pip", *install], check=True)
        record.write_text("\n".join(wanted))
    return venv / "bin/python"


def serve(*flags: str | Path, interpreter: Path | None = None) -> Server:
    return Server([PACKHOST, "serve", "lcp-docs", "--scan-python", interpreter or python(), *flags])


if __name__ == "__main__":
    print(python())
