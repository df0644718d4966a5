// The public face of an instance: its public fields and getters, and what iteration, toString and toJSON show.

import { types } from "node:util";
import { privateFields, sourceOf } from "./inspecting.mjs";
import { Raised, Reducer, Settled, isLazy, members, object } from "./values.mjs";

const { stringify } = JSON;
const MOST_ITEMS = 10_000; // an iterable may be endless
const MOST_DERIVED = 30; // faces of objects that a getter made, since each may make another, as an `inverse` does
const SPECIAL = ["toString", "toJSON", "valueOf"];
const classes = new Map();
let pending = [];

const isPrivate = (name) => name.startsWith("_");
const isObject = (value) => typeof value === "object" && value !== null;

function take(iterable) {
  const items = [];
  for (const item of iterable) if (items.push(item) >= MOST_ITEMS) break;
  return items;
}

/** The readers and the public methods of a class. Undefined for a built-in one. */
export function classOf(value) {
  const first = Object.getPrototypeOf(value);
  if (!classes.has(first)) classes.set(first, describeClass(first));
  return classes.get(first);
}

function describeClass(first) {
  const chain = [];
  const isOwn = (base) => base && Object.hasOwn(base, "constructor") && base.constructor !== globalThis[base.constructor.name];
  for (let base = first; isOwn(base); base = Object.getPrototypeOf(base)) chain.unshift(base);
  if (!chain.length || [Raised.prototype, Settled.prototype].includes(first)) return undefined;
  const defined = Object.assign({}, ...chain.map(Object.getOwnPropertyDescriptors));
  const [readers, methods] = [[], []];
  for (const [name, { get, value }] of Object.entries(defined)) {
    if (isPrivate(name) || name === "constructor") continue;
    if (get) readers.push([`get ${name}`, (owner) => owner[name]]);
    else if (SPECIAL.includes(name)) readers.push([`${name}()`, (owner) => owner[name]()]);
    else if (typeof value === "function") methods.push(name);
  }
  if (defined[Symbol.iterator]) readers.push(["iterator()", take]);
  return { readers, methods, source: methods.map((name) => sourceOf(defined[name].value)).join("\n") };
}

export function readOne(reader, owner) {
  try {
    const value = reader(owner);
    if (!isLazy(value)) return value;
    if (Symbol.iterator in value) return take(value);
    value.then?.(undefined, () => {}); // it may never settle, so it is not awaited
    return "(asynchronous)";
  } catch (error) {
    return new Raised(error);
  }
}

/** The objects that a value holds, each with the step that leads to it. No getter runs. */
export function parts(value, privateToo = false) {
  if (!isObject(value) || types.isProxy(value) || ArrayBuffer.isView(value) || value instanceof Raised) return [];
  const items = (all) => all.filter(isObject).map((item) => ["[]", item]);
  if (value instanceof Settled) return items(value.items);
  if (Array.isArray(value)) return items(Object.values(value));
  if (types.isMap(value)) return items([...Map.prototype.values.call(value)]);
  if (types.isSet(value)) return items([...Set.prototype.values.call(value)]);
  const stored = Object.keys(value).map((name) => [name, Object.getOwnPropertyDescriptor(value, name).value]);
  const hidden = privateToo && classOf(value) ? privateFields(value, value.constructor) : [];
  const isShown = (name) => privateToo || !isPrivate(name) || !classOf(value);
  const fields = [...stored, ...hidden].filter(([name, item]) => isObject(item) && isShown(name));
  // Only a key that reads as a name is shown, since another may be an id that differs between runs.
  return fields.map(([name, item]) => [/^[a-z_]+$/i.test(name) ? `.${name}` : "[]", item]);
}

/** The root and all its parts. */
export function reachable(root, privateToo = false, most = Infinity) {
  const found = new Set([root]);
  for (const value of found) if (found.size < most) for (const [, part] of parts(value, privateToo)) found.add(part);
  return found;
}

export const isInstance = (value) => isObject(value) && !types.isProxy(value) && !isLazy(value) && classOf(value);

/** Writes instances as `face`. Each is written in full once, and after that in brief. */
export class FaceReducer extends Reducer {
  #read = new Map(); // so that a getter runs once, however often a value is written
  #met;
  #stored;
  #public;
  #derived;
  #inGetter;

  constructor(reducer) {
    super(reducer);
    this.readable = true;
    this.settled = reducer.settled;
  }

  plain(root, numbered) {
    this.#met = new Set();
    this.#stored = this.#public = undefined;
    this.#derived = this.#inGetter = 0;
    this.root = root;
    return super.plain(root, numbered);
  }

  text(value) {
    if (!isInstance(value)) return super.text(value);
    this.#stored ??= reachable(this.root, true);
    this.#public ??= reachable(this.root);
    const elsewhere = this.#met.has(value) || (this.#inGetter && this.#public.has(value));
    if (elsewhere || (this.#inGetter && !this.#stored.has(value) && ++this.#derived > MOST_DERIVED)) {
      const simple = Object.entries(value).filter(([name, item]) => !isPrivate(name) && !isObject(item));
      const fields = members(simple.map(([name, item]) => [name, () => super.text(item)]));
      return object(`${value.constructor.name}`, `["brief",${fields}]`);
    }
    this.#met.add(value);
    return super.text(value);
  }

  state(value, fields) {
    if (!isInstance(value)) return super.state(value, fields);
    const { readers, methods } = classOf(value);
    const shown = fields.filter(([name]) => !isPrivate(name));
    const behind = this.#behindMethods(value, shown.length + readers.length > 0); // before a getter can fill a cache
    if (!this.#read.has(value)) this.#read.set(value, readers.map(([, reader]) => readOne(reader, value)));
    readers.forEach(([name], at) => shown.push([name, () => this.#derivedText(this.#read.get(value)[at])]));
    return `["face",${stringify(methods)},${behind},${members(shown)}]`;
  }

  #derivedText(value) {
    this.#inGetter++;
    const text = this.text(value);
    this.#inGetter--;
    return text;
  }

  /** The private fields that a public method names. A private helper may read any, and so may other code if there is no face. */
  #behindMethods(value, hasFace) {
    const { source } = classOf(value);
    const named = new Set(source.match(/[#_][\w$]+/g));
    const all = !hasFace || /\.[#_][\w$]+\(/.test(source);
    const hidden = [...Object.entries(value).filter(([name]) => isPrivate(name)), ...privateFields(value, value.constructor)];
    const read = hidden.filter(([name]) => all || named.has(name));
    const text = (item) => new Reducer(this).plain(item);
    return `["fields",${members(read.map(([name, item]) => [isPrivate(name) ? name : `_${name}`, () => text(item)]))}]`;
  }
}

/** List the reads, so that `read`, which is timed, does nothing else. */
export async function prepare({ results, slices }) {
  const instances = [...reachable([results, slices], true)].filter(isInstance);
  pending = instances.flatMap((value) => classOf(value).readers.map(([, reader]) => [reader, value]));
}

export async function read() {
  for (const [reader, value] of pending.splice(0)) readOne(reader, value);
}
