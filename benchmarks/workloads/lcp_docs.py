"""A generated package in the project's virtual environment, for each lcp-docs tool."""

from __future__ import annotations

import random
import tempfile
import venv
from pathlib import Path

from benchmarks.support import Case, Size, Workload

MODULES: dict[Size, int] = {"small": 5, "large": 200, "tenfold": 2000}
SYLLABLES = ["ka", "lo", "mi", "ren", "tu", "vas", "pe", "dor", "si", "bel", "nu", "gri"]


def module(number: int, rng: random.Random) -> str:
    def words(count: int, separator: str = " ") -> str:
        return separator.join("".join(rng.choices(SYLLABLES, k=3)) for _ in range(count))

    lines = [f'"""{words(8)}."""', "from ._base import Base", f"class Part{number}(Base):"]
    for _ in range(20):
        lines += [
            f"    def {words(2, '_')}(self, size: int, *, label: str = 'x') -> 'Part{number}':",
            f'        """{words(9)}.\n\n        {words(40)}\n',
            f'        Args:\n            size: {words(10)}.\n        """',
            *(f"        {words(1)} = self.measure(size + {step}, label)" for step in range(8)),
            "        return self",
        ]
    return "\n".join(lines)


def caller(number: int) -> str:
    """Code that uses one class 20 times, and has one wrong keyword."""
    uses = (
        f"def weigh_{step}(size):\n    part = Part{number}()\n    return part.measure(size, 'a')\n"
        for step in range(20)
    )
    wrong = f"Part{number}().measure(1, lable='a')\n"
    return "\n".join([f"from machine import Part{number}", *uses, wrong])


def prepare(scratch: Path, size: Size) -> Workload:
    venv.create(scratch / ".venv", symlinks=True)
    package = next(scratch.glob(".venv/lib/*/site-packages")) / "machine"
    package.mkdir()
    rng, count = random.Random(1), MODULES[size]
    for number in range(count):
        (package / f"part{number}.py").write_text(module(number, rng))
    (package / "_base.py").write_text(
        'class Base:\n    def measure(self, size, label):\n        """Weigh the part."""\n'
    )
    exports = (f"from .part{number} import Part{number}\n" for number in range(count))
    (package / "__init__.py").write_text("".join(exports))
    (scratch / "app").mkdir()
    for number in range(count):
        (scratch / f"app/use{number}.py").write_text(caller(number))
    library = {"library": "machine"}
    cases = [
        Case("resolve_library", {"name": "machine"}),
        Case("search", {"query": "weigh the kalomi part", **library}, "words"),
        Case("search", {"query": "mesure", **library}, "typo"),
        Case("search", {"query": "", **library}, "browse"),
        Case("get_symbol", {"ids": ["machine:Part1", "machine.Part2.measure"], **library}),
        Case("get_overview", library),
        Case("check_python", {"code": caller(1)}, "code"),
        Case("check_python", {"path": "app"}, "directory"),
    ]
    note = f"{count:,} modules of 20 methods, and as many files that use them"
    # The default cache is under the home directory, which must not lie in a project.
    home = tempfile.TemporaryDirectory()
    return Workload(cases, note, {"HOME": home.name}, home.cleanup)
