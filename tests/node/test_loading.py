"""TypeScript, packages and workspaces, in projects as people have them."""

import shutil

import pytest
from projects import REPO

from autoimprove.workloads.function import workload

TSCONFIG = '\ufeff{\r\n  // shared\r\n  "extends": "./config/base",\r\n}\r\n'
SHAPES = "export interface Row { n: number }\nexport enum Size { Small = 1, Large }\n"
WORK = """\
import { Row, Size } from "./shapes";
import { double } from "@/lib/index.js";
import legacy from "legacy";
import table from "./table.json";

type Unused = {
  only: "types";
};

export function work(numbers: number[]): Row {
  if (numbers.length < 0) throw new RangeError("here");
  return { n: double(Size.Large) + table.base + legacy.ten };
}
"""


@pytest.mark.parametrize(
    ("tool", "kind"), [("esbuild", "commonjs"), ("typescript", "module"), ("typescript", "commonjs"), (None, "module")]
)
def test_typescript_runs_as_the_project_s_own_tools_would_run_it(bench, project, packages, tool, kind):
    project.write("package.json", f'{{"type": "{kind}"}}').write("tsconfig.json", TSCONFIG)
    project.write("config/base.json", '{"compilerOptions": {"paths": {"@/*": ["../src/*"]}}}')
    project.write("src/shapes.ts", SHAPES).write("src/table.json", '\ufeff{"base": 100}')
    project.write("src/lib/index.ts", "export const double = (n: number) => 2 * n;")
    project.write("src/lib/index.js", "throw 'a stale build';")
    project.write("node_modules/legacy/index.js", "Object.assign(exports, { ten: 10 });")
    if tool:
        (project / f"node_modules/{tool}").symlink_to(packages / tool)
    inputs = "export const generate = (rng: any): [number[]] => [[rng.random()]];"
    bench.start(WORK, inputs, "src/work.ts", "judge/inputs.mts").trial("export const work = () => ({ n: 114 });")
    assert "(src/work.ts:11:" in bench.rejection(WORK.replace("< 0", "> 0")).why
    if kind == "module":
        broken = bench.rejection(WORK.replace("): Row {", "): Row {{ ) "))
        assert broken.reason == "crashed" and "src/work.ts:10" in broken.why


@pytest.mark.parametrize("main", ["main.mjs", "main.cjs"])
def test_a_workspace_package_is_loaded_from_the_private_copy(bench, project, main):
    project.write("main.mjs", "export { work } from 'inner';").write("main.cjs", "module.exports = require('inner');")
    (project / "node_modules").mkdir()
    (project / "node_modules/inner").symlink_to("../packages/inner")
    through = {"function": f"{main}:work", "inputs": "inputs.mjs:generate"}
    bench.start("exports.work = () => 1;", target="packages/inner/index.js", workload=through)
    assert "got:      2" in bench.rejection("exports.work = () => 2;").why


def test_the_example_runs_to_a_gain_that_holds(project, packages, monkeypatch):
    shutil.copytree(REPO / "examples/typescript-function", project.root, dirs_exist_ok=True)
    # The gain is so large that short pairs show it.
    monkeypatch.setattr(workload, "SLICES", 4)
    monkeypatch.setattr(workload, "VERIFY_SECONDS", 0.02)
    project.target = "src/clashes.ts"
    project.begin()
    reasons = [project.attempt(file.read_text()).reason for file in sorted((project / "candidates").iterdir())]
    assert reasons == ["incorrect", "incorrect", "better"]
    project.finish()
    assert project.store.run.outcome.outcome == "improved"
