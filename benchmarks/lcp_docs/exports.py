"""Checks that manifests pass both ways between lcp-docs and lcp. Run it like `differential`."""

from __future__ import annotations

import gzip
import importlib
import json
from pathlib import Path

from benchmarks.lcp_docs.libraries import LIBRARIES, serve
from benchmarks.support import scratch, shared
from benchmarks.versus.lcp_docs import lcp

SCHEMA = shared("data/lcp-docs/lcp-v1.schema.json")
# Validation is slow, so it gets a pure, a stubbed, a re-exporting and a compiled library.
VALIDATED = ("requests", "attrs", "fastapi", "numpy")


def validate(cache: Path) -> None:
    jsonschema = importlib.import_module("jsonschema")
    validator = jsonschema.Draft202012Validator(json.loads(SCHEMA.read_text()))
    for library in VALIDATED:
        (file,) = (cache / library).iterdir()
        validator.validate(json.loads(gzip.decompress(file.read_bytes())))


def main() -> None:
    with scratch() as name:
        ours, theirs = Path(name, "ours"), Path(name, "theirs")
        with serve("--cache-dir", ours) as server:
            for library in LIBRARIES:
                server.call("resolve_library", {"name": library})
        validate(ours)
        with lcp(ours) as server:
            for library in LIBRARIES:
                assert server.value("resolve_library", {"name": library})["source"] == "cache"
            found = server.value(
                "get_symbol", {"ids": ["pandas:DataFrame#head"], "library": "pandas"}
            )
            assert found["symbols"][0]["signatures"][0]["params"][0]["name"] == "n"

        with lcp(theirs) as server:
            server.call("resolve_library", {"name": "requests"})
        with serve("--manifest", next(theirs.glob("requests/*"))) as server:
            best = server.value("search", {"query": "send a post request"})["results"][0]
            assert best["import"] == "from requests import post", best
    print("manifests pass both ways")


if __name__ == "__main__":
    main()
