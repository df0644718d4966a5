"""Small projects for tests, driven through the real command or, where that is quicker, in this process."""

import json
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import yaml

from autoimprove.run import finish, ratchet, runs, start
from autoimprove.run.records import Findings
from autoimprove.run.session import opened

REPO = Path(__file__).parents[1]
COMMAND = str(Path(sys.executable).with_name("auto-improve"))

SLOW = "def work(numbers):\n    return [sum(numbers[: i + 1]) for i in range(len(numbers))]\n"
FAST = "from itertools import accumulate\n\ndef work(numbers):\n    return list(accumulate(numbers))\n"
NUMBERS = "def generate(rng):\n    return ([*rng.randbytes(rng.randint(200, 300))],)\n"
PROSE = "Refunds are paid within 30 days.\nWe are really very happy to help you with all of that.\nJust ask us.\n"


class Project:
    def __init__(self, root):
        self.root = root
        root.mkdir(parents=True, exist_ok=True)

    def __truediv__(self, name):
        return self.root / name

    def write(self, name, content):
        (self / name).parent.mkdir(parents=True, exist_ok=True)
        (self / name).write_bytes(content if isinstance(content, bytes) else textwrap.dedent(content).encode())
        return self

    def read(self, name):
        return (self / name).read_text()

    def brief(self, **keys):
        self.target = keys["target"] if isinstance(keys["target"], str) else keys["target"][0]
        keys = {"goal": "Improve it", "budget": {"iterations": 20}, **keys}
        return self.write("auto-improve.yaml", yaml.safe_dump(keys))

    def function(self, source=SLOW, inputs=NUMBERS, workload=(), **keys):
        """A timed Python function, `work` in work.py."""
        self.write("work.py", source).write("judge/inputs.py", inputs)
        workload = {
            "function": "work.py:work",
            "inputs": "judge/inputs.py:generate",
            "python": sys.executable,
            **dict(workload),
        }
        usual = {"target": "work.py", "workload": workload, "metric": "time", "oracle": {"same_as_original": True}}
        return self.brief(**usual | keys)

    def prose(self, **keys):
        """The quickest kind of run: fewer words in docs/copy.txt."""
        self.write("docs/copy.txt", PROSE)
        return self.brief(**{"target": "docs/copy.txt", "metric": "words", "oracle": {"must_keep": ["30 days"]}} | keys)

    def git(self, *arguments):
        return subprocess.run(["git", *arguments], cwd=self.root, check=True, capture_output=True, text=True).stdout

    def committed(self):
        self.git("init", "-q", "-b", "main")
        self.git("add", "-A")
        self.git("commit", "-qm", "first")
        return self

    def spawn(self, *arguments, **options):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen([COMMAND, *map(str, arguments)], cwd=self.root, text=True, **pipes | options)

    def cli(self, *arguments, code=0, env=None):
        """All that the real command prints."""
        out, err = self._run(arguments, code, env)
        return out + err

    def json(self, *arguments, code=0, env=None):
        return json.loads(self._run((*arguments, "--json"), code, env)[0])

    def _run(self, arguments, code, env):
        process = self.spawn(*arguments, env={**os.environ, **(env or {})})
        out, err = process.communicate(timeout=300)
        assert process.returncode == code, out + err
        assert "Traceback (most recent call last)" not in err or code == 0, err
        return out, err

    def begin(self):
        """Start with a baseline but without the rest of the audit, which has tests of its own."""

        def baseline_only(session):
            with session.judge() as judge:
                return Findings(session.store.run.brief.metric, judge.baseline())

        start.start(self / "auto-improve.yaml", baseline_only, lambda line: None)[0].close()
        return self

    def attempt(self, content, note="a change"):
        """Edit the target and judge it in this process."""
        self.write(self.target, content)
        with opened(self.root, "try") as session:
            return ratchet.attempt(session, note).verdict

    def finish(self):
        with opened(self.root, "finish") as session:
            return finish.finish(session)

    @property
    def store(self):
        return runs.find(self.root)
