// The orders that make inputs and check properties. No candidate ever runs in this process.

import { readFileSync, writeFileSync } from "node:fs";
import { inspect } from "node:util";
import { exportedClasses, find, settings } from "./loading.mjs";
import { makeRng, seedMath } from "./random.mjs";
import { parse, readCalls, rebuild } from "./rebuilding.mjs";
import { Reducer } from "./values.mjs";

const SLICE_MS = 60; // a slow generator gets a shorter slice
const FEWEST_SLICES = 8;

export async function generate(order) {
  if (order.for !== "node") throw new TypeError("the inputs of a Python function must be generated in Python");
  const { call: make } = await find(order.generator);
  const [rng, files, counts, began] = [makeRng(order.seed), [], [], process.cpuUsage()];
  seedMath(order.seed);
  let size = 0;
  while (files.length < order.slices && size < order.bytes) {
    if (files.length >= FEWEST_SLICES && process.cpuUsage(began).user / 1e6 > order.seconds) break;
    const [slice, until] = [new Slice(), Date.now() + SLICE_MS];
    do size += slice.add(await make(rng));
    while (slice.texts.length < order.calls && size < order.bytes && Date.now() < until);
    if (!slice.json && settings.pythonChecks) {
      throw new TypeError(
        "these inputs are more than JSON, so `oracle.properties` must be in JavaScript or TypeScript",
      );
    }
    files.push(`${order.to}-${files.length}${slice.json ? ".json" : ".plain"}`);
    counts.push(slice.texts.length);
    await slice.write(files.at(-1));
  }
  return { files, counts };
}

/** Each call is encoded as it is made, since a generator may reuse its objects. */
export class Slice {
  texts = [];
  reducer = new Reducer({ input: true });

  constructor(json = true) {
    this.json = json;
  }

  add(call) {
    if (!Array.isArray(call)) {
      const wanted = "it must return an array of one call's arguments, such as `return [text]`";
      throw new TypeError(`the generator gave ${inspect(call).slice(0, 60)}; ${wanted}`);
    }
    if (this.json && !isJson(call, new Set())) {
      this.json = false;
      this.texts = this.texts.map((text) => this.reducer.plain(JSON.parse(text)));
    }
    this.texts.push(this.json ? JSON.stringify(call) : this.reducer.plain(call));
    return this.texts.at(-1).length;
  }

  async write(file) {
    const classes = new Map();
    for (const kind of this.reducer.classes) {
      if (classes.has(kind.name)) throw new TypeError(`the inputs hold two classes named ${kind.name}`);
      classes.set(kind.name, await referenceTo(kind));
    }
    const calls = `[${this.texts.join()}]`;
    writeFileSync(file, this.json ? calls : `{"classes":${JSON.stringify([...classes])},"calls":${calls}}`);
  }
}

const references = new Map();

/** By source too, since a file that is both imported and required makes each of its classes twice. */
async function referenceTo(kind) {
  if (!references.has(kind)) {
    const exported = await exportedClasses();
    const twin = [...exported.keys()].findLast((other) => other.name === kind.name && `${other}` === `${kind}`);
    if (!twin) throw new TypeError(`an input holds a ${kind.name}, so a module must export that class`);
    references.set(kind, exported.get(kind) ?? exported.get(twin));
  }
  return references.get(kind);
}

function isJson(value, seen) {
  if (typeof value === "number") return Number.isFinite(value) && !Object.is(value, -0);
  if (typeof value !== "object" || value === null)
    return value === null || ["string", "boolean"].includes(typeof value);
  if (seen.has(value)) return false;
  seen.add(value);
  const [prototype, items] = [Object.getPrototypeOf(value), Object.values(value)];
  const count =
    prototype === Array.prototype ? value.length : prototype === Object.prototype && Reflect.ownKeys(value).length;
  return items.length === count && items.every((item) => isJson(item, seen));
}

export async function describe({ file }) {
  const whole = { depth: 8, breakLength: Infinity, compact: true, maxArrayLength: null, maxStringLength: null };
  const texts = (await readCalls(file)).map((call) => call.map((value) => inspect(value, whole)).join(", "));
  return {
    inputs: texts.map((text) => [text.length, text.length < 600 ? text : text.slice(0, 300) + text.slice(-300)]),
  };
}

export async function shrink({ file, index, to }) {
  const [call, slice] = [(await readCalls(file))[index], new Slice(to.endsWith(".json"))];
  const variants = call.flatMap((value, at) => smaller(value).map((less) => Object.assign([...call], { [at]: less })));
  for (const variant of variants.slice(0, 60)) slice.add(variant);
  await slice.write(to);
  return { count: variants.length };
}

function smaller(value) {
  const kind = value?.constructor;
  if (kind === Object) return smaller(Object.entries(value)).map(Object.fromEntries);
  if (kind === String) return smaller([...value]).map((letters) => letters.join(""));
  if (kind === Map || kind === Set) return smaller([...value]).map((items) => new kind(items));
  if (ArrayBuffer.isView(value) && kind.from) return smaller([...value]).map((items) => kind.from(items));
  if (kind !== Array || value.length < 2) return [];
  return [2, 4, 8].flatMap((parts) => {
    const step = Math.max(1, Math.floor(value.length / parts));
    const without = (_, part) => value.slice(0, part * step).concat(value.slice((part + 1) * step));
    return Array.from({ length: Math.ceil(value.length / step) }, without);
  });
}

export async function valid(order) {
  const { call: check } = await find(order.check);
  const verdicts = [];
  for (const call of await readCalls(order.file)) {
    try {
      const answer = await check(call);
      verdicts.push(answer === undefined || Boolean(answer));
    } catch {
      verdicts.push(false);
    }
  }
  return { valid: verdicts };
}

let kinds;

export async function properties(order) {
  const [{ call: check }, name] = [await find(order.check), order.check.split(":").at(-1)];
  if (!kinds && order.function) await find(order.function); // its results may be of its own classes
  kinds ??= new Map([...(await exportedClasses()).keys()].map((kind) => [kind.name, kind]));
  const [inputs, broken] = [await readCalls(order.file), []];
  for (const [index, { result, trace }] of parse(readFileSync(order.shown, "utf8")).entries()) {
    try {
      const answer = trace || (await check(inputs[index], rebuild(result, kinds)));
      if (answer !== undefined && !answer) broken.push([index, `${name} returned ${inspect(answer)}`]);
    } catch (error) {
      broken.push([index, `${name} threw ${error}`.slice(0, 300)]);
    }
  }
  return { broken: broken.slice(0, 50) };
}
