// Loaded into a command whose calls are recorded. See workloads/function/recording.py.
// An ES module's exports cannot be replaced, so the condition of a breakpoint does the recording, and never stops.

import { appendFileSync, realpathSync } from "node:fs";
import { ask, sourceOf } from "./inspecting.mjs";
import { exportsOf, prepare } from "./loading.mjs";
import { Reducer } from "./values.mjs";

const order = JSON.parse(process.env.AUTO_IMPROVE_OBSERVE);
const MOST_CALLS = 1000; // then the breakpoint goes, since it slows every call
const MOST_BYTES = 64 * 2 ** 20;
const ARROW = /^(?:async\s*)?(?:\(([^]*?)\)|([\w$]+))\s*=>/;
const recorders = (globalThis.autoImproveRecorders = []);

/** Each [name, function] that `find` could reach: exports, their members, and their classes' methods. */
function* offered(exports) {
  const members = (owner) => Object.entries(Object.getOwnPropertyDescriptors(Object(owner) === owner ? owner : {}));
  yield* Object.entries(exports);
  for (const [name, owner] of Object.entries(exports)) {
    for (const [key, { value }] of members(owner)) yield [`${name}.${key}`, value];
    for (const [key, { value }] of members(owner?.prototype)) yield [`${name}.prototype.${key}`, value];
  }
}

function argumentsOf(name, source) {
  const [isArrow, several, one] = ARROW.exec(source) ?? [];
  if (isArrow) return `[${(several ?? one).replace(/=\s*(\{\s*\}|[^,}]*)/g, "")}]`; // it has no `arguments`
  return name.includes(".prototype.") ? "[this, ...arguments]" : "[...arguments]";
}

function watch(names, objectId, call) {
  const condition = `void autoImproveRecorders[${recorders.length}](${call})`;
  const { breakpointId } = ask("Debugger.setBreakpointOnFunctionCall", { objectId, condition }) ?? {};
  let count = 0;
  let bytes = 0;
  recorders.push((values) => {
    let found;
    try {
      while (values.length && values.at(-1) === undefined) values.pop();
      found = { call: new Reducer({ input: true }).plain(values) };
    } catch (error) {
      found = { error: `${error.message}`.split(";")[0] };
    }
    const line = `${JSON.stringify({ ...names, ...found })}\n`;
    appendFileSync(`${order.folder}/${process.pid}.out`, line);
    if (++count >= MOST_CALLS || (bytes += line.length) > MOST_BYTES) ask("Debugger.removeBreakpoint", { breakpointId });
  });
}

async function watchFile(file) {
  const seen = new Set();
  const exports = await exportsOf(realpathSync(`${order.cwd}/${file}`)).catch(() => ({}));
  for (const [name, found] of offered(exports)) {
    if (typeof found !== "function" || seen.has(found) || sourceOf(found).startsWith("class")) continue;
    globalThis.autoImproveInspected = found;
    const { objectId } = ask("Runtime.evaluate", { expression: "autoImproveInspected" }).result;
    const { internalProperties = [] } = ask("Runtime.getProperties", { objectId, ownProperties: true });
    const place = internalProperties.find((property) => property.name === "[[FunctionLocation]]")?.value.value;
    const reference = `${file}:${name}`;
    const wanted = [reference, `${file}:${place?.lineNumber + 1}`].find((each) => order.wanted.includes(each));
    if (!wanted || !/^[\w$.]+$/.test(name)) continue;
    seen.add(found);
    watch({ wanted, reference }, objectId, argumentsOf(name, sourceOf(found)));
  }
}

const files = new Set(Object.values(order.files).filter((file) => !file.endsWith(".py")));
if (files.size) {
  prepare({ copy: order.copy, trees: [order.root], targets: [] });
  ask("Debugger.enable");
  for (const file of files) await watchFile(file);
}
