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
# Forty in all, with generated and compiled ones among them.
POPULAR = LIBRARIES | {
    "aiohttp": "aiohttp==3.14.5",
    "boto3": "boto3==1.45.11",
    "bs4": "beautifulsoup4==4.15.0",
    "cryptography": "cryptography==51.0.1",
    "dateutil": "python-dateutil==4.0.0",
    "django": "django==5.2.20",
    "flask": "flask==3.1.3",
    "google.protobuf": "protobuf==7.37.1",
    "grpc": "grpcio==1.86.1",
    "jinja2": "jinja2==3.1.6",
    "jwt": "PyJWT==2.15.1",
    "lxml": "lxml==6.2.1",
    "matplotlib": "matplotlib==3.11.2",
    "networkx": "networkx==3.6.1",
    "openai": "openai==3.77.0",
    "orjson": "orjson==3.13.0",
    "psutil": "psutil==7.2.2",
    "pyarrow": "pyarrow==27.0.0",
    "pydantic_settings": "pydantic-settings==2.16.4",
    "pytest": "pytest==9.2.0",
    "redis": "redis==8.2.1",
    "scipy": "scipy==1.17.1",
    "sklearn": "scikit-learn==1.9.1",
    "sympy": "sympy==1.14.0",
    "tqdm": "tqdm==4.70.2",
    "urllib3": "urllib3==2.8.1",
    "werkzeug": "werkzeug==3.1.9",
}


def python(popular: bool = False) -> Path:
    """The interpreter of an environment with the libraries, made on first use."""
    if popular:
        return installed("lcp-docs-popular", list(POPULAR.values()))
    return installed("lcp-docs", [*LIBRARIES.values(), BASELINE])


def installed(name: str, wanted: list[str]) -> Path:
    venv = DOWNLOADS / name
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
    print(python(popular="--popular" in sys.argv))
