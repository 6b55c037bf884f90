// `node official.mjs PACKHOST` puts the official filesystem, memory and everything servers behind
// packhost, and uses them through the official client, which checks results against their schemas.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";

const packhost = resolve(process.argv[2]);
const folder = mkdtempSync(join(tmpdir(), "packhost-servers-"));
const command = (server, ...args) => {
  const script = new URL(`node_modules/@modelcontextprotocol/server-${server}/dist/index.js`, import.meta.url);
  return JSON.stringify([process.execPath, fileURLToPath(script), ...args]);
};
writeFileSync(join(folder, "note.txt"), "A note.");
writeFileSync(
  join(folder, "plugins.toml"),
  `[packs.files]
command = ${command("filesystem", folder)}
read_only = true
[packs.memory]
command = ${command("memory")}
env.MEMORY_FILE_PATH = ${JSON.stringify(join(folder, "memory.jsonl"))}
[packs.everything]
command = ${command("everything")}
`,
);
const env = { HOME: folder, PACKHOST_CONFIG: join(folder, "plugins.toml") };
execFileSync(packhost, ["list"], { env, cwd: folder });

const client = new Client({ name: "official", version: "1" }, { capabilities: { elicitation: {} } });
client.setRequestHandler(ElicitRequestSchema, () => ({ action: "accept", content: { name: "Ada" } }));
await client.connect(new StdioClientTransport({ command: packhost, args: ["serve"], env, cwd: folder }));
const call = async (name, args = {}, options) => {
  const result = await client.callTool({ name, arguments: args }, undefined, options);
  assert(!result.isError, `${name}: ${JSON.stringify(result)}`);
  return result;
};
const kinds = (result) => result.content.map((block) => block.type);

const names = (await client.listTools()).tools.map((tool) => tool.name);
assert(names.every((name) => /^[a-z0-9_]{1,40}$/.test(name)));
assert(!names.includes("write_file"));
assert.equal((await call("read_text_file", { path: join(folder, "note.txt") })).content[0].text, "A note.");

await call("create_entities", { entities: [{ name: "Ada", entityType: "person", observations: [] }] });
assert.equal((await call("read_graph")).structuredContent.entities[0].name, "Ada");

assert.match((await call("get_sum", { a: 1.5, b: "2" })).content[0].text, /3\.5/);
assert.deepEqual(kinds(await call("get_tiny_image")), ["text", "image", "text"]);
assert(kinds(await call("get_annotated_message", { messageType: "success", includeImage: true })).includes("image"));
assert("temperature" in (await call("get_structured_content", { location: "Chicago" })).structuredContent);
assert.match(JSON.stringify(await call("trigger_elicitation_request")), /Ada/);
let reports = 0;
await call("trigger_long_running_operation", { duration: 0.6, steps: 3 }, { onprogress: () => reports++ });
assert(reports > 0);

const link = (await call("get_resource_links")).content.find((block) => block.type === "resource_link");
for (const { uri } of [link, ...(await client.listResources()).resources]) {
  assert.equal((await client.readResource({ uri })).contents[0].uri, uri);
}
const prompt = await client.getPrompt({ name: "args_prompt", arguments: { city: "Oslo" } });
assert.match(prompt.messages[0].content.text, /Oslo/);

await client.close();
rmSync(folder, { recursive: true });
console.log(`The official servers work behind packhost, with ${names.length} tools.`);
