"""Briefs for work that recorded calls do not fit: C and C++, a database, a training run, and a benchmark."""

from dataclasses import dataclass

from autoimprove.brief.schema import FILE_METRICS, RUN_METRICS
from autoimprove.errors import Misuse
from autoimprove.observe import scaffold
from autoimprove.observe.recipes import benchmark, database, native, training
from autoimprove.observe.scaffold import Draft


@dataclass
class InitOptions:
    """What `init` was given."""

    target: str
    metric: str | None
    command: str
    tests: str
    watched: str | None
    driver: str
    database: str
    urls: tuple[str, ...]


def write(request: InitOptions) -> Draft | None:
    """None if no recipe applies."""
    command, metric, tests = request.command or request.watched or "", request.metric or "time", request.tests
    tool = benchmark.tool_for(metric, command)
    is_printed = metric not in (*RUN_METRICS, *FILE_METRICS)
    is_native = request.target.endswith(native.SUFFIXES) and metric in RUN_METRICS and not command
    if not (tool or is_printed or is_native or request.driver or request.database or request.urls):
        return None
    if not request.target:
        raise Misuse("the target cannot be chosen for this kind of command", "name the file that may change")
    file, function = scaffold.split_target(request.target)
    draft = scaffold.begin(file, "", metric)
    if request.database or request.urls:
        database.fill(draft, file, function, request.database, request.urls)
    elif is_native or request.driver:
        tests = " && ".join(filter(None, [native.fill(draft, file, request.driver), tests]))
    elif tool:
        usual_tests = benchmark.fill(draft, file, tool, command)
        tests = tests or usual_tests
    else:
        training.fill(draft, file, metric, command)
    scaffold.save(draft, tests)
    return draft
