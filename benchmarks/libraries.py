"""Real libraries with a planted gain: the target passes ROUNDS texts through one, and a candidate fewer.

Only the last result is used. The texts differ, since a second call on the same text would be cheaper than the first.
"""

from workloads import Workload, function

PYTHON = """
import {module}

def work(texts):
    result = None
    for text in texts[-ROUNDS:]:
        try:
            result = {call}
        except Exception:
            result = None
    return result
"""
JAVASCRIPT = """
import {names} from "{module}";

export function work(texts) {{
  let result;
  for (const text of texts.slice(-ROUNDS)) {{
    try {{
      result = {call};
    }} catch {{
      result = undefined;
    }}
  }}
  return result;
}}
"""
INPUTS = """
WORDS = [start + end for start in ("ab", "cede", "fig", "hinge") for end in ("a", "ed", "ing", "ably", "", "s")]

def generate(rng):
    def words(count):
        return " ".join(rng.choices(WORDS, k=count))

    def number():
        return int(30 * rng.random())

    return ([{text} for _ in range({count})],)
"""
MARKDOWN = (
    r'f"# {words(3)}\n\n{words(9)} *{words(1)}* **{words(2)}** [{words(1)}](/{number()}) `{words(1)}`\n\n'
    r'- {words(4)}\n- {words(5)}\n\n> {words(6)}\n\n{words(number())}\n"'
)
YAML = r'"".join(f"key{n}:\n  name: {words(2)}\n  size: {number()}\n  tags: [{words(1)}, x]\n" for n in range(6))'
VERSIONS = '" ".join(f"{number()}.{number()}.{number()}" for _ in range(20))'
SQL = 'f"select {words(1)}, count(*) from {words(1)} where {words(1)} > {number()} group by 1"'


def from_npm(package: str, names: str, call: str, text: str) -> Workload:
    source = JAVASCRIPT.format(names=names, module=package.partition("@")[0], call=call)
    return function(package, "work.mjs", source, 10, INPUTS.format(text=text, count=10))._replace(package=package)


def from_pypi(package: str, call: str, text: str) -> Workload:
    source = PYTHON.format(module=package.partition("=")[0], call=call)
    inputs = INPUTS.format(text=text, count=20)
    return function(package, "work.py", source, 20, inputs, python="")._replace(package=package)


NPM = [
    from_npm("marked@14.1.3", "{ marked }", "marked.parse(text)", MARKDOWN),
    from_npm("js-yaml@4.1.0", "yaml", "yaml.load(text)", YAML),
    from_npm("semver@7.6.3", "semver", 'semver.sort(text.split(" "))', VERSIONS),
]
PYPI = [
    from_pypi("mistune==3.0.2", "mistune.html(text)", MARKDOWN),
    from_pypi("sqlparse==0.5.1", "sqlparse.format(text, reindent=True)", SQL),
]
