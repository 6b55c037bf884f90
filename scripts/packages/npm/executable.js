// Finds packhost in the package for this platform, which npm installs as an optional dependency.
const name = `packhost-${process.platform}-${process.arch}`;

module.exports = () => {
  try {
    return require.resolve(`${name}/packhost${process.platform === "win32" ? ".exe" : ""}`);
  } catch {
    throw new Error(
      `The package ${name} is not installed. Install it beside packhost, without --omit=optional. ` +
        "If there is no such package, build packhost from source.",
    );
  }
};
