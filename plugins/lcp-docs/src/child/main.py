"""Answers one request from standard input, on what was standard output."""

from __future__ import annotations

import contextlib
import gc
import json
import os
import site
import sys
import warnings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Placed:
    """Stands in for the import hooks of editable installs, which are not run."""

    def __init__(self, locations: dict[str, str]) -> None:
        self.locations = locations

    def find_spec(self, name: str, path: object = None, target: object = None) -> Any:
        if name not in self.locations:
            return None
        from importlib.util import spec_from_file_location

        location = self.locations[name]
        files = (os.path.join(location, "__init__.py"), location + ".py", location)
        file = next((file for file in files if os.path.isfile(file)), None)
        return spec_from_file_location(name, file) if file else None


def enter_environment(request: dict[str, Any]) -> None:
    """Does what `site` would, but runs no `.pth` file and no `sitecustomize`."""
    sys.path[:] = request["path"]
    sys.meta_path.append(Placed(dict(request["placed"])))
    if request["prefix"]:
        sys.prefix = sys.exec_prefix = request["prefix"]
    site.setquit()
    site.sethelper()
    # Newer Pythons have `distutils` only by this hook of setuptools.
    if any(os.path.exists(os.path.join(at, "distutils-precedence.pth")) for at in sys.path):
        with contextlib.suppress(Exception):
            __import__("_distutils_hack").add_shim()


def main() -> None:
    request = json.loads(sys.stdin.buffer.read())
    # Packages may print or close what they like.
    answer = os.fdopen(os.dup(1), "wb")
    nowhere = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1, 2):
        os.dup2(nowhere, descriptor)
    if sys.platform != "win32":
        import _signal  # type: ignore[import-not-found]

        _signal.alarm(request["seconds"])  # Ends this process even if the host is gone.
    gc.disable()  # Imports make many objects and little garbage.
    warnings.simplefilter("ignore")
    if request["task"] == "survey":
        from .survey import run
    else:
        from .probe import run
    enter_environment(request)
    answer.write(json.dumps(run(request)).encode())
    answer.flush()
    os._exit(0)  # Skips the package's exit handlers and threads.


main()
