// node transpile.mjs SETTINGS FILE esm|cjs: translate a TypeScript file, and those it seems to import, and keep them.

import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync, writeFileSync } from "node:fs";
import Module from "node:module";
import { tmpdir } from "node:os";
import path from "node:path";
import { TYPESCRIPT, initialize, job, locate, settings } from "./hooks.mjs";

const PINNED = "esbuild@0.28.2";

function installed(name, from) {
  try {
    return Module.createRequire(from)(name);
  } catch {
    return undefined;
  }
}

async function withEsbuild(esbuild, file, format, { source, options }) {
  return esbuild.transform(source, {
    format,
    loader: file.endsWith("x") ? "tsx" : "ts",
    platform: "node",
    target: `node${process.versions.node}`,
    sourcefile: file,
    sourcemap: true,
    tsconfigRaw: { compilerOptions: options },
  });
}

function withTypescript(ts, file, format, { source, options }) {
  const wanted = { target: "es2022", esModuleInterop: true, module: format === "esm" ? "esnext" : "commonjs" };
  const {
    experimentalDecorators,
    emitDecoratorMetadata,
    jsx,
    jsxFactory,
    jsxImportSource,
    target = "esnext",
  } = options;
  const { useDefineForClassFields = /^es(next|202[2-9]|20[3-9]\d)$/i.test(target) } = options;
  const kept = {
    experimentalDecorators,
    emitDecoratorMetadata,
    useDefineForClassFields,
    jsx,
    jsxFactory,
    jsxImportSource,
  };
  const { outputText, sourceMapText, diagnostics } = ts.transpileModule(source, {
    fileName: file.replace(/\.[cm]ts$/, ".ts"),
    compilerOptions: ts.convertCompilerOptionsFromJson({ ...kept, ...wanted, sourceMap: true }, ".").options,
    reportDiagnostics: true,
  });
  const [fault] = diagnostics.filter((diagnostic) => diagnostic.file);
  if (!fault) return { code: outputText, map: sourceMapText };
  const line = fault.file.getLineAndCharacterOfPosition(fault.start).line + 1;
  throw new Error(`${file}:${line}: ${ts.flattenDiagnosticMessageText(fault.messageText, "\n")}`);
}

/** Node only blanks types out. That is not enough for an enum, a decorator, or a type imported like a value. */
function withNode(file, format, { source }) {
  let code;
  try {
    code = Module.stripTypeScriptTypes(source);
  } catch (error) {
    if (error.code === "ERR_INVALID_TYPESCRIPT_SYNTAX" && !file.endsWith("x")) throw new Error(`${file}${error.stack}`);
    return undefined;
  }
  const bare = code.replace(/\/\/.*|\/\*[^]*?\*\/|"(\\.|[^"\n])*"|'(\\.|[^'\n])*'/g, "");
  const words = bare.match(/[\w$]+/g) ?? [];
  const lists = [...bare.matchAll(/^(?:import\b([^;(]*?)\bfrom|export\s*(\{[^}]*\}))/gm)].map((it) => it[1] ?? it[2]);
  const names = lists.join().match(/[\w$]+(?=\s*([,}]|$))/g) ?? [];
  const unused = names.some((name) => words.indexOf(name) === words.lastIndexOf(name));
  const beyond = /^\s*(@\w|(await )?using )/m.test(bare) || (format === "cjs" && /^(import|export)\b/m.test(bare));
  return unused || beyond ? undefined : { code };
}

function pinned() {
  const folder = path.join(settings.tools, `${PINNED}-${process.platform}-${process.arch}`);
  if (!existsSync(folder)) {
    mkdirSync(settings.tools, { recursive: true });
    const draft = mkdtempSync(`${folder}-`); // both sides may be installing at once
    const quiet = ["--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier", "--loglevel=error"];
    const places = ["--prefix", draft, "--cache", path.join(tmpdir(), "npm")]; // ~/.npm may be closed to a worker
    const { status, stderr, error } = spawnSync("npm", ["install", ...places, ...quiet, PINNED], { cwd: draft });
    try {
      if (status === 0) renameSync(draft, folder);
    } catch {
      // The other side was first.
    }
    rmSync(draft, { recursive: true, force: true });
    if (!existsSync(folder)) {
      const cause = `${error?.message ?? stderr}`.trim().slice(0, 400);
      throw new Error(`npm could not install ${PINNED}; install esbuild or typescript in the project\n${cause}`);
    }
  }
  return Module.createRequire(`${folder}/`)("esbuild");
}

function translate(file, format, work) {
  const esbuild = installed("esbuild", file);
  if (esbuild) return withEsbuild(esbuild, file, format, work);
  const ts = installed("typescript", file);
  if (ts?.transpileModule) return withTypescript(ts, file, format, work);
  return withNode(file, format, work) ?? withEsbuild(pinned(), file, format, work);
}

async function keep(file, format) {
  const work = job(file, format);
  if (existsSync(work.kept)) return;
  const { code, map } = await translate(file, format, work);
  for (const [name, text] of [...(map ? [[`${work.kept}.map`, map]] : []), [work.kept, code]]) {
    writeFileSync(`${name}-${process.pid}`, text);
    renameSync(`${name}-${process.pid}`, name);
  }
  // Only a head start, to load the transpiler once. A file that fails here fails again if it is really imported.
  for (const [, specifier] of code.matchAll(/(?:from |require\()["']([^"']+)["']/g)) {
    const next = locate(specifier, file);
    if (TYPESCRIPT.test(next ?? "")) await keep(next, format).catch(() => {});
  }
}

const [given, file, format] = process.argv.slice(2);
initialize(JSON.parse(given));
mkdirSync(settings.transpiled, { recursive: true });
await keep(file, format).catch((error) => console.error(error.message.split(/\n +at /)[0]));
