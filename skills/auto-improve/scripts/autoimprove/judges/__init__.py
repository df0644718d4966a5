"""Keep rules: what a candidate must show before it replaces the incumbent."""

from autoimprove.brief.schema import FILE_METRICS
from autoimprove.judges.base import Judge
from autoimprove.workloads.context import Context


def judge_for(context: Context) -> Judge:
    """Only the chosen judge is imported, since a quick try is mostly import time."""
    brief = context.brief
    if brief.is_prompt:
        from autoimprove.judges.per_example import PromptJudge

        return PromptJudge(context)
    if brief.metric.printed:
        from autoimprove.judges.printed.judge import PrintedJudge

        return PrintedJudge(context)
    if brief.metric.name in FILE_METRICS:
        from autoimprove.judges.exact import ExactJudge

        return ExactJudge(context)
    from autoimprove.judges.paired import PairedJudge

    return PairedJudge(context)
