// The search's orders for a JavaScript or TypeScript function, as in search.py. The harness changes the inputs itself.
// A trace is V8's block coverage, [target, start, end, count], with offsets in the file as the user wrote it.

import { existsSync, readFileSync } from "node:fs";
import Module from "node:module";
import { fileURLToPath } from "node:url";
import { serialize } from "node:v8";
import { Script } from "node:vm";
import { FaceReducer } from "./faces.mjs";
import * as hooks from "./hooks.mjs";
import { ask } from "./inspecting.mjs";
import { find, onPurpose, settings } from "./loading.mjs";
import { parse, rebuild } from "./rebuilding.mjs";
import { Raised, Reducer, errorIn, isLazy, settle } from "./values.mjs";

const MANY = 3; // once, twice and many times are different behaviour; 30 and 31 times are not
const LARGEST_RESULT = 2 ** 17; // bytes
const WAITING = 5; // V8 can only stop a call by the clock, so a call gets this many times its CPU limit
const require = Module.createRequire(import.meta.url);
const stoppable = new Script("autoImproveCall()");
const kinds = new Map();
const scripts = new Map();
let targets;

export async function load(caller, order) {
  targets = order.targets;
  ask("Profiler.enable");
  ask("Profiler.startPreciseCoverage", { callCount: true, detailed: true });
  const { found, call } = await find(order.function);
  caller.call = call;
  for (const [name, reference] of order.classes) kinds.set(name, (await find(reference)).found);
  return { trace: takeTrace(), source: `${found}`.slice(0, 2000) };
}

/** Each `group` of calls shares one trace, which comes with its last outcome. */
export async function run(caller, { calls, limit, seconds, group, known }) {
  const outcomes = [];
  const until = cpuSeconds() + seconds;
  const clock = Date.now() + 1000 * WAITING * seconds;
  while (outcomes.length < calls.length && cpuSeconds() < until && Date.now() < clock) {
    const texts = calls.slice(outcomes.length, outcomes.length + group);
    const made = await callEach(caller.call, texts, limit, until);
    outcomes.push(...made.map(([result, took]) => outcome(result, took, limit)));
    const isStopped = outcomes.slice(-made.length).some(([status]) => status === "stopped");
    outcomes.at(-1)[2] = takeTrace();
    if (isStopped && !known) break;
  }
  return { outcomes };
}

function cpuSeconds() {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1e6;
}

/** Each result, with its CPU time. The calls share a timeout, since setting one costs as much as ten of them. */
async function callEach(call, texts, limit, until) {
  const made = [];
  const hasMore = () => made.length < texts.length && (!made.length || cpuSeconds() < until);
  globalThis.autoImproveCall = () => {
    while (hasMore() && !isLazy(made.at(-1)?.[0])) {
      const text = texts[made.length];
      const given = text[0] === "[" ? JSON.parse(text) : rebuild(parse(text).plain, kinds);
      const began = cpuSeconds();
      made.push([attempt(call, given), cpuSeconds() - began]);
    }
  };
  try {
    while (hasMore()) {
      stoppable.runInThisContext({ timeout: Math.ceil(1000 * WAITING * limit) });
      const last = made.at(-1);
      const began = cpuSeconds();
      if (isLazy(last[0])) last[0] = await settle(last[0]);
      last[1] += cpuSeconds() - began;
    }
  } catch {
    if (made.length < texts.length) made.push([undefined, 2 * limit]);
  }
  return made;
}

function attempt(call, given) {
  try {
    const result = call(...given);
    const isInstance = result?.constructor && result.constructor !== globalThis[result.constructor.name];
    if (isInstance && !isLazy(result)) new FaceReducer(new Reducer(settings)).plain(result); // as the comparison will
    return result;
  } catch (error) {
    return new Raised(error);
  }
}

function outcome(result, took, limit) {
  if (took > limit || result?.length > LARGEST_RESULT) return ["stopped", took, [], 0];
  if (errorIn(result)) return [onPurpose(errorIn(result).error) ? "raised" : "failed", took, [], 0];
  const content = contentOf(result);
  if (content.length > LARGEST_RESULT) return ["stopped", took, [], 0];
  return ["returned", took, [], content.reduce((hash, byte) => (hash * 31 + byte) | 0, 0)];
}

function contentOf(result) {
  try {
    return serialize(result);
  } catch {
    return [];
  }
}

function takeTrace() {
  const trace = [];
  for (const { scriptId, url, functions } of ask("Profiler.takePreciseCoverage").result) {
    if (!scripts.has(scriptId)) scripts.set(scriptId, targetAt(url, functions[0].ranges[0].endOffset));
    const { name, offset } = scripts.get(scriptId);
    for (const { startOffset, endOffset, count } of name ? functions.flatMap((it) => it.ranges) : []) {
      trace.push([name, offset(startOffset), offset(endOffset), Math.min(count, MANY)]);
    }
  }
  return trace;
}

/** The target that a script is, if any, and how to turn an offset in the script into one in the file. */
function targetAt(url, length) {
  const file = url.startsWith("file:") ? fileURLToPath(url) : url;
  if (!targets[file]) return {};
  const source = readFileSync(file, "utf8");
  const kept = hooks.TYPESCRIPT.test(file) && hooks.job(file, require.cache[file] ? "cjs" : "esm").kept;
  const mark = Number(source[0] === "\uFEFF"); // some loaders leave it out
  if (!kept || !existsSync(`${kept}.map`)) {
    return { name: targets[file], offset: (at) => (at && length === source.length - mark ? at + mark : at) };
  }
  const map = new Module.SourceMap(JSON.parse(readFileSync(`${kept}.map`, "utf8")));
  const code = readFileSync(kept, "utf8");
  const lineStarts = [mark, ...Array.from(source.matchAll(/\r\n|[\n\r\u2028\u2029]/g), (it) => it.index + it[0].length)];
  const known = new Map([[0, 0]]);

  // A source map knows where tokens begin, so a range is taken to end where the next token begins.
  function mapped(at) {
    const next = code.slice(at).search(/[^\s;]/);
    if (next < 0) return source.length;
    const lines = code.slice(0, at + next).split("\n");
    const { originalLine, originalColumn } = map.findEntry(lines.length - 1, lines.at(-1).length);
    return originalLine === undefined ? 0 : lineStarts[originalLine] + originalColumn;
  }

  return { name: targets[file], offset: (at) => known.get(at) ?? known.set(at, mapped(at)).get(at) };
}
