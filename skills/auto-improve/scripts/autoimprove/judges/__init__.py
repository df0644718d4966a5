"""Keep rules: what a candidate must show before it replaces the incumbent."""

from autoimprove.brief.schema import FILE_METRICS
from autoimprove.judges.base import Judge
from autoimprove.workloads.context import Setting


def judge_for(setting: Setting) -> Judge:
    """Only the chosen judge is imported, since a quick try is mostly import time."""
    brief = setting.brief
    if brief.kind == "prompt":
        from autoimprove.judges.per_example import PromptJudge

        return PromptJudge(setting)
    if brief.metric.printed:
        from autoimprove.judges.printed import PrintedJudge

        return PrintedJudge(setting)
    if brief.metric.name in FILE_METRICS:
        from autoimprove.judges.exact import ExactJudge

        return ExactJudge(setting)
    from autoimprove.judges.paired import PairedJudge

    return PairedJudge(setting)
