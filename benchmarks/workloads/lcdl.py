"""A repository, patches, logs, graphs and flows that grow together, and a loopback Fleet."""

from __future__ import annotations

import json
import random
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from benchmarks.support import PACKHOST, Case, Json, Server, Size, Workload, environment

SCALES: dict[Size, int] = {"small": 1, "large": 100, "tenfold": 1000}
NOUNS = ("cart", "order", "invoice", "retry", "token", "price", "stock", "refund", "user", "route")
VERBS = ("load", "save", "check", "merge", "render", "parse", "send", "count")
TASK = "Check the refund price before an order is saved, then add tests and update the docs."
GATE: Json = {"facts": "2 is even.", "question": "Is 2 even?"}
ANSWER = '{"yes": true, "confidence": 1, "reason": "It is stated."}'


class Fleet(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["content-length"]))
        body = json.dumps({"ok": True, "id": "a" * 32, "status": "queued"}).encode()
        self.send_response(201)
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        pass


def module(chance: random.Random) -> str:
    def function(n: int) -> str:
        verb, (noun, other) = chance.choice(VERBS), chance.sample(NOUNS, 2)
        return (
            f"def {verb}_{noun}_{n}({other}):\n"
            f'    """{verb.title()} the {noun} of one {other}."""\n'
            f"    return {other}.{noun} + {chance.randrange(10_000)}\n\n\n"
        )

    return "".join(map(function, range(40)))


def write_repository(root: Path, count: int) -> None:
    chance = random.Random(count)
    for n in range(count):
        folder = root / ("tests" if n % 5 == 0 else "shop") / f"part{n // 50}"
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"{chance.choice(NOUNS)}_{n}.py").write_text(module(chance))
    (root / "pyproject.toml").write_text('[project]\nname = "shop"\n')
    (root / "README.md").write_text("# Shop\n\n## Refunds\n\nA refund has the order's price.\n")


def patch(count: int) -> Json:
    """One edit in each of `count` files, of which the last does not apply."""
    text = module(random.Random(0))
    paths = [f"shop/file{n}.py" for n in range(count)]
    edits = [{"path": path, "search": "_39(", "replace": "_last("} for path in paths]
    edits[-1]["search"] = "absent"
    unit = {"patch_id": "p1", "allowed_files": paths, "forbidden_files": [".env", "*.pem"]}
    return {
        "task_id": "code_patch",
        "input": {"unit": unit, "files": dict.fromkeys(paths, text)},
        "output": {"edits": edits, "summary": "Renamed the last function."},
    }


def pytest_log(failures: int) -> str:
    return "".join(
        f"_____ test_total_{n} _____\n\n>       assert total() == 5\nE       assert 6 == 5\n\n"
        f"tests/test_cart.py:{n + 1}: AssertionError\n--- Captured stdout call ---\n"
        + "loaded the cart: 2 items\n"
        * 50
        for n in range(failures)
    )


def prepare(scratch: Path, size: Size) -> Workload:
    scale = SCALES[size]
    write_repository(scratch / "repo", 50 * scale)
    checkout = scratch / "repo/shop/checkout.py"
    source = module(random.Random(1)) * min(scale, 100)
    checkout.write_text(source)
    for n in range(scale):
        contract = scratch / "contracts" / f"task_{n}" / "v1"
        contract.mkdir(parents=True)
        (contract / "contract.md").write_text(f"# Task {n}\n")
    ask = {"task_id": "llm_boolean_gate", "input": GATE}
    state = {"name": "Ask", "type": "operation", "actions": [ask] * scale, "end": True}
    (scratch / "ask.lmeta").write_text(json.dumps({"id": "ask", "states": [state]}))

    fleet = ThreadingHTTPServer(("127.0.0.1", 0), Fleet)
    threading.Thread(target=fleet.serve_forever, daemon=True).start()
    env = {
        "FORGE_LCDL_CONTRACT_DIRS": str(scratch / "contracts"),
        "FORGE_LCDL_MCP_FLOW_ALLOWLIST": str(scratch),
        "FORGE_LCDL_MCP_RUN_DIR": str(scratch / "runs"),
        "FORGE_LCDL_MCP_ALLOW_DISPATCH": "1",
        "FORGE_FLEET_BASE_URL": f"http://127.0.0.1:{fleet.server_port}",
    }
    flow: Json = {"flow_path": "ask.lmeta", "replies": [ANSWER] * scale}
    command = [str(PACKHOST), "call", "lcdl_run_flow", "-"]
    first_run = subprocess.check_output(
        command, input=json.dumps(flow).encode(), env=environment(env), cwd=scratch
    )

    at: Json = {"repo_path": str(scratch / "repo")}
    ids = [f"p{n}" for n in range(10 * scale)]
    needs = {id_: ids[n // 2 : n][:2] for n, id_ in enumerate(ids)}
    nodes = {
        id_: {"type": "kernel", "task_id": "code_patch", "depends_on": needs[id_]} for id_ in ids
    }
    units = [
        {"patch_id": id_, "allowed_files": [f"{id_}.py"], "depends_on": needs[id_]} for id_ in ids
    ]
    passed = [{"evidence": {"command": "make test", "exit_code": 0}}]
    results = [
        {"patch_id": id_, "changed_files": [f"{id_}.py"], "verification_results": passed}
        for id_ in ids
    ]
    recorded = [{**ask, "case_id": id_, "replies": ["Yes.", ANSWER]} for id_ in ids]
    failed = {"status": "fail", "evidence": {"stdout": pytest_log(scale)}}

    def planned_edit(server: Server) -> str:
        checkout.write_text(source)
        request = {**at, "task_description": "Add a fee in shop/checkout.py."}
        unit: str = server.value("lcdl_decompose", request)["data"]["units"][0]["id"]
        checkout.write_text(f"{source}def fee():\n    return 1\n")
        return unit

    def to_verify(server: Server) -> Json:
        return {"input": {"unit": planned_edit(server)}}

    def to_report(server: Server) -> Json:
        return {"results": [{"patch_id": planned_edit(server), "verification_results": passed}]}

    cases = [
        Case("lcdl_create_contract", {"task_id": "code_patch"}),
        Case("lcdl_create_contract", {}, "(list)"),
        Case("lcdl_build_context_pack", {**at, "task": TASK}),
        Case("lcdl_find", {**at, "name": "refund"}, "(common name)"),
        Case("lcdl_find", {**at, "name": "chekc_refund_7"}, "(misspelt name)"),
        Case("lcdl_find", {**at, "query": "refund price"}, "(query)"),
        Case("lcdl_find", {**at, "name": "check_route_0", "source": True}, "(source)"),
        Case("lcdl_find", {**at, "path": "shop/checkout.py"}, "(outline)"),
        Case("lcdl_decompose", {**at, "task_description": TASK}),
        Case("lcdl_verify", patch(scale), "(edits)"),
        Case("lcdl_verify", {"task_id": "code_patch"}, "(working tree)", after=to_verify),
        Case("lcdl_reduce_failure", {"verification_result": failed}),
        Case("lcdl_benchmark", {"mode": "run_offline", "cases": recorded}),
        Case("lcdl_graph_status", {"decision_pack": {"schema_version": 2, "nodes": nodes}}),
        Case("lcdl_final_report", {"units": units, "results": results}),
        Case("lcdl_final_report", {}, "(working tree)", after=to_report),
        Case("lcdl_run_flow", flow),
        Case("lcdl_flow_status", {"run_id": json.loads(first_run)["data"]["run_id"]}),
        Case("lcdl_dispatch_fleet_job", {"argv": ["echo", *ids]}),
    ]

    def close() -> None:
        fleet.shutdown()
        fleet.server_close()

    note = (
        f"{50 * scale:,} files; {len(ids):,} nodes, units and cases; "
        f"{scale:,} contracts, edits, failed tests and flow steps"
    )
    return Workload(cases, note, env, close)
