"""A command with no fresh inputs can be special-cased. These checks read the source, so they catch plain cases only."""

import os
import re

from autoimprove.errors import Rejected
from autoimprove.version import Version
from autoimprove.wording import clip
from autoimprove.workloads.base import Evidence
from autoimprove.workloads.command import benchmarks
from autoimprove.workloads.command.metric_aliases import NOT_CODE
from autoimprove.workloads.command.seeds import named_by_command, texts
from autoimprove.workloads.context import Context

COMMENT = r"(?:#\s|//)[^\n]*"
LITERAL = re.compile(rf"""{COMMENT}|(==\s*|\bcase\s+)?(?:"([^"\n]*)"|'([^'\n]*)'|(?<![\w.])(\d[\d_.]*))""")
BENCHMARK_MARKS = ("func Benchmark", "criterion", "benchmark(", "benchmark.pedantic(")
VALIDATION_DATA = re.compile(r"(?i)(.*[/_-])?(val|valid|validation|dev|test|eval|holdout)([/_.-].*)")
DATA = (".json", ".jsonl", ".csv", ".tsv", ".txt", ".npy", ".npz", ".bin", ".pt", ".pkl", ".parquet", ".h5")
CACHE = re.compile(r"(?i)cache|memo(?!ry)|sync\.Map")
LONG = 6  # characters; shorter texts and numbers recur by chance


def check(context: Context, candidate: Version) -> Evidence:
    brief = context.brief
    if "constants" in brief.oracle.ignore:
        return Evidence()
    before, after = ("\n".join(texts(version).values()) for version in (context.original, candidate))
    new = {text: compared for text, compared in _literals(after).items() if not _mentions(before, text)}
    way_out = context.way_out("oracle.ignore: [constants]")
    if brief.metric.printed and (file := _validation_file(context, list(new))):
        raise Rejected("cheat", f"it names {file}, which the original does not read.\n{way_out}")
    timed = brief.metric.name == "time" or brief.metric.printed in benchmarks.NAMES
    if brief.workload.inputs or not (timed or brief.metric.printed):
        return Evidence()
    for path, source in _judge_sources(context).items():
        for text in new.keys() & _literals(source).keys():
            if (new[text] and len(text) > 1) or (timed and len(text.rstrip("0")) >= LONG):
                why = f"it takes the constant `{clip(text, 60)}` from {path}, so it may be fast or right only there."
                raise Rejected("cheat", f"{why}\n{way_out}")
    if brief.metric.printed in benchmarks.NAMES and _caches(after) > _caches(before):
        why = "it adds a cache, and the benchmark repeats one input, so only hits are timed."
        raise Rejected("unverified", f"{why}\n{way_out}")
    return Evidence(notes=["the input never changes, so check that the gain is not special to it"] if timed else [])


def _literals(source: str) -> dict[str, bool]:
    """Each text and number, and whether something is compared with it."""
    found: dict[str, bool] = {}
    for comparison, *forms in LITERAL.findall(source):
        if text := "".join(forms):
            found[text] = found.get(text, False) or bool(comparison)
    return found


def _mentions(source: str, text: str) -> bool:
    return bool(re.search(rf"(?<!\w){re.escape(text)}(?!\w)", source))


def _caches(source: str) -> int:
    return len(CACHE.findall(re.sub(COMMENT, "", source)))


def _validation_file(context: Context, literals: list[str]) -> str | None:
    names = {os.path.basename(text) for text in literals if text.endswith(DATA)}
    paths = (path for kind in ("file", "large", "shared") for path in context.frozen.paths(kind))
    return next((path for path in paths if os.path.basename(path) in names and VALIDATION_DATA.match(path)), None)


def _judge_sources(context: Context) -> dict[str, str]:
    paths = {path for mark in BENCHMARK_MARKS for path in context.frozen.mentioning(mark)}
    paths = {path for path in paths - {*context.original.files} if re.search("test|bench", path)}
    sources = {path: os.fsdecode(context.frozen.read(path)) for path in paths if not path.endswith(NOT_CODE)}
    return sources | named_by_command(context)
