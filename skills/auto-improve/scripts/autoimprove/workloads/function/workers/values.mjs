// Reduce any value to the text of its plain form (see workloads/compare), without trusting what it says of itself.

import { types } from "node:util";
import { privateFields, sourceOf } from "./inspecting.mjs";
import { onPurpose } from "./loading.mjs";
import { Raised, Settled, isLazy, settle } from "./outcomes.mjs";

export * from "./outcomes.mjs";

const { stringify } = JSON;
const { getOwnPropertyDescriptor, getPrototypeOf, hasOwn, keys, values } = Object;
const { __lookupGetter__: getterOf, propertyIsEnumerable: isEnumerable } = Object.prototype;
const CYCLE = Symbol();

export const list = (texts, tag = "list") => `["${tag}",[${texts.join()}]]`;
export const object = (name, state) => `["object",${stringify(name)},${state}]`;
export const members = (fields) => `{${fields.map(([name, text]) => `${stringify(name)}:${text()}`).join()}}`;
const isDetail = ([name, item]) => !/^(_|message$|stack$)/.test(name) && Object(item) !== item;
const bytes = (...view) => `["bytes","${Buffer.from(...view).toString("hex")}"]`;

export class Reducer {
  pending = new Set(); // promises and iterators found inside a value
  settled = new Map();
  lazy = false; // whether reading a value ran code of its own
  readable = false; // dates as text, which is slow, and the messages of all errors
  classes = new Set();
  #seen;
  #numbered;

  /** `floats` suits a tolerance. `input` keeps shared objects, and refuses what cannot be rebuilt. */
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
      return this.text(value);
    } catch (error) {
      if (error === CYCLE) return this.plain(value, true);
      if (!(error instanceof RangeError && /call stack/.test(error.message))) throw error;
      throw new RangeError("a value is nested too deeply to compare; flatten it in a wrapper function");
    }
  }

  text(value) {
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
    for (const item of items) texts.push(this.text(item));
    return texts;
  }

  #object(value) {
    if (types.isProxy(value)) {
      return object(this.#runs("Proxy"), this.text(Array.isArray(value) ? [...value] : { ...value }));
    }
    const prototype = getPrototypeOf(value);
    if (prototype === Object.prototype) return this.#dict(value);
    if (prototype === null) return object("NullPrototype", this.#dict(value));
    if (prototype === Raised.prototype) return this.#raised(value.error);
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
    if (!this.input) names.sort((left, right) => (String(left) < String(right) ? -1 : 1));
    const fields = this.#fields(value, names);
    if (content) fields.unshift(["", () => content]);
    if (!kind) fields.push([`[${this.#local("prototype of its own")}]`, () => this.text(prototype)]);
    for (const [key, item] of builtIn ? [] : privateFields(value, kind)) {
      this.#local(`${name}, which has #private fields`);
      fields.push([`_${key}`, () => this.text(item)]); // the harness knows a private field by its underscore
    }
    return object(name, this.state(value, fields));
  }

  /** `fields` pairs each name with a function that gives its text. */
  state(value, fields) {
    return `["fields",${members(fields)}]`;
  }

  /** Its message, and simple attributes such as a position or a code. */
  #raised(error) {
    const own = onPurpose(error);
    const details = [["message", types.isNativeError(error) ? `${error.message}` : error]];
    if (types.isNativeError(error)) details.push(...Object.entries(error).filter(isDetail));
    const shown = own || this.readable ? details.map(([name, item]) => [name, () => this.text(item)]) : [];
    return `["raised",${stringify(error?.constructor?.name ?? "nothing")},${own},["fields",${members(shown)}]]`;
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
    if (types.isBoxedPrimitive(value)) return [this.text(value.valueOf()), []];
    if (value instanceof WeakRef) return [this.text(value.deref())];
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
    const pairs = this.#fields(value, Reflect.ownKeys(value)).map(([name, text]) => `[${stringify(name)},${text()}]`);
    return list(pairs, "dict");
  }

  /** A symbol, or a key that is not enumerable, is written in brackets. */
  #fields(value, names) {
    return names.map((name) => {
      const isShown = typeof name === "string" && isEnumerable.call(value, name);
      if (!isShown) this.#local("symbol or a hidden key");
      return [isShown ? name : `[${String(name)}]`, () => this.#field(value, name)];
    });
  }

  #field(owner, name) {
    const text = this.text(owner[name]);
    return getterOf.call(owner, name) ? object(this.#runs("getter"), text) : text;
  }
}
