"""The contract of a run: target, metric, oracle and budget."""

from autoimprove.brief.schema import Brief, Budget, Guard, Holdout, Metric, Oracle, WorkloadSpec

FILE_NAME = "auto-improve.yaml"

__all__ = ["FILE_NAME", "Brief", "Budget", "Guard", "Holdout", "Metric", "Oracle", "WorkloadSpec"]
