// What calls do besides returning: what they print and warn, and the exported state that they change.

import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { ownModules } from "./loading.mjs";
import { Reducer } from "./values.mjs";

const STREAMS = { 1: "output", 2: "standard error" };
let said;

/** Takes over the process's output for good. `console` writes to the streams, and fast loggers to their descriptors. */
export function capture() {
  if (said) return void takeSaid();
  said = {};
  const add = (part, data) => (said[part] = (said[part] ?? "") + Buffer.from(data).toString());
  for (const stream of [process.stdout, process.stderr]) {
    stream.write = (data, ...rest) => {
      add(STREAMS[stream.fd], data);
      if (typeof rest.at(-1) === "function") process.nextTick(rest.at(-1));
      return true;
    };
  }
  const { writeSync } = fs;
  fs.writeSync = (fd, data, ...rest) => {
    if (!STREAMS[fd]) return writeSync(fd, data, ...rest);
    add(STREAMS[fd], data);
    return Buffer.byteLength(data);
  };
  syncBuiltinESMExports();
  process.emitWarning = (warning) => add("warnings", `${warning}\n`);
}

/** Since the last time. */
export function takeSaid() {
  const taken = said;
  said = {};
  return taken;
}

class StateReducer extends Reducer {
  state(value, fields) {
    return super.state(value, fields.filter(([name]) => !name.startsWith("_")));
  }
}

/** Gives a function that lists the public data that the project's modules export, static fields included. */
export async function watchExports() {
  const modules = await ownModules();
  const data = (prefix, owner, depth) =>
    Object.keys(owner).flatMap((name) => {
      if (name.startsWith("_")) return [];
      if (typeof owner[name] !== "function") return [[`${prefix}${name}`, owner[name]]];
      return depth ? data(`${prefix}${name}.`, owner[name], depth - 1) : [];
    });
  return () => new Map(modules.flatMap(([file, exports]) => data(`${file}:`, exports, 1)));
}

/** The plain form of each, less those that cannot be compared. */
export function stateTexts(variables, settings) {
  const texts = new Map();
  for (const [name, value] of variables) {
    try {
      texts.set(name, Object.assign(new StateReducer(settings), { readable: true }).plain(value));
    } catch {
      // such as a socket, whose state is out of sight
    }
  }
  return texts;
}
