"""Fills the gaps that reading a whole library has left."""

from __future__ import annotations

import contextlib
import importlib
import sys
import time
import types

from .facts import PLAIN, describe, explain, read, text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Observer:
    """Describes each object once, and refers to it by its place in `objects`."""

    def __init__(self, special: list[str]) -> None:
        self.special = set(special)
        self.objects: list[dict[str, Any]] = []
        self.seen: dict[int, tuple[int, object]] = {}

    def observe(self, thing: Any, name: str, in_class: bool = False) -> int:
        if id(thing) in self.seen:
            return self.seen[id(thing)][0]
        place, facts = len(self.objects), {"name": name}
        self.objects.append(facts)
        if type(thing) not in PLAIN:
            self.seen[id(thing)] = (place, thing)
        with contextlib.suppress(Exception):  # One odd object must not cost the rest.
            facts.update(describe(thing, name, in_class, is_thorough=False))
            if facts.get("form") == "class":
                facts.update(self.contents(thing))
        return place

    def contents(self, thing: type) -> dict[str, Any]:
        machinery = ("builtins", "typing", "abc")
        # A class that a factory makes may claim to come from `abc`.
        bases = [
            base
            for base in thing.__bases__
            if base.__module__ not in machinery
            or not hasattr(sys.modules[base.__module__], base.__name__)
        ]
        return {
            "bases": [self.observe(base, base.__name__) for base in bases],
            "members": {
                name: self.observe(member, name, in_class=True)
                for name, member in list(vars(thing).items())
                if isinstance(name, str) and (name in self.special or name[:1] != "_")
            },
        }

    def module(self, module: types.ModuleType, wanted: dict[str, Any]) -> dict[str, Any]:
        present = [name for name in vars(module) if isinstance(name, str)]
        listed = read(module, "__all__")
        listed = [str(name) for name in listed] if isinstance(listed, (list, tuple, set)) else None
        names = set(wanted["names"])
        if wanted["whole"]:
            public = [name for name in present if name[:1] != "_"]
            names.update(set(public + (listed or [])).difference(wanted["known"]))
        found = {}
        for name in sorted(names):
            thing = read(module, name)
            if thing is not None:
                found[name] = self.observe(thing, name)
        return {
            "doc": text(module, "__doc__"),
            "listed": listed,
            "present": present,
            "found": found,
        }


def run(request: dict[str, Any]) -> dict[str, Any]:
    answer: dict[str, Any] = {"modules": {}, "failures": {}}
    names = [wanted["name"] for wanted in request["modules"] if wanted["may_import"]]
    # A huge library is surveyed from its front, for a part of the time that there is.
    enough = time.monotonic() + request["seconds"] / 3
    for name in sorted(names, key=lambda name: name.count(".")):
        try:
            if time.monotonic() < enough:
                importlib.import_module(name)
        except BaseException as error:  # Importing may even exit.
            answer["failures"][name] = explain(error)
    observer = Observer(request["special"])
    for wanted in request["modules"]:
        module = sys.modules.get(wanted["name"])
        if isinstance(module, types.ModuleType):
            answer["modules"][wanted["name"]] = observer.module(module, wanted)
    answer["objects"] = observer.objects
    return answer
