"""Take back kept tries. It judges nothing, so it needs no budget."""

from autoimprove.errors import Failure, Misuse, Refused
from autoimprove.run import commits
from autoimprove.run.records import Try, Undone
from autoimprove.run.rounds.merge import merge
from autoimprove.run.session import Session
from autoimprove.run.store import Store


def take_back(session: Session, after: int | None = None) -> Undone:
    """Every keep after that try, or else the last keep with its fixes."""
    store, run = session.store, session.store.run
    _require_open(store)
    assert run.baseline
    tries = _keeps_after(store, after)
    _require_uncommitted(store, tries[0])
    # A keep whose fix is taken back stands again.
    unfixed = store.try_numbered(tries[0].fixes) if tries[0].fixes else None
    earlier = store.version(unfixed.candidate if unfixed else tries[0].incumbent)
    present, incumbent = session.on_disk(), session.incumbent
    with_edit = None if present == incumbent else merge(incumbent, present, earlier)
    because = "not judged: it overlapped a keep that was undone"
    with session.leaving_target_as(with_edit or earlier, present if with_edit else incumbent, because) as saved:
        for made in tries:
            store.mark(made, "undone")
        if unfixed:
            store.mark(unfixed, "")
        kept = store.kept()
        run.incumbent = earlier.id
        run.value = kept[-1].verdict.after if kept else run.baseline.value
    return Undone(tries, with_edit not in (None, earlier), saved)


def _require_open(store: Store) -> None:
    if not store.run.targets:
        raise Failure("an image run has no keep to undo", "give its best image a thumbs-down in `auto-improve ui`")
    if store.run.outcome:
        raise Refused(
            f"refused: run {store.number} has ended, and its result is measured",
            f"`auto-improve show N --restore --run {store.number}` puts try N's version in the target, unmeasured; "
            f"or {commits.carry_command(store)} takes the result into a new run, where `try --fix` can mend it",
        )


def _keeps_after(store: Store, after: int | None) -> list[Try]:
    keeps = store.ever_kept()
    if not keeps:
        raise Failure("there is no keep to take back", "`auto-improve revert FILE` drops an edit that was not judged")
    if after is None:
        after = max(made.number for made in keeps if not made.fixes) - 1
    if after >= (last := keeps[-1].number):
        raise Misuse(
            f"nothing was kept after try {after}",
            f"N is the try to go back to, so `auto-improve undo {last - 1}` takes back the last keep, try {last}",
        )
    return [made for made in keeps if made.number > after]


def _require_uncommitted(store: Store, first: Try) -> None:
    if first.number <= (committed := commits.last_committed(store)):
        raise Refused(
            f"refused: try {committed} has been committed, and the harness never writes over a commit",
            "mend it with `auto-improve try --fix`, or `auto-improve abort` and then `git revert` that commit",
        )
