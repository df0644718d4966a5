// Run V8's CPU or allocation profiler, and leave what it found in a folder for observe/call_graph.py.

import { writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { isMainThread } from "node:worker_threads";
import { ask } from "./inspecting.mjs";

const SAMPLE_MICROSECONDS = 250;
const SAMPLE_BYTES = 4096;

/** Returns the function that stops it and saves the result. */
function start({ memory, folder }) {
  ask("Profiler.enable");
  if (memory) {
    ask("Profiler.startPreciseCoverage"); // or a script that has ended is collected, and its frames lose their file
    const collectedToo = { includeObjectsCollectedByMajorGC: true, includeObjectsCollectedByMinorGC: true };
    ask("HeapProfiler.startSampling", { samplingInterval: SAMPLE_BYTES, ...collectedToo });
  } else {
    ask("Profiler.setSamplingInterval", { interval: SAMPLE_MICROSECONDS });
    ask("Profiler.start");
  }
  return () => {
    const root = memory ? ask("HeapProfiler.stopSampling").profile.head : timeTree(ask("Profiler.stop").profile);
    const stacks = [];
    for (const node of root.children) collect(node, [], stacks);
    writeFileSync(`${folder}/${process.pid}.out`, JSON.stringify({ stacks }));
  };
}

/** In the form of an allocation profile, with seconds for sizes. */
function timeTree({ nodes, samples, timeDeltas }) {
  const byId = new Map(nodes.map((node) => [node.id, Object.assign(node, { selfSize: 0 })]));
  samples.forEach((id, at) => (byId.get(id).selfSize += Math.max(0, timeDeltas[at + 1] ?? 0) / 1e6));
  for (const node of nodes) node.children = (node.children ?? []).map((id) => byId.get(id));
  return nodes[0];
}

function collect({ callFrame: { url, lineNumber, functionName }, selfSize, children }, above, stacks) {
  const file = url.startsWith("file:") ? fileURLToPath(url) : url;
  const stack = [...above, [file, lineNumber + 1, functionName || "<anonymous>"]];
  if (selfSize) stacks.push([selfSize, stack]);
  for (const child of children) collect(child, stack, stacks);
}

/** Profile whole calls of the slices from `first` on, until `seconds` are up. */
export async function calls(caller, order) {
  const stop = start(order);
  const until = Date.now() + 1000 * order.seconds;
  for (let index = order.first; index < caller.slices.length; index++) {
    await caller.run({ index });
    if (Date.now() > until) break;
  }
  stop();
}

if (process.env.AUTO_IMPROVE_OBSERVE && isMainThread) {
  process.on("exit", start(JSON.parse(process.env.AUTO_IMPROVE_OBSERVE)));
}
