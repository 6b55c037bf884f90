"""A project as people write them: in git and audited, with short prefixes and wrapped specs."""

from __future__ import annotations

import subprocess
from pathlib import Path

from benchmarks.support import Case, Json, Size, Workload

SEGMENTS: dict[Size, int] = {"small": 5, "large": 100, "tenfold": 1000}
SPECS_EACH = 30
FILES_EACH = 40
BODY = "".join(f"def step_{n}(load: int) -> int:\n    return load + {n}\n\n\n" for n in range(40))


def segment_files(number: int) -> dict[str, str]:
    name, ids = f"part-{number}", [f"P{number}-{n:03}" for n in range(1, SPECS_EACH + 1)]
    specs = [f"- [x] {id_} — When {id_} is due,\n  the system shall book it.\n" for id_ in ids]
    sections = [f"## Step {n}\n\n{'A booking is due at noon. ' * 20}\n\n" for n in range(8)]
    table = "## Decisions\n\n| Decision | Chosen |\n|---|---|\n| Storage | A queue |\n"
    files = {
        f"docs/specs/{name}-specs.md": "".join(specs),
        f"docs/llds/{name}.md": "".join(sections) + table,
        f"docs/arrows/{name}.md": f"## References\n\n### Code\n- `src/{name}/` (all of it)\n",
        f"tests/test_{number}.py": f"# @spec {ids[0]} through {ids[-1]}\n{BODY}",
    }
    for n in range(FILES_EACH - 1):
        citation = f"# @spec {ids[n]}\n" if n < SPECS_EACH else ""
        files[f"src/{name}/unit{n}.py"] = citation + BODY
    return files


def prepare(scratch: Path, size: Size) -> Workload:
    count, root = SEGMENTS[size], scratch / "project"

    def write(files: dict[str, str]) -> None:
        for path, text in files.items():
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_text(text)

    def git(*arguments: str) -> str:
        author = ["-c", "user.name=Bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0"]
        return subprocess.check_output(["git", *author, *arguments], cwd=root, text=True).strip()

    write({"docs/decisions/queue.md": "# Use a queue\n"})
    for number in range(count):
        write(segment_files(number))
    git("init", "-q")
    git("add", "-A")
    git("commit", "-qm", "Start")
    audit = f"    status: AUDITED\n    audited_sha: '{git('rev-parse', 'HEAD')}'\n"
    entries = [f"  part-{n}:\n{audit}    detail: part-{n}.md\n" for n in range(count)]
    write({"docs/arrows/index.yaml": "schema_version: 1\narrows:\n" + "".join(entries)})
    git("add", "-A")
    git("commit", "-qm", "Audit")
    # The change to review: a segment's specs are reworded, and some of its code.
    changed = list(segment_files(0).items())[:10]
    write({path: text.replace("book", "file").replace("+", "-") for path, text in changed})

    at: Json = {"project_root": str(root)}
    segment, spec = {**at, "segment_id": "part-1"}, {**at, "spec_id": "P1-002"}

    def rename(n: int) -> Json:
        """Each call gets specs of its own, so it does not matter whether the last one finished."""
        ids = [f"OLD{n}-{each:03}" for each in range(1, min(count, SPECS_EACH) + 1)]
        write({f"src/old-{n}/{id_}.py": f"# @spec {id_}\n{BODY}" for id_ in ids})
        specs = "".join(f"- [x] **{id_}**: It shall be renamed.\n" for id_ in ids)
        write({f"docs/specs/old-{n}-specs.md": specs})
        return {**at, "from": f"OLD{n}", "to": f"MOVED{n}"}

    cases = [
        Case("lid_discover", {"path": str(root)}),
        Case("lid_status", {**at, "mermaid": True}),
        Case("lid_check", at),
        Case("lid_check", {**at, "base": "HEAD"}, "(review)"),
        Case("lid_context", spec),
        Case("lid_list_segments", at),
        Case("lid_get_segment", segment),
        Case("lid_list_specs", at),
        Case("lid_find_spec_references", spec),
        Case("lid_search", {**at, "query": "-007 is due"}),
        Case("lid_read_file", {**at, "path": "docs/llds/part-1.md"}),
        Case("lid_list_decisions", at),
        Case("lid_get_decision", {**at, "path": "docs/decisions/queue.md"}),
        Case("lid_update_segment", lambda n: {**segment, "next": f"Step {n}"}),
        Case("lid_add_spec", lambda n: {**segment, "text": f"It shall count to {n}."}),
        Case("lid_update_spec_status", lambda n: {**spec, "status": ("open", "deferred")[n % 2]}),
        Case("lid_update_spec_text", lambda n: {**spec, "new_text": f"It shall wait {n} s."}),
        Case("lid_append_to_design_doc", lambda n: {**segment, "content": f"Note {n}."}),
        Case("lid_add_segment", lambda n: {**at, "segment_id": f"new-{n}"}),
        Case("lid_rename_spec", rename),
        Case("lid_init", lambda n: {"path": str(scratch / f"new-{n}")}),
    ]
    return Workload(cases, f"{count * SPECS_EACH:,} specs, {count * FILES_EACH:,} files, in git")
