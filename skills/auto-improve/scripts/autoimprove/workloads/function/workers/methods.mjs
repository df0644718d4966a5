// What a result's public methods return, as in methods.py. An instance with #private fields cannot be copied, so each
// new result gets one call, after it has been described.

import { createHash } from "node:crypto";
import { Script } from "node:vm";
import { FaceReducer, classOf, isInstance, readOne } from "./faces.mjs";
import { settings } from "./loading.mjs";
import { Reducer, members } from "./values.mjs";

const LIMIT = 500; // milliseconds for all the calls of one method
const LEAST_COST = 10; // that a call counts for, so that there are not many
const stoppable = new Script("autoImproveCall()");
const spent = new Map();

/** In the plain form, for the result or the first item of an array, if it is among the `fresh` objects. */
export function methodResults(result, fresh, number) {
  const value = Array.isArray(result) ? result[0] : result;
  const name = isInstance(value) && [...fresh].includes(value) && chosen(value, number);
  const method = name && value[name];
  if (!method || spent.get(method) >= LIMIT) return '["brief",{}]';
  globalThis.autoImproveCall = () => {
    const returned = readOne((owner) => owner[name](), value);
    const text = () => new FaceReducer(new Reducer(settings)).plain(returned);
    return `["brief",${members([[`${value.constructor.name}.${name}()`, text]])}]`;
  };
  const began = performance.now();
  try {
    return stoppable.runInThisContext({ timeout: LIMIT });
  } catch {
    return '["brief",{}]'; // it is slow, or what it returns cannot be compared
  } finally {
    spent.set(method, (spent.get(method) ?? 0) + Math.max(LEAST_COST, performance.now() - began));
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
