"""Whatever is done in whatever order, and wherever the harness dies, the promises hold."""

import os
import shutil
import signal
import sys
import tempfile
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule
from projects import PROSE, Project

from autoimprove.cli.status import status
from autoimprove.errors import Failure
from autoimprove.report import final
from autoimprove.run import finish, ratchet, undo
from autoimprove.run.session import opened

TARGET, ITERATIONS = "docs/copy.txt", 4
WRITERS = ("session.py", "version.py", "files.py", "ratchet.py", "finish.py", "undo.py")


def attempt(root):
    with opened(root, "try") as session:
        ratchet.attempt(session, "an edit")


def fix(root):
    with opened(root, "try") as session:
        ratchet.attempt_fix(session, "a fix")


def take_back(root):
    with opened(root, "undo") as session:
        undo.take_back(session)


def conclude(root):
    with opened(root, "finish") as session:
        finish.finish(session)
        final.publish(session.store)


def die_at(line_count):
    """Kill -9 this process after that many lines of the code that writes."""

    def trace(frame, event, _):
        nonlocal line_count
        if not frame.f_code.co_filename.endswith(WRITERS):
            return None
        line_count -= event == "line"
        if line_count < 0:
            os.kill(os.getpid(), signal.SIGKILL)
        return trace

    sys.settrace(trace)


class AnyOrder(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.project = Project(Path(tempfile.mkdtemp()).resolve()).prose(budget={"iterations": ITERATIONS})
        self.project.write("notes.txt", "one").committed().write("notes.txt", "stashed").git("stash")
        self.project.write("notes.txt", "staged").git("add", "notes.txt")
        self.project.begin()
        self.others, self.pending, self.taken = self.everything_else(), PROSE, set()

    def everything_else(self):
        files = (path for path in self.project.root.rglob("*") if path.is_file())
        return {
            path: path.read_bytes() for path in files if "auto-improve" not in str(path) and path.name != "copy.txt"
        }

    @rule(extra=st.integers(0, 20), right=st.booleans())
    def edit(self, extra, right):
        self.pending = f"Refunds are paid within {30 if right else 60} days{' or so' * extra}.\n"
        self.project.write(TARGET, self.pending)

    @rule(
        command=st.sampled_from([attempt] * 6 + [fix, take_back] * 2 + [conclude, finish.abort, status]),
        killed_after=st.none() | st.integers(0, 260),
    )
    def run(self, command, killed_after):
        before = self.project.read(TARGET)
        if not (child := os.fork()):
            code = 1
            try:
                if killed_after is not None:
                    die_at(killed_after)
                command(self.project.root)
                code = 0
            except Failure:
                code = 0
            finally:
                os._exit(code)
        assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) in (0, -signal.SIGKILL)
        if self.project.read(TARGET) != before:
            self.taken.add(before)

    @invariant()
    def promises_hold(self):
        store = self.project.store

        def text(version):
            return store.version(version).files[TARGET].data.decode()

        kept = {text(made.candidate) for made in store.with_reason("better")}
        assert self.project.read(TARGET) in {PROSE, self.pending, *kept}
        listed = {text(made.candidate) for made in store.tries()} | {text(version) for version, _ in store.set_aside()}
        assert self.taken <= {PROSE, *listed}
        assert all("30 days" in version for version in kept)
        assert sum(not made.fixes for made in store.tries()) <= ITERATIONS
        versions = [store.run.original, *(made.candidate for made in store.kept())]
        assert [*(made.incumbent for made in store.kept()), store.run.incumbent] == versions
        assert self.everything_else() == self.others
        store.close()

    def teardown(self):
        conclude(self.project.root)
        assert os.listdir(self.project / "docs") == ["copy.txt"]
        shutil.rmtree(self.project.root)


TestAnyOrder = AnyOrder.TestCase
TestAnyOrder.settings = settings(
    max_examples=20, stateful_step_count=20, derandomize=True, deadline=None, database=None
)
