// The Node worker: calls one function when the harness, which holds the clock, says so. See __init__.py for the orders.

import { createHash } from "node:crypto";
import { existsSync, openSync, readSync, writeFileSync, writeSync } from "node:fs";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import * as inputGenerator from "./input_generator.mjs";
import { find, prepare, settings, trace } from "./loading.mjs";
import { seedMath } from "./random.mjs";
import { readCalls } from "./rebuilding.mjs";
import { Raised, Reducer, errorIn, isLazy, settle } from "./values.mjs";

const [orders, answers, options] = process.argv.splice(2).map((argument) => JSON.parse(argument));
const { setImmediate } = globalThis;
const { parse, stringify } = JSON;
const buffer = Buffer.alloc(1 << 16);
let reducer, seed;
let threads = 0;
let unused = []; // inputs of the warm-up
let filesRead = 0;
const unhandled = new Map(); // rejected promises

const caller = {
  call: undefined, // the function, bound to its owner
  gc: undefined,
  slices: [],
  results: [],

  async load(order) {
    prepare({ ...options, copy: order.copy, trees: order.trees, targets: order.targets });
    seedMath(Number(process.env.AUTO_IMPROVE_SEED));
    process.on("worker", (worker) => (threads += !worker.isInternalThread && worker.constructor.name === "Worker"));
    if (!order.function) return;
    caller.call = (await find(order.function)).call;
    setFlagsFromString("--expose-gc --allow-natives-syntax");
    caller.gc = runInNewContext("gc");
    // Compiling the loop would cost a millisecond on the clock, sooner for the side that is faster.
    [callUntilLazy, isLazy].forEach(new Function("it", "%NeverOptimizeFunction(it)"));
    setFlagsFromString("--no-expose-gc --no-allow-natives-syntax");
  },

  async take(order) {
    caller.slices = [];
    caller.results = [];
    reducer = new Reducer(settings);
    seed = order.seed;
    for (const file of order.files) caller.slices.push(await readCalls(file));
    // Twice, which moves the waiting inputs out of the young generation, or timed collections would copy them.
    for (let round = 0; round < 2; round++) caller.gc?.({ type: "minor" });
  },

  async run({ index }) {
    seedMath(seed + index + 1);
    caller.results[index] = await callAll(caller.slices[index] ?? []);
    return { threads };
  },

  async warm({ files, calls }) {
    let microseconds = 0;
    while (calls > 0) {
      // Read again on each lap, since a call may change its arguments.
      if (!unused.length) unused = await readCalls(files[filesRead++ % files.length]);
      const slice = unused.splice(0, calls);
      const before = process.cpuUsage();
      await callAll(slice);
      const { user, system } = process.cpuUsage(before);
      microseconds += user + system;
      calls -= slice.length;
    }
    unhandled.clear(); // these results are not looked at
    return { cpu: microseconds / 1e6 };
  },

  async give() {
    const { slices, results } = caller;
    const digests = [];
    reducer.readable = false;
    for (const [index, calls] of slices.entries()) {
      if (results[index].some((result) => typeof result === "function")) {
        throw new TypeError("a function cannot be compared; call it in a wrapper function that returns plain data");
      }
      const texts = await reducer.complete(() => [...results[index], ...calls].map((value) => reducer.plain(value)));
      digests.push(texts.reduce((hash, text) => hash.update(`${text},`), createHash("sha256")).digest("hex"));
    }
    caller.checkRejections(reducer);
    const raised = slices.map((_, index) => results[index].flatMap((result, at) => (errorIn(result) ? [at] : [])));
    return { digests, raised, lazy: reducer.lazy };
  },

  /** A rejected promise is a crash, unless it was part of a result that this reducer has written. */
  checkRejections({ settled }) {
    for (const [promise, error] of unhandled) if (!settled.has(promise)) throw error;
    unhandled.clear();
  },

  async show({ index, to, faces }) {
    const { slices, results } = caller;
    reducer.readable = true;
    const writer = faces ? new (await import("./faces.mjs")).FaceReducer(reducer) : reducer;
    const describe = (result, at) => {
      const parts = [writer.plain(result), writer.plain(slices[index][at]), stringify(traceIn(result))];
      return `{"result":${parts[0]},"arguments":${parts[1]},"trace":${parts[2]}}`;
    };
    writeFileSync(to, `[${(await writer.complete(() => results[index].map(describe))).join()}]`);
  },
};

async function callAll(calls) {
  const made = [];
  setFlagsFromString(options.earlyJit); // only here, or this worker's own code would be compiled on the clock
  while (callUntilLazy(calls, made)) made.push(await settle(made.pop()));
  setFlagsFromString(options.usualJit);
  await new Promise(setImmediate); // work left in a microtask is done on the clock
  return made;
}

function callUntilLazy(calls, made) {
  const { call } = caller;
  while (made.length < calls.length) {
    let result;
    try {
      result = call(...calls[made.length]);
    } catch (error) {
      result = new Raised(error);
    }
    made.push(result);
    if (isLazy(result)) return true;
  }
  return false;
}

const traceIn = (result) => (errorIn(result) ? trace(errorIn(result).error) : "");

async function carryOut(order) {
  const [module, name] = order.do.split(".");
  if (name) return (await import(`./${module}.mjs`))[name](caller, order);
  return (caller[order.do] ?? inputGenerator[order.do])(order);
}

const STATUS = "/proc/thread-self/status";
const status = existsSync(STATUS) && openSync(STATUS);

/** This thread's alone: Node's idle helpers go back to sleep each time that the harness resumes the process. */
function waits() {
  if (!status) return process.resourceUsage().voluntaryContextSwitches;
  const text = buffer.latin1Slice(0, readSync(status, buffer, 0, buffer.length, 0));
  return parseInt(text.slice(text.indexOf("voluntary_ctxt_switches:") + 24));
}

/** Blocks, so that no timer or callback can run between orders. The harness sends one at a time. */
function nextOrder() {
  const chunks = [];
  while (chunks.at(-1)?.at(-1) !== 10) {
    const size = readSync(orders, buffer);
    if (!size) process.exit();
    chunks.push(Buffer.from(buffer.subarray(0, size)));
  }
  return parse(Buffer.concat(chunks));
}

const reply = (answer) => writeSync(answers, `${stringify(answer)}\n`);
process.on("unhandledRejection", (error, promise) => unhandled.set(promise, error));
process.on("rejectionHandled", (promise) => unhandled.delete(promise));
process.on("beforeExit", () => reply({ error: "it waits for a promise that nothing will ever settle" }));
process.on(
  "uncaughtException",
  (error) => process.listenerCount("uncaughtException") > 1 || reply({ error: trace(error) }),
);

for (;;) {
  const [order, before] = [nextOrder(), waits()];
  const answer = await carryOut(order).catch((error) => ({ error: trace(error) }));
  reply({ ...answer, waited: waits() > before });
}
