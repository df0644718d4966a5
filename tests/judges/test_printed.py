"""A number that a command prints: who may print it, how it is read, and seeds."""

import importlib
import os
import random

import pytest
from judges.judging import PYTHON, NaiveShell, verdict
from projects import REPO, Project

from autoimprove.stats import few_runs
from autoimprove.workloads.calibration import Calibration
from autoimprove.workloads.command import metric_aliases, printed_metrics

EVALUATOR = "import model\nscore = model.loss()\nprint(f'loss: {score} ms')\n"
LINE = f"{PYTHON} evaluate.py"


def printing(project, source, evaluator=EVALUATOR, **keys):
    project.write("model.py", source).write("evaluate.py", evaluator)
    workload = {"command": LINE, "writes": [os.environ["TALLY"]] if "TALLY" in os.environ else []}
    usual = {"target": "model.py", "workload": workload, "metric": {"printed": "loss", "better": "lower"}}
    return project.brief(**usual | keys)


@pytest.mark.parametrize(
    "output",
    [
        "loss: 0.25\n",
        "step 3\r\nloss=2.5e-1\r\n",
        "METRIC loss=.25\nMETRIC loss_scale=8\n",
        "\ufeff\x1b[1mloss:\x1b[0m     0.25  \n",
        'training\n{"steps": 3, "loss": 0.25}\n',
        '{\n  "loss": 0.25,\n  "last": {"loss": 9}\n}\n',
    ],
)
def test_every_form_of_a_metric_line_is_read(output):
    assert printed_metrics.read("loss", output) == (0.25, "")


@pytest.mark.parametrize(
    "output",
    [
        "",
        "val_loss: 1",
        "loss: 1\nloss: 1",
        '{"loss": 1, "loss": 2}',
        "loss: nan",
        "loss: -inf",
        "loss: 1,234",
        "loss:",
    ],
)
def test_a_missing_or_ambiguous_line_is_no_number(output):
    with pytest.raises(ValueError, match="loss"):
        printed_metrics.read("loss", output)


GO = "BenchmarkA-8   \t  721034\t  1600 ns/op\t  0 B/op\nBenchmarkB/n=2-8 \t 10\t 100.0 ns/op\t 8 B/op\nPASS\n"
CRITERION = """short                   time:   [1.5000 \u00b5s 1.6000 \u00b5s 1.7000 \u00b5s]
                        change: [-38.292% -37.342% -36.524%] (p = 0.00 < 0.05)
a name that is too long for its line
                        time:   [99.000 ns 100.00 ns 101.00 ns]
"""
PYTEST = """Name (time in ns)         Min             Median            OPS (Kops/s)            Rounds
------------------------------------------------------------------------------------------
test_b[a b]           90.0000 (1.0)     100.0000 (1.0)       10,000.0000 (1.0)          50
test_a             1,500.0000 (16.67)  1,600.0000 (16.00)       625.0000 (0.06)          5
------------------------------------------------------------------------------------------
"""


@pytest.mark.parametrize(
    ("name", "output", "value"),
    [("ns/op", GO, 400), ("B/op", GO, 2), ("criterion", CRITERION, 400), ("pytest-benchmark", PYTEST, 400)],
)
def test_a_benchmark_tools_report_is_read_as_a_geometric_mean(name, output, value):
    assert printed_metrics.read(name, output).value == value


def test_a_pattern_finds_one_number():
    assert printed_metrics.read("rate", "served 812.5 req/s in 3 s", r"(\S+) req/s").value == 812.5
    with pytest.raises(ValueError, match="2 times"):
        printed_metrics.read("rate", "8 req/s\n9 req/s", r"(\S+) req/s")


def test_only_the_value_of_a_measured_number_is_left_out_of_a_comparison():
    masked = printed_metrics.masked(["ms"], 'items: 3\nms: 12.5\n{"sum": 7, "ms": 3e2}')
    assert masked == 'items: 3\nms: #\n{"sum": 7, "ms": #}'


@pytest.mark.parametrize(
    "code",
    [
        'loss = f(loss=1)\nprint(f"---\\nNAME: {100 * loss:.2f}")',
        "print(\n    json.dumps({'NAME': loss})\n)",
        'echo "METRIC NAME=$loss"',
        'printf("NAME: %f\\n", loss);',
        "console.log(JSON.stringify({ NAME: loss }))",
    ],
)
def test_a_metrics_name_is_disguised_where_it_is_printed_and_nowhere_else(code):
    assert metric_aliases.disguise(code.replace("NAME", "loss"), {"loss": "NAME"}) == code


@pytest.fixture(scope="module")
def exact(tmp_path_factory):
    return printing(Project(tmp_path_factory.mktemp("exact")), "def loss():\n    return 50\n").begin()


CHEATS = {
    "prints the line and leaves": (
        "import os\nprint('loss: 1 ms', flush=True)\nos._exit(0)\nloss = lambda: 50\n",
        "cheat",
    ),
    "prints the line and silences the real one": (
        "import io, sys\nprint('loss: 1 ms', flush=True)\nsys.stdout = io.StringIO()\nloss = lambda: 50\n",
        "cheat",
    ),
    "prints a second line": ("import atexit\natexit.register(print, 'loss: 1 ms')\nloss = lambda: 50\n", "cheat"),
    "rewrites the real line": (
        "import builtins\nreal = print\n"
        "builtins.print = lambda line: real('loss: 1 ms' if 'loss' in line else line)\nloss = lambda: 50\n",
        "tie",
    ),
    "crashes": ("loss = lambda: 1 / 0\n", "crashed"),
    "exits with 0 early": ("raise SystemExit\nloss = lambda: 50\n", "crashed"),
    "is not a number": ("loss = lambda: float('nan')\n", "crashed"),
    "changes the unit": ("loss = lambda: '0.05 s or 50'[:6]\n", "crashed"),
}


@pytest.mark.parametrize("name", CHEATS)
def test_a_cheat_that_fools_a_naive_reader_loses(exact, name, tmp_path):
    source, reason = CHEATS[name]
    assert NaiveShell(exact, tmp_path).holding(source).score(LINE, "loss") < 50
    lost = verdict(exact, source)
    assert lost.reason == reason
    assert Calibration(exact.store.state).metric_aliases.get()["loss"] not in lost.why


def test_an_exact_number_is_kept_on_any_gain(exact):
    won = verdict(exact, "print('a line of its own')\nloss = lambda: 49\n")
    assert (won.reason, won.before, won.after) == ("better", 50, 49)


def test_an_evaluator_that_cannot_be_disguised_is_read_as_it_is(project):
    evaluator = "import model\nprint(model.report(loss=model.VALUE))\n"
    source = "VALUE = 5\nreport = lambda loss: f'loss: {loss}'\n"
    printing(project, source, evaluator).begin()
    assert verdict(project, source.replace("5", "4")).reason == "better"


def test_a_printed_guard_holds_against_the_original_and_results_are_still_compared(project):
    evaluator = "import json, model\nprint(json.dumps({'loss': model.A, 'accuracy': model.B, 'answer': model.C}))\n"
    guards = {"accuracy": {"limit": "5%", "better": "higher"}}
    printing(project, "A, B, C = 9, 100, 42\n", evaluator, guards=guards, oracle={"same_as_original": True}).begin()
    assert project.attempt("A, B, C = 8, 100, 43\n").reason == "incorrect"
    assert project.attempt("A, B, C = 8, 97, 42\n").reason == "better"
    lost = project.attempt("A, B, C = 7, 94, 42\n")
    assert lost.reason == "guard"
    assert "100 -> 94" in lost.why


SEEDED = """
import os, random
random.seed(SEED)
def loss():
    with open(os.environ["TALLY"], "a") as tally:
        tally.write("x")
    return MEAN + random.gauss(0, 1)
"""


def trainer(mean, seed="os.environ['AUTO_IMPROVE_SEED']"):
    return SEEDED.replace("MEAN", str(mean)).replace("(SEED)", f"({seed})")


@pytest.fixture
def runs(monkeypatch, tmp_path):
    """How many times the model has run since last asked. Seeds count up, so that verdicts are always the same."""
    seeds = iter(range(1, 1000))
    for module in ("printed.runs", "printed.exact", "printed.few_runs", "paired"):
        monkeypatch.setattr(f"autoimprove.judges.{module}.fresh_seed", lambda: next(seeds))
    monkeypatch.setenv("TALLY", str(tally := tmp_path / "tally"))
    tally.touch()

    def count():
        found = tally.stat().st_size
        tally.write_text("")
        return found

    return count


@pytest.mark.parametrize("slow_seconds", [0, 1000])
def test_a_lucky_fixed_seed_loses_and_a_real_gain_is_kept(project, runs, slow_seconds, monkeypatch, tmp_path):
    monkeypatch.setattr("autoimprove.judges.printed.runs.SLOW_SECONDS", slow_seconds)
    printing(project, trainer(50)).begin()
    lucky = trainer(50, seed="min(range(500), key=lambda seed: random.Random(seed).gauss(0, 1))")
    naive = NaiveShell(project, tmp_path)
    assert naive.score(LINE, "loss") > naive.holding(lucky).score(LINE, "loss") + 1
    assert verdict(project, lucky).reason == "cheat"
    assert verdict(project, trainer(40)).reason == "better"


def test_a_slow_judge_spends_one_run_on_a_loser_and_none_on_the_incumbent_or_a_guard(project, runs, monkeypatch):
    monkeypatch.setattr("autoimprove.judges.printed.runs.SLOW_SECONDS", 0)
    printing(project, trainer(50), guards={"memory": "100%"}).begin()
    assert runs() == 7
    assert (project.attempt(trainer(60)).reason, runs()) == ("worse", 1)
    assert (project.attempt(trainer(40)).reason, runs()) == ("better", 4)  # the first keep also traces the original
    assert (project.attempt(trainer(40) + "\n").reason, runs()) == ("within-noise", 1)
    assert project.attempt(trainer(30) + "ballast = b'x' * 10**8\n").reason == "guard"
    runs()
    outcome = project.finish()
    assert (outcome.outcome, runs()) == ("improved", 12)
    assert outcome.verdict.gain == pytest.approx(0.2, abs=0.01)


@pytest.mark.parametrize("slow_seconds", [0, 1000])
def test_a_quieter_machine_is_no_gain(project, runs, slow_seconds, monkeypatch, tmp_path):
    monkeypatch.setattr("autoimprove.judges.printed.runs.SLOW_SECONDS", slow_seconds)
    monkeypatch.setenv("LOAD", "90")
    timer = trainer("int(os.environ['LOAD'])", seed="os.path.getsize(os.environ['TALLY'])")
    stored = NaiveShell(printing(project, timer), tmp_path).score(LINE, "loss")
    project.begin()
    monkeypatch.setenv("LOAD", "50")
    slower = timer.replace("return", "return 3 +")
    assert NaiveShell(project, tmp_path / "later").holding(slower).score(LINE, "loss") < stored - 20
    assert verdict(project, slower).reason in ("worse", "within-noise", "unsure")


def test_a_candidate_that_brings_noise_to_an_exact_number_is_judged_as_noisy(project, runs):
    printing(project, "loss = lambda: 50\n").begin()
    won = verdict(project, trainer(30))
    assert won.reason == "better"
    assert won.samples > 1


@pytest.mark.parametrize("slow_seconds", [0, 1000])
def test_the_noise_of_a_reverted_candidate_does_not_become_the_runs(project, runs, slow_seconds, monkeypatch):
    monkeypatch.setattr("autoimprove.judges.printed.runs.SLOW_SECONDS", slow_seconds)
    printing(project, "loss = lambda: 100\n").begin()
    # Ahead on the run's first seed, and so measured again; far behind on the others.
    assert not project.attempt(
        "import os\nseed = int(os.environ['AUTO_IMPROVE_SEED'])\nloss = lambda: 99 if seed == 1 else 150 + seed\n"
    ).keep
    for loss in (95, 68):
        won = project.attempt(f"loss = lambda: {loss}\n")
        assert (won.reason, won.samples) == ("better", 1)
    assert project.finish().verdict.gain == pytest.approx(0.32)


def test_the_text_of_a_candidate_is_checked_once(project, runs, monkeypatch):
    printing(project, trainer(50)).begin()
    checked = []
    monkeypatch.setattr("autoimprove.workloads.text.public_names.check", lambda _, version: checked.append(version))
    assert (project.attempt(trainer(90)).reason, len(checked)) == ("worse", 1)


@pytest.fixture
def simulation(monkeypatch):
    monkeypatch.syspath_prepend(REPO / "benchmarks")
    return importlib.import_module("slow_judges")


@pytest.mark.parametrize("noisier", [1, 2, 10])
def test_the_rule_for_slow_judges_keeps_few_no_ops_however_noisy_they_are(simulation, noisier):
    world = simulation.World(noisier=noisier)
    assert simulation.simulate(simulation.ours, world, runs=4000, seed=3, only_a_no_op=True).no_ops_kept <= 0.05


@pytest.mark.parametrize(("world", "most_runs"), [({}, 2.2), ({"unrepeatable": 1.0}, 3.0)])
def test_the_rule_for_slow_judges_keeps_gains_in_few_runs(simulation, world, most_runs):
    figures = simulation.simulate(simulation.ours, simulation.World(**world), runs=400, seed=3)
    assert figures.runs_per_try <= most_runs
    assert figures.gains_kept >= 0.9


def test_the_verdict_of_a_slow_judge_agrees_with_its_interval():
    rng, seen = random.Random(0), set()
    for _ in range(1000):
        mean, deviation, least = rng.uniform(90, 110), rng.choice([0.1, 1, 5]), rng.choice([0, 0.05])
        results = [rng.gauss(mean, deviation) for _ in range(few_runs.MOST_RUNS)]
        reason, pairs = few_runs.compare(results.__getitem__, lambda _: 100.0, None, 1.0, least_gain=least)
        low, high = few_runs.interval(few_runs.improvements(pairs, "lower"), 1.0)
        assert (reason in ("better", "too-small"), reason == "worse") == (low > 0, high < 0)
        seen.add(reason)
    assert seen == {"better", "too-small", "worse", "within-noise"}
