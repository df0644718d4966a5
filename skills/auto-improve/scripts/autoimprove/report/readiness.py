"""What the audit found, for `audit` and `start`."""

import msgspec

from autoimprove.report import figures
from autoimprove.report.figures import View
from autoimprove.run.audit import Findings


def ready(findings: Findings) -> View:
    baseline, metric = findings.baseline, findings.metric
    lines = [f"baseline: {metric.label} {figures.amount(baseline.value, metric)}"]
    if baseline.band or baseline.detectable:
        lines[0] += f"; noise band {baseline.band:.1%}; smallest detectable gain {baseline.detectable:.1%}"
    lines += [f"note: {note}" for note in findings.notes]
    data = {"ready": True, "problems": [], **msgspec.to_builtins(findings), "next": "run `auto-improve start`"}
    return View(data, "\n".join(lines))
