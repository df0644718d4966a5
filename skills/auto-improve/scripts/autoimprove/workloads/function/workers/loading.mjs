// Import the user's code from the private copy, and say where it failed.

import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import Module from "node:module";
import path from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { inspect } from "node:util";
import * as hooks from "./hooks.mjs";
import { loadedScripts } from "./inspecting.mjs";

export const { settings } = hooks;
const require = Module.createRequire(import.meta.url);
const opened = new Map();
let hooked = false;

export function prepare(given) {
  const real = (folder) => realpathSync(folder);
  hooks.initialize({ ...given, copy: real(given.copy), trees: given.trees.map(real) });
  settings.targets = given.targets.map((file) => settings.copy + file.slice(given.trees[0].length));
  const resolve = Module._resolveFilename;
  Module._resolveFilename = function (specifier, parent, ...rest) {
    const found = Module.isBuiltin(specifier) ? specifier : hooks.locate(specifier, parent?.filename ?? "");
    return hooks.inCopy(resolve.call(this, found ?? specifier, parent, ...rest));
  };
  for (const ending of [".ts", ".cts", ".mts", ".tsx"]) {
    const compile = (module, file) => module._compile(hooks.transpiled(file, "cjs"), file, "commonjs");
    Object.defineProperty(require.extensions, ending, { value: compile, enumerable: false });
  }
}

/** TypeScript in a package that is not `"type": "module"` is written for `require`, `__dirname` and the like. */
function isCommonJs(file) {
  if (!/\.tsx?$/.test(file)) return /\.c[jt]s$/.test(file);
  const manifest = hooks.nearest("package.json", file);
  const needsModule = /\bimport\.meta\b|^(\S.*= )?await /m.test(readFileSync(file, "utf8"));
  return !!manifest && hooks.readObject(manifest).type !== "module" && !needsModule;
}

/** Whether Node can import this and all that it imports unaided. It saves starting a thread for the hooks. */
function isPlain(file, seen) {
  if (seen.has(file)) return true;
  if (!/\.[cm]?js$/.test(file) || !statSync(file, { throwIfNoEntry: false })?.isFile()) return false;
  seen.add(file);
  const source = readFileSync(file, "utf8");
  const names = Array.from(source.matchAll(/\b(?:from|import)\s*["']([^"'\n]+)/g), ([, name]) => name);
  const isPlainImport = (name) => name[0] === "." && isPlain(path.resolve(path.dirname(file), name), seen);
  return !/\bimport\s*\(/.test(source) && names.every((name) => Module.isBuiltin(name) || isPlainImport(name));
}

async function open(file) {
  if (isCommonJs(file)) return { default: require(file) };
  if (!hooked && (Module.registerHooks || !isPlain(file, new Set()))) {
    if (Module.registerHooks) Module.registerHooks({ resolve: hooks.resolve, load: hooks.load });
    else Module.register("./hooks.mjs", import.meta.url, { data: settings });
    hooked = true;
  }
  return import(pathToFileURL(file)).catch(placeSyntaxError);
}

/** Node says where an ES module's syntax is wrong only when it prints the error itself. */
function placeSyntaxError(error) {
  const suspects = error instanceof SyntaxError ? settings.targets.filter((file) => /\.m?js$/.test(file)) : [];
  for (const file of suspects) {
    const { stderr, status } = require("node:child_process").spawnSync(process.execPath, ["--check", file]);
    if (status) error.stack = `${stderr}`.split(/\n +at /)[0];
  }
  throw error;
}

/** What a module exports by name. For CommonJS, `default` is all of `module.exports`. */
export async function exportsOf(file) {
  const module = await open(file);
  const whole = Object(module.default) === module.default ? module.default : {};
  const named = typeof whole === "function" && whole.name ? { [whole.name]: whole } : {};
  return { ...named, ...whole, ...module, ...(whole.__esModule && whole) };
}

/** FILE:NAME, and a way to call it with its owner as `this`. */
export async function find(reference) {
  const cut = reference.lastIndexOf(":");
  const [file, name] = [reference.slice(0, cut), reference.slice(cut + 1)];
  if (!opened.has(file)) opened.set(file, await exportsOf(realpathSync(file)));
  const exports = opened.get(file);
  let [owner, found] = [undefined, exports];
  for (const part of name.split(".")) [owner, found] = [found, found?.[part]];
  if (typeof found !== "function") {
    throw new TypeError(`${file} exports no function \`${name}\`; it exports: ${Object.keys(exports).join(", ")}`);
  }
  if (owner === exports) owner = exports.default?.[name] === found ? exports.default : undefined;
  // A method is called on its first argument, as in Python.
  if (name.includes(".prototype.")) return { found, call: (self, ...rest) => found.apply(self, rest) };
  return { found, call: found.bind(owner) };
}

const loadedFiles = () => loadedScripts().map((url) => (url.startsWith("file:") ? fileURLToPath(url) : url));

/** The live exports of each of the project's modules that has been loaded, by its path. */
export async function ownModules() {
  const modules = [];
  for (const file of new Set(loadedFiles().filter(hooks.isOwn).filter(existsSync))) {
    const exports = require.cache[file]?.exports ?? (await import(pathToFileURL(file)).catch(() => ({})));
    modules.push([path.relative(settings.copy, file), Object(exports)]);
  }
  return modules;
}

/** Each class that a loaded module exports, with a FILE:NAME for it. The project's own come last. */
export async function exportedClasses() {
  const scripts = loadedFiles();
  const packages = scripts.filter((file) => file.includes("/node_modules/"));
  const classes = new Map();
  for (const file of new Set([...packages, ...scripts.filter(hooks.isOwn)].filter(existsSync))) {
    for (const [name, kind] of Object.entries(await exportsOf(file).catch(() => ({})))) {
      const reference = `${hooks.isOwn(file) ? path.relative(".", file) : file}:${name}`;
      if (typeof kind === "function" && kind.prototype) classes.set(kind, reference);
    }
  }
  return classes;
}

/** The error and its innermost frames, less this folder's and Node's own, with TypeScript's line numbers. */
export function trace(error) {
  if (typeof error?.stack !== "string") return `it threw ${inspect(error).slice(0, 300)}`;
  const text = error.stack.replace(/file:\/\/\S+?(?=:\d+|\s|$)/g, (url) => fileURLToPath(url));
  const ours = path.dirname(fileURLToPath(import.meta.url));
  const [message, ...frames] = text.split(/\n(?= +at )/);
  const theirs = frames.filter((frame) => !frame.includes(ours) && !/[( ]node:/.test(frame));
  const lines = [message.slice(0, 1000), ...theirs.slice(0, 3).map(originalPlace)];
  return lines.join("\n").replaceAll(`${settings.copy}/`, "");
}

const purposes = new Map(); // by the innermost frame, since reading a source map is slow

/** Whether the project's own code made this error, and not the engine or a library. */
export function onPurpose(error) {
  if (typeof error?.stack !== "string") return true; // only a `throw` can throw what is not an error
  const [, frame = ""] = error.stack.split(/\n +at /, 2);
  if (!purposes.has(frame)) purposes.set(frame, makesError(frame));
  const makes = purposes.get(frame);
  return makes === "own class" ? error.constructor !== globalThis[error.constructor?.name] : makes;
}

/** A stack begins where its error was made. In the project, only a class of its own needs no `Error` there. */
function makesError(frame) {
  const named = frame.replace(/file:\/\/\S+?(?=:\d+)/, (url) => fileURLToPath(url));
  const [, file, line, column] = /(\/.+):(\d+):(\d+)\)?$/.exec(originalPlace(named)) ?? [];
  if (!file || !hooks.isOwn(file) || !existsSync(file)) return false;
  const code = readFileSync(file, "utf8").split("\n")[line - 1]?.slice(column - 1) ?? "";
  return /^(throw\s+)?(new\s+)?[\w$.]*Error\b/.test(code) || "own class";
}

function originalPlace(frame) {
  return frame.replace(/(\/.+\.(?:[cm]?ts|tsx)):(\d+):(\d+)/, (place, file, line, column) => {
    const map = existsSync(file) && `${hooks.job(file, require.cache[file] ? "cjs" : "esm").kept}.map`;
    if (!map || !existsSync(map)) return place;
    const entry = new Module.SourceMap(JSON.parse(readFileSync(map, "utf8"))).findEntry(line - 1, column - 1);
    return `${file}:${entry.originalLine + 1}:${entry.originalColumn + 1}`;
  });
}
