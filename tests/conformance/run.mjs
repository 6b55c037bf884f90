// Runs MCP's conformance suite against `node run.mjs PACKHOST LIBRARY`, served over HTTP.
// The suite cannot send a token, so it goes through a loopback proxy that adds one.
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer, request } from "node:http";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";

const [packhost, library] = process.argv.slice(2, 4).map((path) => resolve(path));
const folder = mkdtempSync(join(tmpdir(), "packhost-conformance-"));
const config = join(folder, "plugins.toml");
writeFileSync(config, `[packs.conformance]\npath = ${JSON.stringify(library)}\n`);

const token = randomUUID();
const server = spawn(packhost, ["serve", "--config", config, "--http", "127.0.0.1:0"], {
  env: { HOME: folder, PACKHOST_HTTP_TOKEN: token },
  stdio: ["ignore", "ignore", "pipe"],
});
const port = await new Promise((found, failed) => {
  server.on("exit", () => failed(new Error("packhost ended before it listened")));
  createInterface(server.stderr).on("line", (line) => {
    console.error(line);
    const address = line.match(/127\.0\.0\.1:(\d+)/);
    if (address) found(address[1]);
  });
});

// Host and Origin go through as they came, since the suite tests how packhost checks them.
const proxy = createServer((incoming, outgoing) => {
  const headers = { ...incoming.headers, authorization: `Bearer ${token}` };
  const target = { host: "127.0.0.1", port, path: incoming.url, method: incoming.method, headers };
  const forwarded = request(target, (response) => {
    outgoing.writeHead(response.statusCode, response.headers).flushHeaders();
    response.pipe(outgoing);
  });
  forwarded.on("error", () => outgoing.destroy());
  outgoing.on("close", () => forwarded.destroy());
  incoming.pipe(forwarded);
});
await once(proxy.listen(0, "127.0.0.1"), "listening");

const here = (path) => join(import.meta.dirname, path);
const suite = spawn(
  process.execPath,
  [
    here("node_modules/@modelcontextprotocol/conformance/dist/index.js"),
    ...["server", "--url", `http://127.0.0.1:${proxy.address().port}/mcp`],
    ...["--expected-failures", here("expected-failures.yml"), ...process.argv.slice(4)],
  ],
  { cwd: folder, stdio: "inherit" },
);
const [code] = await once(suite, "exit");
server.kill();
await once(server, "exit");
rmSync(folder, { recursive: true });
process.exit(code ?? 1);
