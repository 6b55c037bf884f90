// Lists and calls through both TypeScript clients. The arguments are the server's command.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { Client as Client2 } from "@modelcontextprotocol/client";
import { StdioClientTransport as Stdio2 } from "@modelcontextprotocol/client/stdio";
import { Client as Client1 } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as Stdio1 } from "@modelcontextprotocol/sdk/client/stdio.js";

const [command, ...args] = process.argv.slice(2);
const calls = JSON.parse(readFileSync(new URL("calls.json", import.meta.url)));
const info = { name: "packhost-tests", version: "1" };

for (const [label, client, Stdio] of [
  ["1.x", new Client1(info), Stdio1],
  ["2.x", new Client2(info), Stdio2],
  ["2.x, stateless", new Client2(info, { versionNegotiation: { mode: "auto" } }), Stdio2],
]) {
  await client.connect(new Stdio({ command, args, stderr: "ignore" }));
  const { tools } = await client.listTools();
  for (const { tool, arguments: given, error = false, says } of calls) {
    assert(tools.some(({ name }) => name === tool), `${tool} is listed`);
    // Both clients hold structured content to the tool's outputSchema.
    const result = await client.callTool({ name: tool, arguments: given });
    assert.equal(result.isError ?? false, error, result.content[0].text);
    assert(result.content[0].text.includes(says), result.content[0].text);
  }
  await client.close();
  console.log(`TypeScript ${label}: ${tools.length} tools, ${calls.length} calls`);
}
