"""A folder or a glob as the target."""

import shlex
import shutil
import sqlite3
import sys

import pytest
from fake_models import FakeModels

from autoimprove.errors import NotReady, Refused
from autoimprove.hosts.access import objection
from autoimprove.project.scope import Scope
from autoimprove.propose.base import Briefing, NoProposal
from autoimprove.propose.model import ModelProposer
from autoimprove.run import ratchet
from autoimprove.run.rounds.merge import merge
from autoimprove.run.session import Session, opened
from autoimprove.version import FileState, Version

PYTHON = shlex.quote(sys.executable)
PADDING = "# " + "padding " * 30 + "\n"
MAIN = "from pkg._old import double\n\ndef work(n):\n    return double(n)\n"
DOUBLE = "def double(n):\n    return 2 * n\n"


@pytest.fixture
def package(project):
    project.write("pkg/__init__.py", MAIN).write("pkg/_old.py", DOUBLE + PADDING).write("pkg/other.py", PADDING)
    project.write("pkg/check.py", "import pkg\nassert pkg.work(2) == 4\n").write("pkg/tests/test_a.py", "")
    project.write("pkg/local.py", "").write(".gitignore", "local.py\n*.log\n__pycache__\n")
    oracle = {"command": f"{PYTHON} -m pkg.check", "ignore": ["unreached"]}
    return project.brief(target="pkg/", metric="bytes", oracle=oracle).committed()


def move(package, source=DOUBLE):
    """Deletes one file, edits one, and adds two in a new folder, one of them empty."""
    (package / "pkg/_old.py").unlink()
    package.write("pkg/_new/__init__.py", "").write("pkg/_new/my é.txt", "x").write("pkg/_new/maths.py", source)
    return package.write("pkg/__init__.py", MAIN.replace("_old", "_new.maths"))


def judged(package):
    with opened(package.root, "try") as session:
        return ratchet.attempt(session, "a change").verdict


def version(**files):
    return Version({name: FileState(text and text.encode()) for name, text in files.items()})


@pytest.mark.parametrize(
    ("pattern", "inside", "outside"),
    [
        ("src/**", "src/a/b.py", "src2/b.py"),
        ("src/*.py", "src/a.py", "src/a/b.py"),
        ("src/**/*.py", "src/a.py", "src/a/tests/b.py"),
        ("app/[id]/**", "app/[id]/page.js", "app/[id]/page.test.js"),
        (".claude/tests/**", ".claude/tests/a.md", ".claude/tests/.env"),
        ("**", "a.py", "conftest.py"),
    ],
)
def test_a_pattern_covers_source_but_not_tests_or_hidden_files(pattern, inside, outside):
    assert Scope([pattern]).covers(inside)
    assert not Scope([pattern]).covers(outside)


def test_the_judge_and_ignored_binary_and_private_files_are_no_targets(package):
    package.write("pkg/logo.png", b"\x89\0").write("pkg/customers.csv", "a,b\n").write("pkg/README.md", "Hi\n")
    package.write("pkg/env/pyvenv.cfg", "").write("pkg/env/a.py", "")
    package.write("pkg/keys.py", 'API_KEY = "sk-ant-api03-Zx81kQp0Lm4nB7vC2dFg9hJt"\n').begin()
    assert list(package.store.on_disk().files) == ["pkg/__init__.py", "pkg/_old.py", "pkg/other.py"]
    assert "pkg/check.py" in package.store.run.protected
    assert objection(package.store, "Edit", {"file_path": "pkg/check.py"}, package.root)
    assert not objection(package.store, "Write", {"file_path": "pkg/more.py"}, package.root)


def test_a_pattern_that_matches_nothing_is_refused(package):
    with pytest.raises(NotReady, match="matches no file that may change"):
        package.brief(target="pkg/*.js", metric="bytes", oracle={"command": "true"}).begin()


def test_uncommitted_changes_deep_in_the_folder_are_refused(package):
    with pytest.raises(Refused, match=r"pkg/other\.py"):
        package.write("pkg/other.py", "").brief(target="**/*.py", metric="bytes", oracle={"command": "true"}).begin()


def test_a_revert_touches_only_what_the_try_changed_and_loses_nothing(package):
    untouched = (package.begin() / "pkg/other.py").stat()
    move(package, DOUBLE.replace("2 *", "3 *")).write("pkg/run.log", "mine").write("pkg/test_new.py", "mine")
    verdict = judged(package)
    assert verdict.reason == "incorrect"
    assert "deleted pkg/_old.py; edited pkg/__init__.py" in verdict.notes[0]
    assert verdict.notes[-1].endswith("were not judged: pkg/test_new.py")
    assert package.git("status", "--porcelain") == "?? pkg/test_new.py\n"
    assert not (package / "pkg/_new").exists()
    assert package.read("pkg/run.log") == "mine"
    assert (package / "pkg/other.py").stat().st_ctime_ns == untouched.st_ctime_ns
    with sqlite3.connect(package.store.folder / "ledger.sqlite") as ledger:
        assert ledger.execute("select count(*) from versions where instr(body, 'other.py')").fetchone() == (1,)
    package.cli("show", "1", "--restore")
    assert "3 *" in package.read("pkg/_new/maths.py")
    assert package.json("status")["pending_edit"]
    package.cli("revert", "pkg/_new/maths.py")
    assert not (package / "pkg/_new/maths.py").exists()
    package.cli("revert", "pkg")
    assert package.git("status", "--porcelain") == "?? pkg/test_new.py\n"


def test_a_deleted_file_is_gone_from_the_judges_copy_and_comes_back_there(package):
    package.write("pkg/_side.py", PADDING).write("pkg/check.py", "import pkg._side\n").begin()
    (package / "pkg/_side.py").unlink()
    assert "No module named 'pkg._side'" in judged(package).why
    assert judged(package.write("pkg/other.py", "")).keep


def test_a_file_that_nothing_loads_may_not_change(package):
    package.brief(target="pkg/", metric="bytes", oracle={"command": f"{PYTHON} -m pkg.check"}).begin()
    verdict = judged(package.write("pkg/other.py", "1 / 0\n"))
    assert verdict.reason == "unverified"
    assert "pkg/other.py line 1" in verdict.why
    assert judged(move(package)).keep


def test_deleting_a_module_that_others_may_import_is_rejected(package):
    package.write("pkg/extra.py", DOUBLE).begin()
    (package / "pkg/extra.py").unlink()
    assert "`double` is gone" in judged(package).why
    assert package.read("pkg/extra.py") == DOUBLE
    (package / "pkg/_old.py").unlink()  # private, but still imported
    assert "`double` is gone" in judged(package).why


def test_a_keep_gives_a_patch_that_git_takes_and_a_commit_of_its_files_alone(package, tmp_path):
    clone = shutil.copytree(package.root, tmp_path / "clone")
    verdict = judged(move(package.write("pkg/scratch.py", "").begin()))
    assert (verdict.reason, verdict.before - verdict.after) == ("better", len(PADDING) - len(".maths") - 1)
    assert "not changed or committed: pkg/scratch.py" in package.cli("finish", "--commit")
    assert package.git("status", "--porcelain") == "?? pkg/scratch.py\n"
    package.git("-C", clone, "apply", package.store.folder / "final.patch")
    package.git("-C", clone, "add", "-A")
    assert package.git("-C", clone, "write-tree") == package.git("rev-parse", "HEAD^{tree}")


def test_abort_undoes_a_keep_unless_it_was_committed(package):
    assert judged(move(package.begin())).keep
    package.git("add", "-A")
    package.git("commit", "-qm", "the keep")
    assert judged(package.write("pkg/other.py", "").write("pkg/empty.py", "")).keep
    package.cli("abort")
    assert package.git("status", "--porcelain") == ""
    assert (package / "pkg/_new/maths.py").exists()


def test_a_file_that_a_commit_adds_stops_the_run_and_survives_a_carry(package):
    assert judged(move(package.begin())).keep
    package.write("pkg/theirs.py", "A = 1\n").git("add", "pkg/theirs.py")
    package.git("commit", "-qm", "theirs")
    assert "pkg/theirs.py has changed in git" in package.cli("try", "-m", "x", code=Refused.exit_code)
    assert package.json("start", "--carry", "1")["carried"]["try"]["reason"] == "better"
    assert (package / "pkg/_new/maths.py").exists()
    package.cli("abort")
    assert package.git("status", "--porcelain") == ""


def test_a_revert_that_a_kill_cut_short_is_completed(package, monkeypatch):
    move(package.begin(), "broken")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Session, "_remove_emptied_folders", lambda *_: (_ for _ in ()).throw(KeyboardInterrupt))
        judged(package)
    assert package.git("status", "--porcelain")
    with opened(package.root, "status"):
        assert package.git("status", "--porcelain") == ""


def test_merges_combine_added_and_deleted_files_and_see_their_conflicts():
    base = version(a="1", b="2")
    assert merge(base, version(a="1", b="2", c="3"), version(a=None, b="2", d="4")) == version(b="2", c="3", d="4")
    assert merge(base, version(a="9", b="2"), version(a=None, b="2")) is None
    assert merge(base, version(a="1", b="2", c="3"), version(a="1", b="2", c="4")) is None


def test_an_agent_may_add_and_delete_files(package):
    agent = "mv pkg/_old.py pkg/_new.py; sed -i.log -e s/_old/_new/ -e /padding/d pkg/_[_n]*.py"
    package.brief(
        target="pkg",
        metric="bytes",
        oracle={"command": f"{PYTHON} -m pkg.check", "ignore": ["unreached"]},
        budget={"iterations": 1},
    )
    assert package.begin().json("run", "--agent", agent)["outcome"] == "improved"
    assert package.git("status", "--porcelain", "pkg") == " M pkg/__init__.py\n D pkg/_old.py\n?? pkg/_new.py\n"
    assert not list(package.root.glob("pkg/*.log"))


def test_a_model_may_add_and_delete_files_but_not_reach_outside(package, monkeypatch):
    main = f'<file name="pkg/__init__.py">\n{MAIN.replace("_old", "_new")}</file>'
    replies = [
        f'<delete name="pkg/_old.py"/>{main}\n<file name="{name}">\n{DOUBLE}</file>'
        for name in ("pkg/../_new.py", "pkg/_new.py")
    ]
    with FakeModels(lambda call: replies.pop(0)) as server, opened(package.begin().root, "run") as session:
        server.point(monkeypatch)
        proposer = ModelProposer(session, "openai:proposer")
        briefing = Briefing(goal="Shorter", incumbent=session.incumbent, seconds_left=60)
        with pytest.raises(NoProposal):
            proposer.propose(briefing)
        proposed = proposer.propose(briefing).version
        assert session.incumbent.changed(proposed) == ["pkg/_old.py", "pkg/__init__.py", "pkg/_new.py"]
        assert ratchet.verdict_on(session, proposed).keep


def test_a_round_adds_and_deletes_files_and_merges_its_winners(package):
    package.write("ideas/a/pkg/other.py.deleted", "").write("ideas/b/_old.py", "from pkg._new import double\n")
    package.write("ideas/b/pkg/_new.py", DOUBLE).begin().cli("try", "--candidates", "ideas")
    assert package.git("status", "--porcelain", "pkg") == " M pkg/_old.py\n D pkg/other.py\n?? pkg/_new.py\n"
