import pytest

from autoimprove.audit import examine, inputs, mutants, results
from autoimprove.errors import NotReady
from autoimprove.judges.base import Baseline
from autoimprove.judges.paired import PairedJudge
from autoimprove.run import start
from autoimprove.stats.estimate import estimate
from autoimprove.workloads.search import functions
from autoimprove.workloads.search.engine import SearchLimit


@pytest.fixture
def audit(monkeypatch):
    """The whole audit, with one timed pair for a baseline and, unless a test asks for more, one mutant."""

    def one_pair(judge):
        original = judge.context.original
        judge.screen(original)
        return Baseline(value=estimate([judge.sample(original, original, 1)]).before)

    monkeypatch.setattr(PairedJudge, "baseline", one_pair)
    monkeypatch.setattr(mutants, "MOST", 1)
    monkeypatch.setattr(functions, "AT_START", SearchLimit(400, 99))
    monkeypatch.setattr(results, "COMMAND_RUNS", results.PROOF)
    monkeypatch.setitem(inputs.LOOKS, "command", ((2, 99), (inputs.PROOF, 99)))
    monkeypatch.setattr(results, "SECONDS", 99)  # what a test sees must not depend on how busy the machine is
    monkeypatch.setattr(mutants, "SECONDS", 99)
    monkeypatch.setattr(mutants, "GRACE", 99)
    return lambda project: start.audit(project / "auto-improve.yaml", examine, lambda line: None)


@pytest.fixture
def refusal(audit):
    """Every problem, as `pillar: message; fix`."""

    def refused(project):
        with pytest.raises(NotReady) as caught:
            audit(project)
        return "\n".join("{}: {}; {}".format(*problem) for problem in caught.value.problems)

    return refused
