"""Lists and calls through the Python client. The arguments are the server's command."""

import asyncio
import json
import sys
from pathlib import Path

from mcp import Client, StdioServerParameters

CALLS = json.loads(Path(__file__).with_name("calls.json").read_text())


async def main():
    server = StdioServerParameters(
        command=sys.argv[1], args=sys.argv[2:], env={"PACKHOST_LOG": "off"}
    )
    for label, options in [("stateless", {}), ("handshake", {"mode": "legacy"})]:
        async with Client(server, **options) as client:
            names = [tool.name for tool in (await client.list_tools()).tools]
            for call in CALLS:
                assert call["tool"] in names
                result = await client.call_tool(call["tool"], call["arguments"])
                assert result.is_error == call.get("error", False), result
                assert call["says"] in result.content[0].text, result
        print(f"Python, {label}: {len(names)} tools, {len(CALLS)} calls")


asyncio.run(main())
