"""Looks in a library's source for code that would add a name that is not there yet."""

from __future__ import annotations

import contextlib
import functools
import os
import re
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def read(file: str | None) -> str:
    with contextlib.suppress(OSError):
        if file and file.endswith(".py") and os.path.isfile(file):
            with open(file, encoding="utf-8", errors="replace") as source:
                return source.read()
    return ""


@functools.lru_cache(maxsize=None)  # noqa: UP033 (Python 3.8 has no `cache`)
def sources(package: str) -> list[str]:
    root = getattr(sys.modules.get(package), "__dict__", {})
    files = [] if "__path__" in root else [root.get("__file__")]
    for top in root.get("__path__", ()):
        for folder, folders, names in os.walk(top):
            folders[:] = [name for name in folders if name not in ("tests", "__pycache__")]
            files.extend(os.path.join(folder, name) for name in names)
    return [read(file) for file in files]


def receivers(module: str, name: str) -> list[tuple[str, str]]:
    """Each `x` of `x.name = …` or `setattr(x, "name", …)` in the library, with its file's text."""
    word = re.escape(name)
    store = re.compile(rf"""\b(\w+)\.{word} *=(?!=)|setattr\([\w.]*?(\w+), *["']{word}["']""")
    texts = (text for text in sources(module.split(".")[0]) if name in text)
    lines = ((line, text) for text in texts for line in text.splitlines() if name in line)
    return [(it[1] or it[2], text) for line, text in lines for it in store.finditer(line)]


def is_added_to_module(module: Any, name: str) -> bool:
    own, word = read(vars(module).get("__file__")), re.escape(name)
    if re.search(rf"""(?m)^\s*global [\w, ]*\b{word}\b|globals\(\)\[["']{word}["']\] *=""", own):
        return True
    # It fills its namespace by computed names, and declares this one for type checkers.
    if re.search(r"globals\(\)\[\w+\] *=", own) and re.search(rf"(?m)^    {word} = \w+$", own):
        return True
    last = module.__name__.rpartition(".")[2]
    return any(
        receiver == last or f"{last} as {receiver}" in text
        for receiver, text in receivers(module.__name__, name)
    )


def is_added_to_class(owner: type, name: str) -> bool:
    """A variable that is named after the class, as `record` after `LogRecord`, may hold one."""
    return any(
        receiver.lower().replace("_", "") in owner.__name__.lower()
        for receiver, _ in receivers(owner.__module__, name)
        if receiver != "self"
    )
