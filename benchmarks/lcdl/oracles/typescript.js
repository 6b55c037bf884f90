// Prints "definition|call <tab> path <tab> line <tab> name" for the files on standard input.
const fs = require("fs");
const ts = require(process.argv[2]);

const isFunction = (node) =>
  node && (ts.isArrowFunction(node) || ts.isFunctionExpression(node) || ts.isClassExpression(node));

function defined(node) {
  if (
    ts.isFunctionDeclaration(node) || ts.isClassDeclaration(node) || ts.isMethodDeclaration(node) ||
    ts.isMethodSignature(node) || ts.isAccessor(node) || ts.isInterfaceDeclaration(node) ||
    ts.isTypeAliasDeclaration(node) || ts.isEnumDeclaration(node) || ts.isPropertyDeclaration(node)
  ) return node.name;
  if (ts.isVariableDeclaration(node) || ts.isPropertyAssignment(node)) {
    return isFunction(node.initializer) && node.name;
  }
  const isAssignment = ts.isBinaryExpression(node) && node.operatorToken.kind === ts.SyntaxKind.EqualsToken;
  return isAssignment && isFunction(node.right) && (node.left.name ?? node.left);
}

function called(node) {
  const callee = (ts.isCallExpression(node) || ts.isNewExpression(node)) && node.expression;
  // lcdl reports `require(…)` as an import.
  return callee && callee.text !== "require" && (ts.isPropertyAccessExpression(callee) ? callee.name : callee);
}

for (const path of fs.readFileSync(0, "utf8").trim().split("\n")) {
  const file = ts.createSourceFile(path, fs.readFileSync(path, "utf8"), ts.ScriptTarget.Latest);
  const visit = (node) => {
    for (const [kind, name] of [["definition", defined(node)], ["call", called(node)]]) {
      if (name && (ts.isIdentifier(name) || ts.isPrivateIdentifier(name))) {
        const { line } = file.getLineAndCharacterOfPosition(name.getStart(file));
        console.log([kind, path, line + 1, name.text.replace("#", "")].join("\t"));
      }
    }
    ts.forEachChild(node, visit);
  };
  visit(file);
}
