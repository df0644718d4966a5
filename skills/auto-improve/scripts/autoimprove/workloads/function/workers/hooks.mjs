// Module hooks: keep imports inside the private copy, and find and load TypeScript as its own tools would.
// Before Node 22.15 the hooks for `import` run on a thread of their own, with another instance of this file.

import { createHash } from "node:crypto";
import { existsSync, readFileSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

export const TYPESCRIPT = /\.([cm]?ts|tsx)$/;
const ENDINGS = ["", ".ts", ".tsx", ".js", ".json", "/index.ts", "/index.tsx", "/index.js"];
const WORKERS = fileURLToPath(new URL(".", import.meta.url));
const configs = new Map();

export const settings = {};
export const initialize = (given) => void Object.assign(settings, given);

const isFile = (file) => existsSync(file) && statSync(file).isFile();
export const isOwn = (file) => file.startsWith(`${settings.copy}/`) && !file.includes("/node_modules/");

/** A workspace package is a link in node_modules, and it leads to the user's tree. */
export function inCopy(file) {
  if (file.startsWith(WORKERS)) return file; // the skill itself may be in the user's tree
  const tree = settings.trees.find((tree) => file.startsWith(`${tree}/`));
  const copied = tree && !isOwn(file) && settings.copy + file.slice(tree.length);
  return copied && isOwn(copied) && isFile(copied) ? copied : file;
}

export function nearest(name, file) {
  const folder = path.dirname(file);
  if (folder === file || !`${folder}/`.startsWith(`${settings.copy}/`)) return undefined;
  return isFile(`${folder}/${name}`) ? `${folder}/${name}` : nearest(name, folder);
}

/** A tsconfig has comments and trailing commas, which JavaScript's own parser takes. */
export function readObject(file) {
  const text = readFileSync(file, "utf8").trim() || "{}";
  try {
    return new Function(`return (${text}\n)`)();
  } catch (error) {
    throw new Error(`${file} is not JSON: ${error.message}`);
  }
}

function readConfig(file) {
  const { extends: bases = [], compilerOptions: own = {} } = readObject(file);
  const inherited = [bases].flat().map((base) => {
    for (const name of [`${base}.json`, `${base}/tsconfig.json`, base]) {
      try {
        return readConfig(inCopy(createRequire(file).resolve(name)));
      } catch (error) {
        if (!error.code) throw error;
      }
    }
  });
  const folder = path.dirname(file);
  if (own.baseUrl) own.baseUrl = path.resolve(folder, own.baseUrl);
  return Object.assign({}, ...inherited, own, own.paths && { pathsBase: folder });
}

function compilerOptions(file) {
  const config = nearest("tsconfig.json", file);
  if (!configs.has(config)) configs.set(config, config ? readConfig(config) : {});
  return configs.get(config);
}

/** The project's file that a specifier means, if any. TypeScript's `./a.js` is a.ts, never an old a.js beside it. */
export function locate(specifier, parent) {
  if (!isOwn(parent)) return undefined;
  let places = [path.resolve(path.dirname(parent), specifier)];
  if (!/^\.\.?(\/|$)/.test(specifier)) {
    const { paths = {}, baseUrl, pathsBase } = compilerOptions(parent);
    const aliased = Object.entries(paths).flatMap(([pattern, targets]) => {
      const [head, tail] = pattern.split("*");
      const fits = tail === undefined ? specifier === head : specifier.startsWith(head) && specifier.endsWith(tail);
      const middle = specifier.slice(head.length, specifier.length - (tail ?? "").length);
      return fits ? targets.map((target) => target.split("*").join(middle)) : [];
    });
    places = [...aliased, ...(baseUrl ? [specifier] : [])].map((name) => path.resolve(baseUrl ?? pathsBase, name));
  }
  const spellings = (place) => {
    const typed = place.replace(/\.([cm]?)js$/, ".$1ts");
    const endings = ENDINGS.map((ending) => place + ending);
    return TYPESCRIPT.test(parent) ? [typed, ...endings] : [place, `${place}.js`, typed, ...endings];
  };
  return places.flatMap(spellings).find(isFile);
}

/** One translation to do. Where it is kept depends on all that goes into it, so it is never stale. */
export function job(file, format) {
  const source = readFileSync(file, "utf8").replace(/^\uFEFF/, "");
  const { paths, baseUrl, pathsBase, ...options } = compilerOptions(file);
  const key = JSON.stringify([source, path.extname(file), format, options, process.version]);
  return { source, options, kept: `${settings.transpiled}/${createHash("sha256").update(key).digest("hex")}` };
}

/** The transpiler runs in another process, so that it leaves nothing in the memory of the one that is measured. */
export function transpiled(file, format) {
  const { kept } = job(file, format);
  if (!existsSync(kept)) {
    const script = fileURLToPath(new URL("transpile.mjs", import.meta.url));
    const { spawnSync } = createRequire(import.meta.url)("node:child_process");
    const { stderr } = spawnSync(process.execPath, ["--no-warnings", script, JSON.stringify(settings), file, format]);
    if (!existsSync(kept)) throw new Error(`${stderr}`.trim());
  }
  return readFileSync(kept, "utf8");
}

const fileOf = (url) => (url?.startsWith("file:") ? fileURLToPath(url) : "");
const isRequire = (context) => [...(context.conditions ?? [])].includes("require");

export function resolve(specifier, context, next) {
  if (isRequire(context)) return next(specifier, context);
  const found = locate(specifier, fileOf(context.parentURL));
  const redirect = (resolved) => {
    const file = fileOf(resolved.url);
    return inCopy(file) === file ? resolved : { ...resolved, url: pathToFileURL(inCopy(file)).href };
  };
  const resolved = next(found ? pathToFileURL(found).href : specifier, context);
  return resolved.then ? resolved.then(redirect) : redirect(resolved);
}

export function load(url, context, next) {
  const file = isRequire(context) ? "" : fileOf(url);
  const module = (source) => ({ format: "module", source, shortCircuit: true });
  if (TYPESCRIPT.test(file)) return module(transpiled(file, "esm"));
  if (file.endsWith(".json") && !context.importAttributes?.type) {
    return module(`export default JSON.parse(${JSON.stringify(readFileSync(file, "utf8").trim())})`);
  }
  return next(url, context);
}
