// What a result's public methods return, as in methods.py. An instance with #private fields cannot be copied, so each
// new result gets one call, after it has been described.

import { createHash } from "node:crypto";
import { Script } from "node:vm";
import { FaceReducer, classOf, isInstance, readOne } from "./faces.mjs";
import { settings } from "./loading.mjs";
import { Reducer, members } from "./values.mjs";

const MOST_CALLS = 60; // of each method
const LIMIT = 100; // milliseconds for one; a method that needs more is not called again
const stoppable = new Script("autoImproveCall()");
const calls = new Map();

/** In the plain form, for the result or the first item of an array, if it is among the `fresh` objects. */
export function methodResults(result, fresh, number) {
  const value = Array.isArray(result) ? result[0] : result;
  const name = isInstance(value) && [...fresh].includes(value) && chosen(value, number);
  const method = name && value[name];
  if (!method || calls.get(method) >= MOST_CALLS) return '["brief",{}]';
  calls.set(method, (calls.get(method) ?? 0) + 1);
  globalThis.autoImproveCall = () => {
    const returned = readOne((owner) => owner[name](), value);
    const text = () => new FaceReducer(new Reducer(settings)).plain(returned);
    return `["brief",${members([[`${value.constructor.name}.${name}()`, text]])}]`;
  };
  try {
    return stoppable.runInThisContext({ timeout: LIMIT });
  } catch {
    calls.set(method, MOST_CALLS); // it is slow, or what it returns cannot be compared
    return '["brief",{}]';
  }
}

/** By a hash, so that the two sides mostly agree even if one has more methods. */
function chosen(value, number) {
  const { methods, source } = classOf(value);
  const isPlain = (method) => method?.length === 0 && method.constructor === Function;
  const rank = (name) => createHash("sha256").update(`${number} ${name}`).digest().readUInt32LE();
  const names = /\.[#_]/.test(source) ? methods.filter((name) => isPlain(value[name])) : [];
  return names.sort((left, right) => rank(left) - rank(right))[0];
}
