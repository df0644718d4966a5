// A stand-in for your bundler, so that nothing needs installing: it inlines every module that the entry reaches.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";

const [entry, output] = process.argv.slice(2);
const included = new Set();

function inline(file) {
  if (included.has(file)) return "";
  included.add(file);
  const imports = /^(?:import|export) .* from "(.+)";$/gm;
  return readFileSync(file, "utf8").replace(imports, (_, path) => inline(resolve(dirname(file), path)));
}

mkdirSync(dirname(output), { recursive: true });
writeFileSync(output, inline(resolve(entry)));
