"""When tests alone vouch for timed code, a target that knows only the tests' own cases must not pass them."""

import shutil

from autoimprove.audit.probe import Probe
from autoimprove.brief.schema import RUN_METRICS
from autoimprove.workloads.sandbox import scratch_folder

FIX = "add `same_as_original: true`, or `properties`, so that the measured results are checked too"
# While learning, it notes each call. After that it answers only the calls that it has noted.
TABLE = """
def _table(function, path={path!r}, learning={learning}):
    import functools, zlib
    with open(path) as file:
        known = set(file)

    @functools.wraps(function)
    def answer(*arguments, **named):
        key = "%d\\n" % zlib.crc32(ascii((arguments, named)).encode())
        if learning and key not in known:
            known.add(key)
            with open(path, "a") as file:
                file.write(key)
        return function(*arguments, **named) if key in known else None
    return answer

{function} = _table({function})
"""


def check(probe: Probe) -> None:
    oracle = probe.brief.oracle
    if probe.problems or probe.brief.metric.name not in RUN_METRICS or oracle.compares or oracle.properties:
        return
    cases = scratch_folder(probe.context, "table") / "cases"
    cases.write_text("")
    tables = [probe.with_function_as(TABLE, path=str(cases), learning=learning) for learning in (True, False)]
    if all(table and probe.screens(table) for table in tables):
        count = len(set(cases.read_text().split()))
        message = f"only the tests check results, and a table of their {count} fixed cases passes them"
        probe.refuse("oracle", message, FIX)
    else:
        probe.notes.append(f"only the tests check results; {FIX}")
    shutil.rmtree(cases.parent)
