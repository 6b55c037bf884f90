"""`lcdl_find` beside each language's own parser.

    python3 -m benchmarks.lcdl.accuracy [LANGUAGE ...]

Every name that the parser finds defined or called is looked up through the tool. Needs node and
npm, rustc, a JDK with its sources, go, and gcc, each for its language. Fails below 99%.
"""

from __future__ import annotations

import json
import os
import shutil
import sys
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median

from benchmarks.lcdl import packages, parsers
from benchmarks.lcdl.parsers import Fact, run
from benchmarks.support import DOWNLOADS, PACKHOST, ROOT, Json, Server, print_table, scratch

TARGET = 0.99
# Code comes to about 3.5 bytes a token, so 3 errs on the high side.
BYTES_PER_TOKEN = 3


def package(folder: str) -> Callable[[], Path]:
    return lambda: packages.tasks("context")[1] / folder


def java_util() -> Path:
    folder = DOWNLOADS / "jdk-sources"
    if not folder.exists():
        home = os.environ.get("JAVA_HOME") or Path(shutil.which("javac") or "").resolve().parents[1]
        with zipfile.ZipFile(Path(home, "lib/src.zip")) as sources:
            wanted = [
                name for name in sources.namelist() if name.startswith("java.base/java/util/")
            ]
            sources.extractall(folder, wanted)
    return folder / "java.base/java/util"


def go_encoding() -> Path:
    return Path(run(["go", "env", "GOROOT"]).strip(), "src/encoding")


def tree_sitter() -> Path:
    crates = json.loads(run(["cargo", "metadata", "--format-version=1"], cwd=ROOT))["packages"]
    manifest = next(crate["manifest_path"] for crate in crates if crate["name"] == "tree-sitter")
    return Path(manifest).parent


Parser = Callable[[list[Path]], Iterator[Fact]]
LANGUAGES: dict[str, tuple[Callable[[], Path], str, Parser]] = {
    "python": (package("pytest-8.3.2"), "src/**/*.py", parsers.python),
    "javascript": (package("eslint-9.10.0"), "lib/**/*.js", parsers.typescript),
    "typescript": (package("rxjs-7.5.5"), "src/**/*.ts", parsers.typescript),
    "rust": (package("tokio-1.42.0"), "src/[ns]*/**/*.rs", parsers.rust),
    "java": (java_util, "[rsz]*/*.java", parsers.java),
    "go": (go_encoding, "[!j]*/*.go", parsers.go),
    "c": (tree_sitter, "src/*.c", parsers.c),
}


def look_up(server: Server, root: Path, kind: str, name: str) -> Iterator[Json]:
    only, key = ("calls", "references") if kind == "call" else ("definitions", "definitions")
    arguments: Json = {"repo_path": str(root), "name": name, "only": only, "limit": 2000}
    offset = 0
    while offset is not None:
        data = server.value("lcdl_find", {**arguments, "offset": offset})["data"]
        yield from data[key]
        offset = data.get("next_offset")


def measure(server: Server, source: Path, pattern: str, parser: Parser) -> list[float]:
    """Give the count and the share found of definitions, the same of calls, and token costs."""
    files = sorted(source.glob(pattern))
    facts = set(parser(files))
    figures: list[float] = []
    sizes: list[int] = []
    with scratch() as folder:
        root = Path(folder)
        for path in files:
            (root / path.relative_to(source)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, root / path.relative_to(source))
        for kind in ("definition", "call"):
            wanted = {fact for fact in facts if fact.kind == kind}
            missed = set(wanted)
            for name in sorted({fact.name for fact in wanted}):
                for entry in look_up(server, root, kind, name):
                    missed.discard(Fact(kind, source / entry["path"], entry["line"], name))
                    sizes += [len(json.dumps(entry))] if kind == "definition" else []
            for fact in sorted(missed)[:5]:
                print(f"missed {kind} {fact.path}:{fact.line} {fact.name}", file=sys.stderr)
            figures += [len(wanted), 1 - len(missed) / len(wanted)]
    return [*figures, round(median(sizes) / BYTES_PER_TOKEN), round(max(sizes) / BYTES_PER_TOKEN)]


def main() -> None:
    rows, worst = [], 1.0
    with Server([PACKHOST, "serve"]) as server:
        for language in sys.argv[1:] or LANGUAGES:
            locate, pattern, parser = LANGUAGES[language]
            source = locate()
            definitions, defined, calls, called, *tokens = measure(server, source, pattern, parser)
            rows.append(
                [
                    language,
                    source.name,
                    definitions,
                    f"{defined:.2%}",
                    calls,
                    f"{called:.2%}",
                    *tokens,
                ]
            )
            worst = min(worst, defined, called)
    header = ["Language", "Package", "Definitions", "Found", "Calls", "Found"]
    print_table([*header, "Tokens a definition, median", "Most"], rows)
    sys.exit(worst < TARGET)


if __name__ == "__main__":
    main()
