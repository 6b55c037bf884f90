"""What each language's own parser or compiler finds in some files."""

from __future__ import annotations

import ast
import os
import re
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.support import DOWNLOADS, scratch

ORACLES = Path(__file__).with_name("oracles")
TYPESCRIPT = "typescript@5.6.3"
RUST_ITEMS = {
    "Fn(",
    "Struct(",
    "Enum(",
    "Union(",
    "Trait(",
    "TyAlias(",
    "Const(",
    "Static(",
    "Type(",
}


class Fact(NamedTuple):
    # "definition" or "call".
    kind: str
    path: Path
    line: int
    name: str


def run(command: Sequence[str | Path], **options: Any) -> str:
    return str(subprocess.check_output(command, encoding="utf-8", **options))


def ask(command: Sequence[str | Path], files: list[Path]) -> Iterator[Fact]:
    """Run one of the programs in `oracles/`."""
    for row in run(command, input="\n".join(map(str, files))).splitlines():
        kind, path, line, name = row.split("\t")
        yield Fact(kind, Path(path), int(line), name)


def python(files: list[Path]) -> Iterator[Fact]:
    for path in files:
        for node in ast.walk(ast.parse(path.read_bytes())):
            match node:
                case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                    yield Fact("definition", path, node.lineno, node.name)
                case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name) as callee):
                    yield Fact("call", path, callee.end_lineno or 0, name)
                case ast.Assign(targets=[ast.Name(id=name)], col_offset=0):
                    yield Fact("definition", path, node.lineno, name)


def typescript(files: list[Path]) -> Iterator[Fact]:
    compiler = DOWNLOADS / "typescript/node_modules/typescript"
    if not compiler.exists():
        run(["npm", "install", "--silent", "--prefix", DOWNLOADS / "typescript", TYPESCRIPT])
    return ask(["node", ORACLES / "typescript.js", compiler], files)


def java(files: list[Path]) -> Iterator[Fact]:
    return ask(["java", ORACLES / "Oracle.java"], files)


def go(files: list[Path]) -> Iterator[Fact]:
    return ask(["go", "run", ORACLES / "oracle.go"], files)


def c(files: list[Path]) -> Iterator[Fact]:
    """Read gcc's call graph. What comes out of a macro has no name on its line, and is left out."""
    entry = (
        r'(node|edge): \{[^\n]*?(?:title|targetname): "(?:[^"]*:)?(\w+)" '
        r'label: "(?:\w+\\n)?(.+?):(\d+):\d+" \}'
    )
    for path in files:
        with scratch() as folder:
            flags = [
                "-w",
                "-fcallgraph-info",
                f"-I{path.parent}",
                f"-I{path.parent.parent}/include",
            ]
            run(["gcc", *flags, "-c", path, "-o", "out.o"], cwd=folder)
            graph = Path(folder, "out.ci").read_text()
        lines = path.read_text().splitlines()
        for kind, name, place, line in re.findall(entry, graph):
            if Path(place) == path and re.search(rf"\b{name}\s*\(", lines[int(line) - 1]):
                yield Fact("definition" if kind == "node" else "call", path, int(line), name)


class Node(NamedTuple):
    """One line of rustc's dump, with the lines that are indented below it."""

    text: str
    children: list[Node]

    def first(self, pattern: str) -> re.Match[str] | None:
        """Match the shallowest line that fits."""
        level = self.children
        while level:
            for node in level:
                if found := re.match(pattern, node.text):
                    return found
            level = [child for node in level for child in node.children]
        return None


def rust(files: list[Path]) -> Iterator[Fact]:
    """Read rustc's syntax tree, in which what stands inside a macro is not parsed."""
    env = {**os.environ, "RUSTC_BOOTSTRAP": "1"}
    ident, span = r"(?:ident: )?(?:r#)?(\w+)#0", r"span: .*:(\d+):\d+: (\d+):"
    for path in files:
        stack, pairs = [Node("", [])], []
        for row in run(
            ["rustc", "--edition=2021", "-Zunpretty=ast-tree", path], env=env
        ).splitlines():
            node = Node(row.lstrip(), [])
            del stack[(len(row) - len(node.text)) // 4 + 1 :]
            stack[-1].children.append(node)
            pairs.append((stack[-1], node))
            stack.append(node)
        for parent, node in pairs:
            kind = node.text.removeprefix("kind: ")
            if parent.text == "Item {" and kind in RUST_ITEMS:
                fact, name, at, side = "definition", node.first(ident), parent.first(span), 1
            elif kind == "MethodCall(":
                fact, name, at, side = "call", node.first(ident), node.first(span), 1
            elif kind == "Call(" and node.children[0].children[1].text == "kind: Path(":
                callee = node.children[0].children[1].children[-2]
                segments = next(part for part in callee.children if part.text == "segments: [")
                fact, name, at, side = (
                    "call",
                    segments.children[-2].first(ident),
                    callee.first(span),
                    2,
                )
            else:
                continue
            if name and at and name[1] not in ("_", "Self"):
                yield Fact(fact, path, int(at[side]), name[1])
