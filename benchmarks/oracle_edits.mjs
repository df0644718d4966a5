// Mechanical changes to JavaScript functions, and the results of calling one. The commands are oracle_edits.py's,
// except that `call` reads its inputs as JSON from standard input. acorn and esbuild come from NODE_PATH.

import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import { inspect } from "node:util";

const require = createRequire(import.meta.url);
const SWAPS = { "<": "<=", "<=": "<", ">": ">=", ">=": ">", "===": "!==", "!==": "===", "==": "!=", "!=": "==" };
Object.assign(SWAPS, { "+": "-", "-": "+", "*": "+", "/": "*", "&&": "||", "||": "&&" });

const isNode = (value) => typeof value?.type === "string";
const children = (node) => Object.values(node).flat().filter(isNode);
const walk = (node) => [node, ...children(node).flatMap(walk)];

function* wrongForms(node, text) {
  if (/Binary|Logical/.test(node.type) && SWAPS[node.operator]) {
    const what = /[<=>]/.test(node.operator) ? "comparison" : "operator";
    yield [what, `((${text(node.left)}) ${SWAPS[node.operator]} (${text(node.right)}))`];
  }
  if (node.type === "LogicalExpression") for (const side of [node.left, node.right]) yield ["dropped operand", `(${text(side)})`];
  if (typeof node.value === "number") yield ["constant", `${node.value + 1}`];
  if (typeof node.value === "boolean") yield ["constant", `${!node.value}`];
  if (node.type === "CallExpression" && node.callee.object && !node.arguments.length) {
    yield ["dropped call", text(node.callee.object)];
  }
  if (/(Expression|Throw|Break|Continue)Statement/.test(node.type)) yield ["dropped statement", ";"];
  if (node.type === "IfStatement" && !node.alternate) yield ["dropped branch", ";"];
}

function edits(file, ...names) {
  const source = readFileSync(file, "utf8");
  const tree = require("acorn").parse(source, { ecmaVersion: "latest", locations: true });
  const text = (node) => source.slice(node.start, node.end);
  const nameOf = (node) => node.id?.name ?? node.declarations?.[0].id.name ?? node.expression?.left?.property?.name;
  const functions = tree.body
    .filter((node) => names.includes(nameOf(node)))
    .flatMap((node) => walk(node).find((part) => /Function/.test(part.type)) ?? []);
  const nodes = functions.flatMap((node) => walk(node.body));
  const wrong = nodes.flatMap((node) =>
    Array.from(wrongForms(node, text), ([what, form]) => {
      return [node.loc.start.line, what, source.slice(0, node.start) + form + source.slice(node.end)];
    }),
  );

  function inverted(node) {
    if (nodes.includes(node) && node.test && node.consequent && node.type !== "SwitchCase") {
      const [test, yes, no] = [node.test, node.consequent, node.alternate].map((part) => (part ? inverted(part) : ""));
      return node.type === "IfStatement" ? `if (!(${test})) {\n${no}\n} else {\n${yes}\n}` : `(!(${test}) ? ${no} : ${yes})`;
    }
    let [made, at] = ["", node.start];
    for (const child of children(node).sort((left, right) => left.start - right.start)) {
      if (child.start < at) continue; // a shorthand property's key and value are one text
      made += source.slice(at, child.start) + inverted(child);
      at = child.end;
    }
    return made + source.slice(at, node.end);
  }
  const renamed = require("esbuild").transformSync(source, { minifyIdentifiers: true }).code;
  return { wrong, same: [["renamed and reformatted", renamed], ["branches inverted", inverted(tree)]] };
}

function call(reference) {
  const [file, name] = reference.split(":");
  const exported = require(path.resolve(file));
  const digest = createHash("sha256");
  for (const input of JSON.parse(readFileSync(0, "utf8"))) {
    try {
      digest.update(inspect((name === "default" ? exported : exported[name])(...input), { depth: null }));
    } catch (error) {
      digest.update(`${error}`);
    }
  }
  return digest.digest("hex");
}

const [command, ...rest] = process.argv.slice(2);
console.log(JSON.stringify({ edits, call }[command](...rest)));
