// Which changeable parts of a result are not new, and how a caller might change a result or an argument.

import { types } from "node:util";
import { parts, reachable } from "./faces.mjs";
import { Raised, Settled } from "./values.mjs";

const MOST_PARTS = 20_000; // of one value, which may be a huge table
const MARK = "added by the caller";

const isPlain = (value) => Object.getPrototypeOf(value) === Object.prototype;
const isCollection = (value) => types.isMap(value) || types.isSet(value);
const isEmpty = (value) => ((Array.isArray(value) || isPlain(value)) && !Object.keys(value).length) || value.size === 0;

function isMutable(value) {
  if (typeof value !== "object" || value === null || value instanceof Raised || value instanceof Settled) return false;
  return !types.isRegExp(value) && !types.isPromise(value) && (isCollection(value) || !Object.isFrozen(value));
}

/** A view shares the memory of its buffer, except that Node cuts small Buffers out of one pool. */
const memory = (value) => (ArrayBuffer.isView(value) && !Buffer.isBuffer(value) ? value.buffer : value);

export const mutableParts = (root) => new Set([...reachable(root, false, MOST_PARTS)].filter(isMutable).map(memory));

/** Each owner has a name, whether a caller may rely on sharing with it, and its `mutableParts`. */
export function findSharing(result, owners) {
  const [shared, fresh, seen] = [new Map(), new Set(), new Set()];
  const note = (path, owner, reliedOn) => {
    const key = JSON.stringify([path, owner]);
    shared.set(key, [path, owner, reliedOn || !!shared.get(key)?.[2]]);
  };
  const waiting = [{ path: "", value: result }];
  while (waiting.length && seen.size < MOST_PARTS) {
    const place = waiting.pop();
    const { path, value } = place;
    if (isMutable(value)) {
      const owner = owners.find(([, , held]) => held.has(memory(value)));
      if (owner) {
        note(path, owner[0], owner[1] && !isEmpty(value));
        continue;
      }
      if (fresh.has(value) && !isWithin(place.parent, value)) note(path, "another part of the result", false);
      fresh.add(value);
    }
    if (seen.has(value)) continue;
    seen.add(value);
    for (const [step, part] of parts(value)) waiting.push({ path: path + step, value: part, parent: place });
  }
  return { shared: ["shared", [...shared.keys()].sort().map((key) => shared.get(key))], fresh: [...fresh] };
}

function isWithin(place, value) {
  while (place && place.value !== value) place = place.parent;
  return !!place;
}

/** Add an item to each array, plain object, Map and Set among them. Returns the way to undo that. */
export function change(values) {
  const undos = values.map((value) => {
    if (isCollection(value)) {
      types.isMap(value) ? value.set(MARK, 0) : value.add(MARK);
      return () => value.delete(MARK);
    }
    if (!Object.isExtensible(value)) return undefined;
    if (Array.isArray(value)) {
      value.push(MARK);
      return () => value.pop();
    }
    if (!isPlain(value)) return undefined;
    value[MARK] = 0;
    return () => delete value[MARK];
  });
  return () => undos.forEach((undo) => undo?.());
}

/** `old` with the content of `next`, where a caller could do that in place; else `next`. */
export function refill(old, next) {
  if (!isMutable(old) || !isMutable(next) || Object.getPrototypeOf(old) !== Object.getPrototypeOf(next)) return next;
  if (old.constructor === Map || old.constructor === Set) {
    old.clear();
    next.forEach((item, key) => (types.isMap(old) ? old.set(key, item) : old.add(item)));
  } else if (types.isTypedArray(old) && old.length === next.length) {
    old.set(next);
  } else if (old.constructor === Array || isPlain(old)) {
    for (const name of Object.keys(old)) delete old[name];
    Object.defineProperties(old, Object.getOwnPropertyDescriptors(next));
  } else {
    return next;
  }
  return old;
}
