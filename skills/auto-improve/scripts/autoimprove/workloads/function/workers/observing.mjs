// The orders that record all that a caller could observe of each call. Nothing here is timed.

import { appendFileSync } from "node:fs";
import { capture, stateTexts, takeSaid, watchExports } from "./effects.mjs";
import { FaceReducer } from "./faces.mjs";
import { onPurpose, settings, trace } from "./loading.mjs";
import { methodResults } from "./methods.mjs";
import { seedMath } from "./random.mjs";
import { readCalls } from "./rebuilding.mjs";
import { change, findSharing, mutableParts, refill } from "./sharing.mjs";
import { Raised, Reducer, errorIn, isLazy, members, settle } from "./values.mjs";

const { setImmediate } = globalThis;
const WAITING = 10; // the budget is CPU time, which a busy machine does not use up; the clock allows this many times more
const CHARACTERS_PER_ITEM = 5; // `largest` counts items
let recorder;

class CallRecorder {
  #copies = new Map(); // of each file, one for each way in which its inputs are used
  #earlierParts = new Set();
  #last = { given: [], fresh: [] };

  constructor(caller, order, variables) {
    Object.assign(this, { caller, order, variables });
    this.atFirst = stateTexts(variables(), settings);
    this.publicParts = mutableParts([...variables().values()]);
  }

  async inputs(file, how) {
    const key = `${file} ${how}`;
    if (!this.#copies.has(key)) this.#copies.set(key, await readCalls(this.order.files[file]));
    return this.#copies.get(key);
  }

  async step(file, call, how) {
    let given = (await this.inputs(file, how))[call];
    if (how === "refilled") given = given.map((value, at) => refill(this.#last.given[at], value));
    const owners = [
      ["an argument", true, mutableParts([...given])],
      ["the module's public state", true, this.publicParts],
      ["an earlier result", false, this.#earlierParts],
    ];
    const undo = change(how === "changed" ? this.#last.fresh : []);
    const result = await this.#call(given, file + call);
    const said = takeSaid();
    undo();
    const { shared, fresh } = findSharing(result, owners);
    const values = await this.#describe(result, given);
    const methods = this.order.methods ? `"methods":${methodResults(result, fresh, call)},` : "";
    takeSaid(); // what reading the result printed
    for (const part of mutableParts([...fresh])) this.#earlierParts.add(part);
    this.#last = { given, fresh };
    const raised = errorIn(result);
    const ending = { trace: raised ? trace(raised.error) : "", accident: !!raised && !onPurpose(raised.error) };
    return `${JSON.stringify({ ...said, ...ending, sharing: shared }).slice(0, -1)},${methods}${values.slice(1)}`;
  }

  async #call(given, number) {
    seedMath(this.order.seed + number);
    let result;
    try {
      result = this.caller.call(...given);
    } catch (error) {
      result = new Raised(error);
    }
    if (isLazy(result)) result = await settle(result);
    await new Promise(setImmediate);
    return result;
  }

  async #describe(result, given) {
    const stored = Object.assign(new Reducer(settings), { readable: true });
    const faces = new FaceReducer(stored);
    const limited = (text) => (text.length > CHARACTERS_PER_ITEM * this.order.largest ? '["too large",""]' : text);
    const fields = Object.entries({ result, arguments: given }).map(([name, it]) => [name, () => limited(faces.plain(it))]);
    if (this.order.stored) fields.unshift(["stored", () => stored.plain(result)]);
    const text = await faces.complete(() => members(fields));
    this.caller.checkRejections(faces);
    return text;
  }
}

export async function begin(caller, order) {
  capture();
  recorder = new CallRecorder(caller, order, recorder?.variables ?? (await watchExports()));
  const counts = [];
  for (const file of order.files.keys()) counts.push((await recorder.inputs(file, "")).length);
  return { counts, names: [...recorder.atFirst.keys()] };
}

/** Each record is written at once, so that after a crash or a hang the harness knows which call it was. */
export async function calls(caller, { steps, seconds, watch }) {
  const [cpu, clock] = [process.cpuUsage(), Date.now()];
  let done = 0;
  for (const [file, call, how] of steps) {
    const spent = Math.max(process.cpuUsage(cpu).user / 1e6, (Date.now() - clock) / 1e3 / WAITING);
    if (seconds && spent > seconds && done && !how) break;
    appendFileSync(recorder.order.to, `${await recorder.step(file, call, how)}\n`);
    done++;
  }
  const texts = [...stateTexts(recorder.variables(), settings)];
  const shown = texts.filter(([name, text]) => watch.includes(name) || text !== (recorder.atFirst.get(name) ?? text));
  return { done, state: members(shown.map(([name, text]) => [name, () => text])) };
}
