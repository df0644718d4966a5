"""A timed keep is only a claim until `finish` has measured it afresh."""

SLEEPER = "import time\n\ndef work(number, kind):\n    time.sleep({seconds})\n    return number + 1\n"


def test_a_timed_keep_that_does_not_hold_on_the_holdout_is_taken_back(project):
    original = SLEEPER.format(seconds="0.004")
    project.write("judge/holdout.py", "def generate(rng):\n    return rng.random(), 1\n")
    inputs = "def generate(rng):\n    return rng.random(), 0\n"
    oracle = {"same_as_original": True, "checks": 10}
    project.function(original, inputs, holdout={"inputs": "judge/holdout.py:generate"}, oracle=oracle).begin()
    assert project.attempt(SLEEPER.format(seconds="0.001 + 0.007 * (kind == 1)")).keep
    outcome = project.finish()
    assert (outcome.outcome, outcome.verdict.reason, project.read("work.py")) == ("no-improvement", "worse", original)
    assert "did not hold" in " ".join(outcome.notes)
