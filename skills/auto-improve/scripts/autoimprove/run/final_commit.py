"""Commit a run's result: the bytes that were judged, on a tree where they pass the oracle."""

from pathlib import Path

from autoimprove.errors import Failure, Refused
from autoimprove.project import git
from autoimprove.run import changes, commits, recheck, watch
from autoimprove.run.records import Outcome
from autoimprove.run.session import Session
from autoimprove.run.store import Store
from autoimprove.version import FileState, Version
from autoimprove.wording import listing

NOT_COMMITTED = "the gain holds, but nothing was committed"


def commit(session: Session, outcome: Outcome, message: str) -> None:
    store = session.store
    if not (repository := _ready_repository(session, outcome, "--commit")):
        return
    paths, parent = _paths(session, outcome, repository), store.run.last_commit or ""
    again = f"run `auto-improve finish --commit --run {store.number}`"
    if git.head(repository, paths).commit != parent or session.on_disk().id != outcome.version:
        raise Failure(f"{NOT_COMMITTED}: the repository changed while the result was being checked", again)
    try:
        git.commit(repository, paths, message)
    except Failure as failure:
        _require_as_judged(session, outcome, session.on_disk())  # formatters' hooks rewrite the file and then fail
        fix = f"mend that, then {again}, in a terminal if a key needs its passphrase"
        raise Failure(f"{NOT_COMMITTED}: {failure.message}", fix) from None
    made = git.head(repository, paths).commit
    committed = Version(store.version(outcome.version).files | commits.changes(store, parent, made))
    if committed.id != outcome.version:
        git.take_back(repository, made, parent, paths)
    _require_as_judged(session, outcome, committed)
    outcome.commit, store.run.last_commit = made[:8], made
    outcome.notes += _remarks(session, outcome, repository, parent, paths)
    store.save()


def branch(session: Session, outcome: Outcome, name: str, messages: list[str]) -> None:
    """A commit for each change that HEAD lacks. The checkout and the index stay as they are, so no hook runs."""
    store = session.store
    if not (repository := _ready_repository(session, outcome, f"--branch {name}")):
        return
    paths, committed = _paths(session, outcome, repository), commits.last_committed(store)
    series = [
        (message, _files(store, repository, paths, store.version(change.version)))
        for change, message in zip(changes.delivered(store), messages, strict=True)
        if change.tries[-1] > committed and not outcome.commit
    ]
    if not series:
        raise Refused("refused: the result has been committed already", "`git branch NAME` makes a branch of it")
    try:
        git.add_branch(repository, name, store.run.last_commit or "", series)
    except Failure as failure:
        fix = f"mend that, then run `auto-improve finish --branch NAME --run {store.number}`"
        raise Failure(f"{NOT_COMMITTED}: {failure.message}", fix) from None
    outcome.branch = name
    store.save()


def _files(store: Store, repository: Path, paths: list[str], version: Version) -> dict[str, FileState]:
    """By path in the repository: the files that the result commits, and those that only this version changes."""
    changed = commits.floor(store).changed(version)
    names = commits.locate(store.root, [*version.files, *store.on_disk().files])[1]
    wanted = {path: version.state(name) for path, name in names.items() if path in paths or name in changed}
    return {path: state for path, state in wanted.items() if not (repository / path).is_symlink()}


def _ready_repository(session: Session, outcome: Outcome, option: str) -> Path | None:
    repository, _ = commits.locate(session.store.root, session.store.run.targets)
    if not repository:
        session.say("nothing was committed: this is not a git repository, or git is not installed")
        return None
    session.require_unmoved()
    if session.on_disk().id != outcome.version:
        raise Failure("the target has been edited since the run ended", "commit it by hand")
    _require_passes(session, outcome, repository, option)
    return repository


def _paths(session: Session, outcome: Outcome, repository: Path) -> list[str]:
    """Of a folder, the files that differ from HEAD, less untracked ones that the run left alone."""
    store, result = session.store, session.store.version(outcome.version)
    if not store.scope.patterns:
        return sorted(commits.locate(store.root, store.run.targets)[1])
    added = {*store.scope.named, *commits.floor(store).changed(result)}
    edited, differing = set(git.changed(repository, untracked=False)), set(git.changed(repository, untracked=True))
    targets = commits.locate(store.root, list(result.files))[1]
    return sorted(path for path, name in targets.items() if path in (differing if name in added else edited))


def _require_passes(session: Session, outcome: Outcome, repository: Path, option: str) -> None:
    store, run = session.store, session.store.run
    was_all_committed = run.surroundings.keys() <= watch.own_files(store)
    if run.last_commit == run.first_commit and was_all_committed:
        return  # this is the tree that was frozen
    version = store.version(outcome.version)
    broken = recheck.breakage(session, version, as_committed_in=repository)
    if broken and broken.original_too:  # the oracle may need files that were never meant to be committed
        broken = recheck.breakage(session, version)
    if broken:
        raise Refused(
            f"{NOT_COMMITTED}: the result fails the oracle on the tree that it would be committed to\n{broken.why}",
            f"commit what it needs and run `auto-improve finish {option} --run {store.number}`, "
            f"or go on with {commits.carry_command(store)}",
        )


def _require_as_judged(session: Session, outcome: Outcome, found: Version) -> None:
    if found.id == outcome.version:
        return
    store = session.store
    outcome.rewritten = store.keep_version(found, "not judged: a commit hook wrote it")
    session.put(store.version(outcome.version), "not judged: a commit hook wrote it")
    raise Refused(
        f"{NOT_COMMITTED}: a commit hook rewrote the target, and its version has not been judged "
        f"(`auto-improve show {found.id}` has it)",
        f"{commits.carry_command(store)} judges the hook's version, and `auto-improve finish --commit` then commits it",
    )


def _remarks(session: Session, outcome: Outcome, repository: Path, parent: str, paths: list[str]) -> list[str]:
    remarks = []
    before, after = git.blobs(repository, parent), git.blobs(repository, "HEAD")
    if others := sorted({path for path, _ in before.items() ^ after.items()} - set(paths)):
        remarks.append(f"a commit hook also put changes to {listing(others)} in the commit; they were not judged")
    if session.on_disk().id != outcome.version:
        remarks.append("a commit hook changed the target without adding that to the commit; it was not judged")
    present = [name for name, state in session.store.version(outcome.version).files.items() if state.data is not None]
    if untracked := sorted(commits.locate(session.store.root, present)[1].keys() - after.keys()):
        remarks.append(f"untracked files were judged with it, but not changed or committed: {listing(untracked)}")
    if repository != session.store.root:
        inner = repository.relative_to(session.store.root)
        remarks.append(f"the commit is in {inner}; if that is a submodule, `git add {inner}` records it")
    return remarks
