// Call a function that mostly waits, such as for a model, on several rows of an eval set at once.

import { find, trace } from "./loading.mjs";

const done = [];
let names, wake;

/** Read from its source. A first parameter that is a pattern, as in ({ text }), takes everything: that is `**`. */
export async function parameters(caller, order) {
  const source = String((await find(order.function)).found).replace(/\/\*[^]*?\*\/|\/\/.*/g, "");
  const [, bare, listed = ""] = /^(?:async\s+)?([\w$]+)\s*=>|\(([^)]*)/.exec(source) ?? [];
  const whole = /^\s*(\{|\.\.\.)/.test(listed);
  const found = whole ? [["", "**", "="]] : [...(bare ?? listed).matchAll(/(?:^|,)\s*([\w$]+)\s*(=?)/g)];
  names = found.map(([, name]) => name);
  return { required: Object.fromEntries(found.map(([, name, hasDefault]) => [name, !hasDefault])) };
}

export async function calls(caller, { start, seconds }) {
  for (const [number, given] of start) call(caller, number, names[0] === "**" ? [given] : names.map((it) => given[it]));
  if (!done.length) await new Promise((resolve) => setTimeout((wake = resolve), 1000 * seconds));
  return { done: done.splice(0) };
}

async function call(caller, number, values) {
  const began = performance.now();
  let outcome;
  try {
    outcome = { result: JSON.parse(JSON.stringify((await caller.call(...values)) ?? null, plain)) };
  } catch (error) {
    outcome = { raised: trace(error), kind: `${error?.constructor?.name}: ${error?.message}`.slice(0, 300) };
  }
  done.push([number, { ...outcome, seconds: (performance.now() - began) / 1000 }]);
  wake?.();
}

function plain(key, value) {
  if (typeof value === "number" && !Number.isFinite(value)) throw new TypeError(`it returned ${value}`);
  return value instanceof Set ? [...value] : value instanceof Map ? Object.fromEntries(value) : value;
}
