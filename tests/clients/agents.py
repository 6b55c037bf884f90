"""Checks what a model sees of packhost in real agents: skills, instructions, tools and code.

    agents.py DRIVER [ITS OPTIONS]

DRIVER runs each agent against a mock model, and prints a line of JSON about each.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

# Quotes, a backslash and line breaks: all that JSON would escape.
CODE = 'def total(items):\n    print("adding\\tup")\n    return sum(items)'
FILES = {
    "cart.py": f"# @spec CART-001\n{CODE}\n",
    "docs/specs/cart-specs.md": "- [x] **CART-001**: The system shall add up the total.\n",
}
# Each call, with text that the model must be shown exactly.
CALLS = [
    ("lcdl_find", {"name": "total", "source": True}, CODE),
    ("lcdl_build_context_pack", {"task": "The total is wrong"}, CODE),
    ("get_symbol", {"ids": ["json.loads"]}, "from json import loads\ndef loads(s, "),
    ("lid_context", {"project_root": ".", "spec_id": "CART-001"}, CODE),
    ("lcp_compute_atrhash", {"terms": "hello"}, "lcp:sha256:0x2cf24dba5fb0a30e"),
]
SKILLS = ["lcdl", "python-api-docs", "lid", "legal-context"]
PURPOSES = ["Find code", "installed Python APIs", "Trace requirements", "legal terms before paying"]


def strings(value):
    """Each string in a JSON value. A client wraps a result in objects and lists of its own."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, (dict, list)):
        for member in value.values() if isinstance(value, dict) else value:
            yield from strings(member)


def problems(report):
    if not report["ok"]:
        yield report["problem"]
    shown = report["shown"]
    for skill in SKILLS:
        # Claude Code lists skills by name, and the others by path.
        if f"\n- {skill}: " not in shown and f"/{skill}/SKILL.md" not in shown:
            yield f"the model is not told of the skill {skill}"
    for purpose in PURPOSES:
        if purpose not in shown:
            yield f"the model is not shown the instructions with {purpose!r}"
    for (tool, _, expected), call in zip(CALLS, report["calls"], strict=True):
        if not any(expected in text for text in strings(call["result"])):
            yield f"{tool} is not shown as plain text: {call['result']!r}"


def main():
    with tempfile.TemporaryDirectory() as scratch:
        project, calls = Path(scratch, "project"), Path(scratch, "calls.json")
        for name, text in FILES.items():
            (project / name).parent.mkdir(parents=True, exist_ok=True)
            (project / name).write_text(text)
        calls.write_text(json.dumps([call[:2] for call in CALLS]))
        command = [sys.executable, *sys.argv[1:], "--project", project, calls]
        driver = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
    reports = [json.loads(line) for line in driver.stdout.split("\n") if line]
    failed = driver.returncode != 0 or not reports
    for report in reports:
        found = list(problems(report))
        failed |= bool(found)
        passed = f"{len(report['tools'])} tools, {len(SKILLS)} skills, {len(CALLS)} calls"
        print(f"{report['client']} {report['version']}:", "\n  ".join(found) or passed)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
