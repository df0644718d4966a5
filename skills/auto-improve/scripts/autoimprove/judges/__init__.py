"""Judges: each kind of target and metric, behind the one interface in `base`."""

import importlib

from autoimprove.brief.schema import FILE_METRICS
from autoimprove.judges.base import Judge, Setting


def judge_for(setting: Setting) -> Judge:
    brief = setting.brief
    if brief.kind == "prompt":
        module, name = "prompt.judge", "PromptJudge"
    elif brief.metric.printed:
        module, name = "printed", "PrintedJudge"
    elif brief.metric.name in FILE_METRICS:
        module, name = "exact", "ExactJudge"
    else:
        module, name = "paired", "PairedJudge"
    judge: Judge = getattr(importlib.import_module(f"autoimprove.judges.{module}"), name)(setting)
    return judge
