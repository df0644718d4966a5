// What only a debugger can see. This one is inside the process: it answers at once and opens no port.

import { createRequire } from "node:module";

const hasPrivate = new Map();
let connected;

function session() {
  if (!connected) (connected = new (createRequire(import.meta.url)("node:inspector").Session)()).connect();
  return connected;
}

export function ask(method, parameters) {
  let answer;
  session().post(method, parameters, (_, result) => (answer = result));
  return answer;
}

export const sourceOf = (kind) => (typeof kind === "function" ? Function.prototype.toString.call(kind) : "");

/** Without its #private fields, any instance of such a class would equal any other. */
export function privateFields(value, kind) {
  const uses = (base) => !!base && (/\.#[\w$]/.test(sourceOf(base)) || uses(Object.getPrototypeOf(base)));
  if (!hasPrivate.has(kind)) hasPrivate.set(kind, uses(kind));
  if (!hasPrivate.get(kind)) return [];
  const objectGroup = "private";
  const handle = (item) => {
    globalThis.autoImproveInspected = item;
    return ask("Runtime.evaluate", { expression: "autoImproveInspected", objectGroup }).result.objectId;
  };
  const { privateProperties = [] } = ask("Runtime.getProperties", { objectId: handle(value), ownProperties: true });
  const fields = privateProperties.filter((field) => field.value);
  const items = [];
  ask("Runtime.callFunctionOn", {
    functionDeclaration: "function (...items) { this.push(...items) }",
    objectId: handle(items),
    arguments: fields.map((field) => field.value),
  });
  ask("Runtime.releaseObjectGroup", { objectGroup });
  return fields.map((field, at) => [field.name, items[at]]).sort(([left], [right]) => (left < right ? -1 : 1));
}

/** The address of every script that has run, CommonJS or not. */
export function loadedScripts() {
  const urls = [];
  session().on("Debugger.scriptParsed", ({ params }) => urls.push(params.url));
  ask("Debugger.enable");
  ask("Debugger.disable");
  session().removeAllListeners();
  return urls;
}
