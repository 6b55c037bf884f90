"""Scores `search` on a set of queries, and fails below its bars.

Run it with the interpreter that has the libraries, since a hit is right if its id leads to the
same object as an accepted path:

    $(python3 -m benchmarks.lcp_docs.libraries --popular) -m benchmarks.lcp_docs.search held-out
"""

from __future__ import annotations

import argparse
import json
import pkgutil
import sys
import warnings
from collections import defaultdict
from pathlib import Path

from benchmarks.lcp_docs.libraries import serve
from benchmarks.support import Json, Server, print_table

DEPTH = 10
# From this many words on, a query describes a task.
LONG = 12


def named(path: str) -> object:
    """The object at a dotted path or an id. Each read of a classmethod wraps its function anew."""
    module, colon, rest = path.partition(":")
    found = pkgutil.resolve_name(module + colon + rest.replace("#", "."))
    return getattr(found, "__func__", found)


def rank(server: Server, case: Json) -> int | None:
    """The place of the first right hit."""
    accepted = [named(path) for path in case["accept"]]
    arguments = {"query": case["query"], "library": case["library"], "limit": DEPTH}
    for place, hit in enumerate(server.value("search", arguments)["results"], start=1):
        try:
            found = named(hit["id"])
        except Exception:  # an attribute of instances, or a module that needs set-up
            continue
        if any(found is it or callable(found) and found == it for it in accepted):
            return place
    return None


def scores(ranks: list[int | None]) -> tuple[float, float, float]:
    """hit@1, hit@5 and the mean reciprocal rank."""
    found = [place for place in ranks if place]
    return (
        sum(place == 1 for place in found) / len(ranks),
        sum(place <= 5 for place in found) / len(ranks),
        sum(1 / place for place in found) / len(ranks),
    )


def main() -> int:
    folder = Path(__file__).parent
    sets = sorted(path.stem.removeprefix("queries-") for path in folder.glob("queries-*.json"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", choices=sets)
    parser.add_argument("--min-hit5", type=float, default=0.0)
    parser.add_argument("--min-mrr", type=float, default=0.0)
    options = parser.parse_args()
    warnings.simplefilter("ignore")

    groups: dict[str, list[int | None]] = defaultdict(list)
    with serve("--no-cache", interpreter=Path(sys.executable)) as server:
        for case in json.loads((folder / f"queries-{options.set}.json").read_text()):
            place = rank(server, case)
            groups["all"].append(place)
            groups["long" if len(case["query"].split()) >= LONG else "short"].append(place)
    print_table(
        [options.set, "Queries", "hit@1", "hit@5", f"MRR@{DEPTH}"],
        [(name, len(ranks), *scores(ranks)) for name, ranks in groups.items()],
    )
    _, hit5, mrr = scores(groups["all"])
    return int(hit5 < options.min_hit5 or mrr < options.min_mrr)


if __name__ == "__main__":
    sys.exit(main())
