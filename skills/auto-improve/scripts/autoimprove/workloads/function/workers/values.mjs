// Reduce any value to the text of its plain form (see workloads/compare.py), without trusting what it says of itself.

import { types } from "node:util";
import { privateFields, sourceOf } from "./inspecting.mjs";

const { stringify } = JSON;
const { getOwnPropertyDescriptor, getPrototypeOf, hasOwn, keys, values } = Object;
const { __lookupGetter__: getterOf, propertyIsEnumerable: isEnumerable } = Object.prototype;
const CYCLE = Symbol();

export class Raised {
  constructor(error) {
    this.error = error;
  }
}

/** What a promise or an iterator came to. An error that ended it is the last item. */
export class Settled {
  constructor(kind, items) {
    this.kind = kind;
    this.items = items;
  }
}

/** The `Raised` that a call ended in, if any. */
export function errorIn(result) {
  if (result instanceof Settled) return errorIn(result.items.at(-1));
  return result instanceof Raised ? result : undefined;
}

export async function settle(lazy) {
  const kind = typeof lazy.then === "function" ? "Promise" : lazy[Symbol.asyncIterator] ? "AsyncIterator" : "Iterator";
  const items = [];
  try {
    if (kind === "Promise") {
      const result = await lazy;
      items.push(isLazy(result) ? await settle(result) : result);
    } else if (kind === "Iterator") for (const item of lazy) items.push(item);
    else for await (const item of lazy) items.push(item);
  } catch (error) {
    items.push(new Raised(error));
  }
  return new Settled(kind, items);
}

export function isLazy(value) {
  // V8 puts off joining the pieces of a string until something reads it.
  if (typeof value === "string") value.charCodeAt(0);
  if (typeof value !== "object" || value === null) return false;
  if (typeof value.then === "function") return true;
  return typeof value.next === "function" && (Symbol.iterator in value || Symbol.asyncIterator in value);
}

const list = (texts, tag = "list") => `["${tag}",[${texts.join()}]]`;
const object = (name, state) => `["object",${stringify(name)},${state}]`;
const bytes = (...view) => `["bytes","${Buffer.from(...view).toString("hex")}"]`;

export class Reducer {
  pending = new Set(); // promises and iterators found inside a value
  settled = new Map();
  lazy = false; // whether reading a value ran code of its own
  readable = false; // dates as text, which is slow
  classes = new Set();
  #seen;
  #numbered;

  /** `floats` suits a tolerance. `input` keeps key order and shared objects, and refuses what cannot be rebuilt. */
  constructor({ floats = false, input = false }) {
    this.floats = floats;
    this.input = input;
  }

  /** The same as `make()`, once everything lazy that it met has run to its end. */
  async complete(make) {
    for (let made = make(); ; made = make()) {
      if (!this.pending.size) return made;
      for (const lazy of this.pending) this.settled.set(lazy, await settle(lazy));
      this.pending.clear();
    }
  }

  /** An object met twice is written twice, unless there is a cycle: then it is `[cycle, its number]`. */
  plain(value, numbered = this.input) {
    [this.#seen, this.#numbered] = [new Map(), numbered];
    try {
      return this.#text(value);
    } catch (error) {
      if (error === CYCLE) return this.plain(value, true);
      if (!(error instanceof RangeError && /call stack/.test(error.message))) throw error;
      throw new RangeError("a value is nested too deeply to compare; flatten it in a wrapper function");
    }
  }

  #text(value) {
    if (typeof value === "number") return this.#number(value);
    if (typeof value === "string" || typeof value === "boolean" || value === null) return stringify(value);
    if (value === undefined) return '["undefined",""]';
    if (typeof value === "bigint") {
      const hex = `["int","${value < 0 ? "-" : ""}0x${(value < 0 ? -value : value).toString(16)}"]`;
      return object("BigInt", Number.isSafeInteger(Number(value)) ? `${value}` : hex);
    }
    if (typeof value === "symbol") return object(this.#local("Symbol"), stringify(value.description ?? ""));
    if (typeof value === "function") return object(this.#local("Function"), stringify(`${value.name}`));
    if (this.#seen.has(value)) {
      if (!this.#numbered) throw CYCLE;
      return `["cycle",${this.#seen.get(value)}]`;
    }
    this.#seen.set(value, this.#seen.size);
    const text = this.#object(this.settled.get(value) ?? value);
    if (!this.#numbered) this.#seen.delete(value);
    return text;
  }

  #number(value) {
    if (Object.is(value, -0) && !this.floats) return object("number", "-0.0");
    if (value === Infinity || value === -Infinity) return value > 0 ? "1e999" : "-1e999";
    return this.floats && Number.isInteger(value) && Math.abs(value) < 1e21 ? `${value}.0` : `${value}`;
  }

  #local(what) {
    if (this.input) throw new TypeError(`an input cannot hold a ${what}; build such arguments in a wrapper function`);
    return what;
  }

  #runs(what) {
    this.lazy = true;
    return this.#local(what);
  }

  #all(items) {
    const texts = [];
    for (const item of items) texts.push(this.#text(item));
    return texts;
  }

  #object(value) {
    if (types.isProxy(value)) {
      return object(this.#runs("Proxy"), this.#text(Array.isArray(value) ? [...value] : { ...value }));
    }
    const prototype = getPrototypeOf(value);
    if (prototype === Object.prototype) return this.#dict(value);
    if (prototype === null) return object("NullPrototype", this.#dict(value));
    if (prototype === Raised.prototype) return `["raised",${stringify(value.error?.constructor?.name ?? "nothing")}]`;
    if (prototype === Settled.prototype) {
      const items = this.#all(value.items);
      return object(value.kind, value.kind === "Promise" ? items[0] : list(items, "iterator"));
    }
    if (isLazy(value)) {
      this.pending.add(value);
      return stringify(this.#runs("promise or an iterator"));
    }
    const kind = getOwnPropertyDescriptor(prototype, "constructor")?.value;
    const name = `${kind?.name ?? "Object"}`;
    const [content, names = Reflect.ownKeys(value)] = this.#content(value) ?? [""];
    const builtIn = kind === globalThis[name];
    if (content && builtIn && !names.length) return name === "Array" ? content : object(name, content);
    if (!content && !name.startsWith("Weak") && /^function \w+\(\) \{ \[native code/.test(sourceOf(kind))) {
      throw new TypeError(`a ${name} cannot be compared; return plain data from a wrapper function`);
    }
    if (kind && !builtIn) this.classes.add(kind);
    const fields = this.#fields(value, names, (key, text) => `${key}:${text}`);
    if (content) fields.unshift(`"":${content}`);
    if (!kind) fields.push(`"[${this.#local("prototype of its own")}]":${this.#text(prototype)}`);
    // With a leading underscore, a private field that only the candidate has is its own business.
    for (const [key, item] of builtIn ? [] : privateFields(value, kind)) {
      this.#local(`${name}, which has #private fields`);
      fields.push(`${stringify(`_${key}`)}:${this.#text(item)}`);
    }
    return object(name, `["fields",{${fields.join()}}]`);
  }

  /** What a built-in type holds out of sight, and, unless they are all its keys, the names of its other fields. */
  #content(value) {
    if (Array.isArray(value)) return this.#array(value);
    if (types.isMap(value)) return [list(Array.from(Map.prototype.entries.call(value), this.#pair, this), "dict")];
    if (types.isSet(value)) return [list(this.#all(Set.prototype.values.call(value)))];
    if (types.isDate(value)) return [this.readable ? stringify(new Date(value)) : `${+new Date(value)}`];
    if (types.isRegExp(value)) return [stringify(`${value}`), keys(value)];
    if (types.isUint8Array(value)) return [bytes(value), []];
    if (types.isTypedArray(value)) return [list(this.#all(value)), []];
    if (types.isDataView(value)) return [bytes(value.buffer, value.byteOffset, value.byteLength)];
    if (types.isAnyArrayBuffer(value)) return [bytes(value)];
    if (types.isNativeError(value)) return [stringify(`${value.message}`), keys(value)];
    if (types.isBoxedPrimitive(value)) return [this.#text(value.valueOf()), []];
    if (value instanceof URL || value instanceof URLSearchParams) return [stringify(`${value}`), []];
  }

  #pair(entry) {
    return `[${this.#all(entry).join()}]`;
  }

  #array(array) {
    const texts = [];
    let filled = 0;
    for (let at = 0; at < array.length; at++) {
      const there = hasOwn(array, at);
      filled += there;
      texts.push(there ? this.#field(array, at) : '["empty",""]');
    }
    return [list(texts), values(array).length === filled ? [] : keys(array).slice(filled)];
  }

  #dict(value) {
    return list(
      this.#fields(value, Reflect.ownKeys(value), (key, text) => `[${key},${text}]`),
      "dict",
    );
  }

  /** A symbol, or a key that is not enumerable, is written in brackets. */
  #fields(value, names, write) {
    const allShown = names.length === keys(value).length && names.every((name) => typeof name === "string");
    const isShown = (name) => allShown || (typeof name === "string" && isEnumerable.call(value, name));
    if (!this.input) names.sort(allShown ? undefined : (left, right) => (String(left) < String(right) ? -1 : 1));
    return names.map((name) => {
      if (!isShown(name)) this.#local("symbol or a hidden key");
      return write(stringify(isShown(name) ? name : `[${String(name)}]`), this.#field(value, name));
    });
  }

  #field(owner, name) {
    const text = this.#text(owner[name]);
    return getterOf.call(owner, name) ? object(this.#runs("getter"), text) : text;
  }
}
