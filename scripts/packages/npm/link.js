// Replaces the launcher with a symlink to the executable, so that running packhost needs no Node.
// Only npm on Unix runs a command as it is. Elsewhere a wrapper hands the launcher to Node.
const fs = require("node:fs");
const path = require("node:path");

if (process.platform !== "win32" && process.env.npm_config_user_agent?.startsWith("npm/")) {
  try {
    const link = path.join(__dirname, "launcher.new");
    fs.symlinkSync(path.relative(__dirname, require("./executable")()), link);
    fs.renameSync(link, path.join(__dirname, "launcher.js"));
  } catch {
    // The launcher stays, and says what is missing when it is run.
  }
}
