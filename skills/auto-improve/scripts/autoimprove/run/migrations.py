"""Bring a ledger of an older format up to date, in place."""

import re
import sqlite3

FORMAT = 2
STATE_TABLE = "create table state (name, key, body, primary key (name, key))"

# Format 1 kept all state in one `memo` table. Each pattern matches its keys, and a group is the new row's key.
# What is not listed is learnt again: paths of interpreters, profiles, the tests' summary, and the kind of noise,
# which format 1 may have taken from a reverted candidate.
MEMO_KEYS = {
    "step_seconds": r"seconds:(.*)",
    "call_seconds": r"call_seconds",
    "metric_aliases": r"aliases",
    "metric_units": r"unit:(.*)",
    "varying_files": r"unsteady",
    "unreached_lines": r"unreached lines",
    "most_pairs": r"most_pairs",
    "noise_bands": r"band:(.*)",
    "seeds": r"seeds",
    "printed_runs": r"run:(.*)",
    "cluster:noise_bands": r"cluster:band:(.*)",
    "cluster:printed_runs": r"cluster:run:(.*)",
    "round_seeds": r"round:(\w{16})",
    "round_progress": r"round:(\w{16}:\w{16}:\w{16})",
    "slots_that_clashed": r"copies clash",
    "slots_known_safe": r"copies that can run at once",
    "proposals_waiting": r"proposals waiting",
    "proposals_in_flight": r"proposals asked for",
    "proposal_costs": r"proposals' cost and count",
    "feedback_shown": r"feedback shown",
    "prompt_models": r"models",
    "prompt_draw": r"draw",
    "holdout_usd": r"holdout usd",
    "original_holdout_usd": r"original usd",
    "image_steps": r"((?:plan|draw|judge|again) .*)",
}


def upgrade(db: sqlite3.Connection) -> None:
    """In one transaction, so that a kill leaves the old format or the new one."""
    with db:
        db.execute("begin immediate")
        found = db.execute("pragma user_version").fetchone()[0]  # another process may have been quicker
        if found == 1:
            _type_the_memo(db)
            db.execute(f"pragma user_version = {FORMAT}")


def _type_the_memo(db: sqlite3.Connection) -> None:
    db.execute(STATE_TABLE)
    for old_key, body in db.execute("select key, body from memo").fetchall():
        for name, pattern in MEMO_KEYS.items():
            if match := re.fullmatch(pattern, old_key.decode(), re.DOTALL):
                key = "".join(match.groups())
                db.execute("insert into state values (?, ?, ?)", (name, key.encode(), body.encode()))
    db.execute("drop table memo")
