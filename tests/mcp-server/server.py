"""An MCP server on stdio, for the tests of servers as packs. It is written without an SDK.

It keeps its state in the working directory. Each start appends its process id to `starts`, and
each call or cancellation a line to `events`. While the file `changed` exists, `peek` is no longer
read-only and there is one more tool. With `--modern` it speaks only revision 2026-07-28.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

MODERN = "--modern" in sys.argv
FORM = {"type": "object", "properties": {"name": {"type": "string"}}, "required": ["name"]}
QUESTION = {"mode": "form", "message": "Who?", "requestedSchema": FORM}
ECHO_SCHEMA = {
    "$schema": "http://json-schema.org/draft-07/schema#",
    "type": "object",
    "properties": {
        "count": {"type": "integer", "format": "int32"},
        "note": {"anyOf": [{"type": "string"}, {"type": "null"}]},
        "tree": {"allOf": [{"$ref": "#/$defs/Tree"}], "description": "A tree."},
    },
    "$defs": {"Tree": {"type": "object", "properties": {"child": {"$ref": "#/$defs/Tree"}}}},
}


def record(file, line):
    with open(file, "a", encoding="utf-8") as log:
        log.write(f"{line}\n")


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def text(value):
    return {"content": [{"type": "text", "text": json.dumps(value)}]}


def tools():
    changed = Path("changed").exists()
    reading = ["Echo-Back", "whoami", "picture", "wait", "ask", "fail", "long-" * 10]
    writing = ["change", "crash", "freeze"]
    (writing if changed else reading).append("peek")
    return [
        {
            "name": name,
            "description": "Goes with Echo-Back.",
            "inputSchema": ECHO_SCHEMA if name == "Echo-Back" else {"type": "object"},
            **({"annotations": {"readOnlyHint": True}} if name in reading else {}),
        }
        for name in reading + writing + (["added"] if changed else [])
    ]


def call(request_id, params):
    """Returns the result, or None if it is sent later or never."""
    name = params["name"]
    record("events", name)
    if name == "whoami":
        child = subprocess.Popen(
            [sys.executable, "-c", "import time; time.sleep(600)"],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        return text({"pid": os.getpid(), "child": child.pid, "env": dict(os.environ)})
    if name == "picture":
        image = {"type": "image", "data": "AQID", "mimeType": "image/png"}
        caption = {"type": "text", "text": "Above."}
        blocks = [{**image, "annotations": {"priority": 0.5}}, caption]
        return {"content": blocks, "structuredContent": {"width": 1}}
    if name == "wait":
        report = {"progressToken": params["_meta"]["progressToken"], "progress": 0.25, "total": 1}
        return send(method="notifications/progress", params=report)
    if name == "ask" and not MODERN:
        return send(id=f"ask {request_id}", method="elicitation/create", params=QUESTION)
    if name == "ask" and params.get("requestState") != "asked":
        requests = {"who": {"method": "elicitation/create", "params": QUESTION}}
        return {"resultType": "input_required", "inputRequests": requests, "requestState": "asked"}
    if name == "ask":
        return text(params["inputResponses"]["who"])
    if name == "fail":
        return {**text("no"), "isError": True}
    if name == "change":
        Path("changed").touch()
        send(method="notifications/tools/list_changed")
    if name == "crash":
        sys.exit(7)
    if name == "freeze":
        time.sleep(90)
    return text(params.get("arguments"))


def answer(request_id, method, params):
    capabilities = {"tools": {"listChanged": True}, "resources": {}, "prompts": {}}
    about = {"capabilities": capabilities, "instructions": "Start with Echo-Back."}
    if method == "initialize" and not MODERN:
        info = {"name": "test", "version": "1.2.3"}
        return {**about, "protocolVersion": "2025-06-18", "serverInfo": info}
    if method == "server/discover" and MODERN:
        return {**about, "supportedVersions": ["2026-07-28"]}
    if method == "tools/list":
        return (
            {"tools": tools()[3:]}
            if "cursor" in params
            else {"tools": tools()[:3], "nextCursor": "2"}
        )
    if method == "tools/call":
        return call(request_id, params)
    if method == "resources/list":
        return {"resources": [{"name": "Read me", "uri": "test://readme"}]}
    if method == "resources/templates/list":
        return {"resourceTemplates": [{"name": "page", "uriTemplate": "test://pages/{n}{?lang}"}]}
    if method == "resources/read":
        return {"contents": [{"uri": params["uri"], "text": f"At {params['uri']}"}]}
    if method == "prompts/list":
        return {"prompts": [{"name": "say-hi", "arguments": [{"name": "to", "required": True}]}]}
    if method == "prompts/get":
        said = f"{params['name']} {params['arguments']['to']}"
        return {"messages": [{"role": "user", "content": {"type": "text", "text": said}}]}
    return send(id=request_id, error={"code": -32601, "message": f"no {method}"})


def main():
    record("starts", os.getpid())
    print("A banner that is not JSON.", flush=True)
    for message in map(json.loads, sys.stdin):
        if "method" not in message:
            asker = json.loads(message["id"].removeprefix("ask "))
            send(id=asker, result=text(message.get("result") or message["error"]))
        elif message["method"] == "notifications/cancelled":
            record("events", "cancelled")
        elif "id" in message:
            result = answer(message["id"], message["method"], message.get("params") or {})
            if result is not None:
                modern = {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"}
                send(id=message["id"], result={**(modern if MODERN else {}), **result})


main()
