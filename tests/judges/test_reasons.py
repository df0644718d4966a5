"""What a measured try is called, and how its gain is worded."""

import itertools

import pytest
from projects import FAST, PROSE

from autoimprove.brief import Metric
from autoimprove.judges.base import Verdict
from autoimprove.judges.paired import PairedJudge
from autoimprove.judges.printed.runs import reject_a_fixed_seed
from autoimprove.report import figures
from autoimprove.report.round import _together
from autoimprove.run.records import Try
from autoimprove.stats.estimate import Pair, estimate
from autoimprove.workloads.base import Trial


def test_an_exact_tie_and_a_gain_under_the_least_are_not_called_noise(project):
    project.prose(min_gain=0.2).begin()
    assert project.attempt(PROSE.replace("happy", "glad")).reason == "tie"
    assert project.attempt(PROSE.replace("very ", "")).reason == "too-small"


def test_an_unsure_try_is_no_stall_and_is_carried_on_when_it_is_sent_again(project, monkeypatch):
    project.function(budget={"iterations": 9, "flat_rounds": 1}).begin()
    project.store.state.cell("most_pairs", int, 0).set(12)
    afters = itertools.chain([0.5, 1.4] * 6, itertools.repeat(0.6))
    monkeypatch.setattr(PairedJudge, "_trial", lambda *_, **__: Trial({"time": Pair(1, next(afters))}))
    monkeypatch.setattr(PairedJudge, "_band", lambda *_: 0.0)
    monkeypatch.setattr(PairedJudge, "_verify", lambda *_: [])
    monkeypatch.setattr(PairedJudge, "confirm", lambda _, verdict, __: verdict)
    first = project.attempt(FAST)
    assert (first.reason, first.samples, project.store.run.flat) == ("unsure", 12, 0)
    later = [project.attempt(FAST) for _ in range(2)]
    (won,) = [verdict for verdict in later if verdict.keep]
    assert won.samples > 12 and won.interval[0] > 0


def test_noise_that_shrinks_with_the_mean_is_not_a_fixed_seed():
    pairs = [Pair(before, before / 500) for before in (80, 130, 95, 60, 120)]
    assert reject_a_fixed_seed(pairs, sigma=28) is None


@pytest.mark.parametrize(
    ("metric", "before", "after", "ending"),
    [
        (Metric(name="time"), 7.8, 1, "(7.8x as fast)"),
        (Metric(name="time"), 1, 0.9, "+10.0%"),
        (Metric(printed="val_acc", better="higher"), 0.45, 0.85, "(+40.0 points)"),
        (Metric(printed="accuracy", better="higher"), 91, 93.5, "(+2.5 points)"),
        (Metric(printed="accesses"), 50, 40, "+20.0%"),
    ],
)
def test_a_gain_is_also_given_in_the_terms_that_people_use(metric, before, after, ending):
    verdict = Verdict.of("better", estimate([Pair(before, after)], metric.better), 1)
    assert figures.change(verdict, metric).endswith(ending)


def test_gains_that_pass_through_zero_add_up_to_the_true_one():
    steps = [Verdict.of("better", estimate([Pair(*step)], "higher"), 1) for step in ((-1, 0), (0, 15))]
    kept = [Try(note="", candidate="", incumbent="", verdict=verdict) for verdict in steps]
    assert _together(kept, Metric(printed="reward", better="higher")).gain == 16
