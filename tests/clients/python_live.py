"""Questions, resources and reloading through the Python client, over stdio and HTTP in both eras.

The argument is a packhost executable with the drill and greeter libraries beside it.
"""

import asyncio
import os
import re
import subprocess
import sys
import tempfile
from contextlib import asynccontextmanager
from pathlib import Path

import httpx2
from mcp import Client, StdioServerParameters, types
from mcp.client.streamable_http import streamable_http_client


@asynccontextmanager
async def stdio(command):
    yield StdioServerParameters(command=command[0], args=command[1:], env={"PACKHOST_LOG": "off"})


@asynccontextmanager
async def http(command):
    env = {**os.environ, "PACKHOST_HTTP_TOKEN": "test", "PACKHOST_LOG": "info"}
    server = await asyncio.create_subprocess_exec(
        *command, "--http", "0", stderr=subprocess.PIPE, env=env
    )
    try:
        url = re.search(r"http://\S+", (await server.stderr.readuntil(b"/mcp")).decode())[0]
        headers = {"Authorization": "Bearer test"}
        async with httpx2.AsyncClient(headers=headers, trust_env=False, timeout=60) as session:
            yield streamable_http_client(url, http_client=session)
    finally:
        server.terminate()
        await server.wait()


async def answer(_context, question):
    content = {"count": 2, "size": "Large"} if "order" in question.message else {}
    return types.ElicitResult(action="accept", content=content)


async def check(transport, mode, config):
    changed = asyncio.Event()

    async def notice(message):
        if isinstance(message, types.ToolListChangedNotification):
            changed.set()

    config.write_text("[packs.drill]\n")
    async with (
        transport([sys.argv[1], "serve", "--config", str(config)]) as server,
        Client(server, mode=mode, elicitation_callback=answer, message_handler=notice) as client,
    ):
        order = await client.call_tool("drill_form", {})
        assert '"count":2' in order.content[0].text, order
        blocks = (await client.call_tool("drill_link", {})).content
        assert [block.type for block in blocks] == ["text", "image", "resource_link"], blocks
        assert (await client.read_resource("drill://notes/a")).contents[0].text == "a"
        assert (await client.get_prompt("drill_plan")).messages[0].content.text == "Plan it."
        if mode == "legacy":
            config.write_text("[packs.greeter]\n")
            await changed.wait()
        else:
            async with client.listen(tools_list_changed=True) as changes:
                config.write_text("[packs.greeter]\n")
                await anext(aiter(changes))
        assert not (await client.call_tool("greeter_hello", {"name": "Ada"})).is_error


async def main():
    for transport in (stdio, http):
        for mode in ("auto", "legacy"):
            with tempfile.TemporaryDirectory() as folder:
                await asyncio.wait_for(check(transport, mode, Path(folder, "plugins.toml")), 90)
            print(f"Python, {transport.__name__}, {mode}: a question, a resource and a reload")


asyncio.run(main())
