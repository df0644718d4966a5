// Turn the plain form back into values: the inputs of a call, or its result for a property check.

import { readFileSync } from "node:fs";
import { find } from "./loading.mjs";

const WRAPPERS = new Set(["Promise", "Iterator", "AsyncIterator", "Proxy", "getter", "number", "Function", "Symbol"]);

/** JSON, and the bare NaN that Python's reader allows. */
export function parse(text) {
  const token = /"[^"\\]*(?:\\.[^"\\]*)*"|NaN/g;
  return JSON.parse(text.includes("NaN") ? text.replace(token, (it) => (it === "NaN" ? '["NaN",""]' : it)) : text);
}

/** A slice of calls is bare JSON where that loses nothing, else the plain form with the classes that it needs. */
export async function readCalls(file) {
  if (file.endsWith(".json")) return JSON.parse(readFileSync(file, "utf8"));
  if (!file.endsWith(".plain")) throw new TypeError("the properties of a Python function must be checked in Python");
  const { classes, calls } = parse(readFileSync(file, "utf8"));
  const kinds = new Map();
  for (const [name, reference] of classes) kinds.set(name, (await find(reference)).found);
  return calls.map((call) => rebuild(call, kinds));
}

/** An instance of a class that is not in `kinds` becomes an object with the same fields. */
export function rebuild(plain, kinds) {
  const numbered = []; // in the order in which the reducer met them
  const note = (made) => (numbered.push(made), made);

  function build(value) {
    if (!Array.isArray(value)) return value;
    const [tag, content, state] = value;
    if (tag === "list" || tag === "iterator") return fill(note([]), content);
    if (tag === "dict") return assign(note({}), content);
    if (tag === "object") return instance(content, state);
    if (tag === "cycle") return numbered[content];
    if (tag === "int") return content[0] === "-" ? -BigInt(content.slice(1)) : BigInt(content);
    return tag === "NaN" ? NaN : undefined;
  }

  function fill(array, items) {
    for (const item of items) {
      if (Array.isArray(item) && item[0] === "empty") array.length++;
      else array.push(build(item));
    }
    return array;
  }

  function assign(owner, pairs) {
    for (const [name, item] of pairs) {
      const value = build(item);
      if (!(name in owner)) owner[name] = value;
      else Object.defineProperty(owner, name, { value, writable: true, enumerable: true, configurable: true });
    }
    return owner;
  }

  function instance(name, state) {
    if (WRAPPERS.has(name)) return build(state);
    if (name === "BigInt") return BigInt(build(state));
    if (name === "NullPrototype") return assign(note(Object.create(null)), state[1]);
    if (state?.[0] !== "fields") return builtIn(globalThis[name], state);
    const { "": content, ...fields } = state[1];
    const kind = kinds.get(name) ?? (content === undefined ? Object : globalThis[name]);
    let base = kind;
    while (base && base !== globalThis[base.name]) base = Object.getPrototypeOf(base);
    if (content === undefined) return assign(note(Object.create(kind.prototype)), Object.entries(fields));
    const made = base ? Object.setPrototypeOf(builtIn(base, content), kind.prototype) : Object(build(content));
    return assign(made, Object.entries(fields));
  }

  function builtIn(kind, content) {
    if (kind === Array) return build(content);
    if (kind === Map) return content[1].reduce((map, [key, item]) => map.set(build(key), build(item)), note(new Map()));
    if (kind === Set) return content[1].reduce((set, item) => set.add(build(item)), note(new Set()));
    if (kind === Date) return note(new Date(build(content) ?? NaN));
    if (kind === RegExp) return note(new RegExp(.../^\/(.*)\/(\w*)$/s.exec(content).slice(1)));
    if (!Array.isArray(content)) return note(new kind(content));
    if (content[0] === "list") return note(kind.from(content[1], build));
    const { buffer } = new Uint8Array(Buffer.from(content[1], "hex"));
    return note(kind === Buffer ? Buffer.from(buffer) : kind.name.endsWith("ArrayBuffer") ? buffer : new kind(buffer));
  }

  return build(plain);
}
