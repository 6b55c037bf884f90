#!/usr/bin/env node
// Starts packhost where link.js could not put the executable itself in this file's place.
const { spawn } = require("node:child_process");

function fail(error) {
  console.error(`packhost: ${error.message}`);
  process.exit(1);
}

try {
  const executable = require("./executable")();
  const words = process.argv.slice(2);
  // From Node 22.15, this process can become packhost.
  if (process.platform !== "win32") process.execve?.(executable, [executable, ...words], process.env);

  const child = spawn(executable, words, { stdio: "inherit" }).on("error", fail);
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => child.kill(signal));
  child.on("exit", (code) => process.exit(code ?? 1));
} catch (error) {
  fail(error);
}
