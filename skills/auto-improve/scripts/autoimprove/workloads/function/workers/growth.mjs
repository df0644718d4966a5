// Orders for the checks on growth: time single calls, and weigh what calls leave behind.

import { getHeapSpaceStatistics, getHeapStatistics } from "node:v8";
import { readCalls } from "./rebuilding.mjs";
import { Raised, isLazy, settle } from "./values.mjs";

const now = () => Number(process.hrtime.bigint()) / 1e9;

/** By the wall clock, since Node's CPU clock is too coarse for one call. */
export async function time_each(caller, { file }) {
  const calls = [];
  for (const input of await readCalls(file)) {
    const features = input.map(feature);
    const began = now();
    let raised = false;
    try {
      const result = caller.call(...input);
      if (isLazy(result)) raised = (await settle(result)).items?.at(-1) instanceof Raised;
    } catch {
      raised = true;
    }
    calls.push({ seconds: now() - began, raised, features });
  }
  return { calls };
}

function feature(value) {
  if (Number.isFinite(value)) return ["number", value];
  if (typeof value === "string" && /^[a-z_]\w{0,14}$/i.test(value)) return ["option", JSON.stringify(value)];
  const length = value?.length ?? value?.size;
  if (Number.isInteger(length)) return ["length", length];
  return Object(value) === value ? ["length", Object.keys(value).length] : ["option", String(value)];
}

/** Buffers lie outside the heap. Compiled code is left out: it grows as the function warms up. */
export async function weigh(caller) {
  caller.gc();
  caller.gc(); // the first only starts to free buffers
  const spaces = getHeapSpaceStatistics().filter((space) => !space.space_name.startsWith("code"));
  return { bytes: spaces.reduce((sum, space) => sum + space.space_used_size, getHeapStatistics().external_memory) };
}
