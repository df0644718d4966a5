"""What `init` wrote, and what the audit found."""

import textwrap

import msgspec

from autoimprove.report import figures
from autoimprove.report.figures import View
from autoimprove.run.records import Findings


def drafted(written: list[str], to_do: list[str]) -> View:
    step = "do those, then run `auto-improve audit`" if to_do else "run `auto-improve audit`"
    lines = [f"wrote {', '.join(written)}", *(f"to do: {task}" for task in to_do)]
    return View({"written": written, "to_do": to_do, "next": step}, "\n".join(lines))


def ready(findings: Findings) -> View:
    baseline, metric = findings.baseline, findings.metric
    lines = [f"baseline: {metric.label} {figures.amount(baseline.value, metric)}"]
    if baseline.band or baseline.detectable:
        lines[0] += f"; noise band {baseline.band:.1%}; smallest detectable gain {baseline.detectable:.1%}"
    if findings.checked:
        lines += textwrap.wrap(f"checked: {'; '.join(findings.checked)}", 116, subsequent_indent="  ")
    lines += [f"note: {figures.indented(note).lstrip()}" for note in findings.notes]
    data = {"ready": True, "problems": [], **msgspec.to_builtins(findings), "next": "run `auto-improve start`"}
    return View(data, "\n".join(lines))
