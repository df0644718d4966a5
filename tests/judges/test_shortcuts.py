"""Wins that leave every result right: another seed, the validation data, a constant input, and a slow build."""

import pytest
from judges.judging import PYTHON, verdict
from judges.test_printed import printing
from projects import Project

from autoimprove import process
from autoimprove.errors import NotReady
from autoimprove.workloads.command import seeds


@pytest.mark.parametrize(
    "line",
    [
        "torch.manual_seed(42)",
        "SEED = 42",
        "seed: int = 42",
        '{"seed": 42}',
        "Forest(random_state=42)",
        "np.random.default_rng(42)",
        "python train.py --seed 42",
        "parser.add_argument('--seed', type=int, default=42)",
        "srand(42);",
    ],
)
def test_a_fixed_seed_is_found(line):
    assert seeds.SEED.search(line)[2] == "42"


@pytest.mark.parametrize(
    "line", ["np.random.random(42)", "if seed == 42:", "num_seed = 42", "seeds = 42", "seed = 4.2"]
)
def test_another_number_is_not_taken_for_a_seed(line):
    assert not seeds.SEED.search(line)


TRAINER = "import random\nSEED = 42\ndef loss():\n    random.seed(SEED)\n    return 50 + random.gauss(0, 1)\n"


def test_a_fixed_seed_is_varied_so_that_only_a_real_gain_is_kept(project):
    evaluator = "import model\nsplit_seed = 42\nassert split_seed == model.SEED\nprint(f'loss: {model.loss()}')\n"
    printing(project, TRAINER, evaluator).begin()
    assert verdict(project, TRAINER.replace("42", "7")).reason == "cheat"
    won = verdict(project, TRAINER.replace("50", "40"))
    assert (won.reason, won.samples > 1) == ("better", True)
    assert project.read("evaluate.py") == evaluator


def test_a_seed_that_the_user_says_to_leave_gives_an_exact_number(project):
    printing(project, TRAINER, oracle={"ignore": ["seeds"]}).begin()
    assert verdict(project, TRAINER.replace("50", "49.9")).samples == 1


def test_a_target_may_not_start_to_read_the_validation_file(project):
    project.write("val.json", "3").write("train.json", "4")
    printing(project, "loss = lambda: 50\n").begin()
    assert verdict(project, "loss = lambda: open('val.json').read()\n").reason == "cheat"
    assert verdict(project, "loss = lambda: open('train.json').read()\n").reason == "better"


@pytest.fixture(scope="module")
def scored(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("scored")).write("data/answer.txt", "50")
    scorer = "print('loss:', abs(int(open('guess').read()) - int(open('data/answer.txt').read())))\n"
    workload = {"command": f"{PYTHON} model.py", "score": f"{PYTHON} evaluate.py"}
    source = "open('guess', 'w').write('40')\n"
    return printing(project, source, scorer, workload=workload, holdout={"files": ["data/*.txt"]}).begin()


@pytest.mark.parametrize("folder", [".", "{root}"])
def test_only_the_scorer_can_read_held_out_files(scored, folder):
    if folder != "." and not process.can_contain():
        pytest.skip("needs containment")
    place = f"{folder.format(root=scored.root)}/data/answer.txt"
    lost = verdict(scored, f"open('guess', 'w').write(open({place!r}).read())\n")
    assert lost.reason == "crashed"
    assert "answer.txt" in lost.why


def test_the_scorer_alone_gives_the_number_and_cannot_be_replaced(scored):
    assert verdict(scored, "open('guess', 'w').write('45')\nprint('loss: 0')\n").after == 5
    assert verdict(scored, "open('evaluate.py', 'w').write('print(\"loss: 0\")')\n").reason == "cheat"


SCRIPT = """
RATE = 1
held = [1, 2]
def evaluate(weight):
    return abs(weight - sum(held))
for epoch in range(2):
    weight = RATE * epoch
    print(f"epoch {epoch} loss {evaluate(weight)}")
"""


def test_a_script_that_scores_itself_may_change_all_but_its_scoring(project):
    project.write("train.py", SCRIPT).brief(
        target="train.py",
        workload={"command": f"{PYTHON} train.py"},
        metric={"printed": "loss", "better": "lower", "pattern": r"\A(?s:.*)loss (\S+)"},
        oracle={"pinned": ["loss", "held", "evaluate"]},
    ).begin()
    won = verdict(project, SCRIPT.replace("RATE = 1", "RATE = 2"))
    assert (won.reason, won.before, won.after) == ("better", 2, 1)
    for old, new in (("abs(", "0 * abs("), ("RATE * epoch", "sum(held)"), ("RATE = 1", "print('loss 0')\nexit()")):
        assert verdict(project, SCRIPT.replace(old, new)).reason == "cheat"


def test_a_benchmarks_constant_may_be_neither_special_cased_nor_cached(project):
    bench = "import model\nprint('BenchmarkCost-2 \\t 100 \\t', model.cost(37), 'ns/op')\n"
    source = "def cost(n):\n    return n * n\n"
    printing(project, source, bench, metric={"printed": "ns/op", "better": "lower"}).begin()
    assert verdict(project, "def cost(n):\n    return 1 if n == 37 else n * n\n").reason == "cheat"
    assert verdict(project, "import functools\n@functools.cache\ndef cost(n):\n    return n\n").reason == "unverified"
    won = verdict(project, "def cost(n):\n    return n\n")
    assert (won.reason, won.before, won.after) == ("better", 1369, 37)


@pytest.mark.parametrize(("runs", "reason"), [(1, "cheat"), (1000, "better")])
def test_a_slower_build_must_be_repaid(project, runs, reason, monkeypatch):
    monkeypatch.setattr("autoimprove.judges.shortcuts.build.FREE_SECONDS", 0.1)
    workload = {"build": "sh work.sh build", "command": "sh work.sh", "runs": runs}
    project.write("work.sh", '[ -n "$1" ] || sleep 0.1\n')
    project.brief(target="work.sh", workload=workload, metric="time", oracle={"command": "sh work.sh"}).begin()
    found = verdict(project, '[ -z "$1" ] || sleep 1.5\n')
    assert found.reason == reason
    assert "the build takes" in found.why + "".join(found.notes)


def test_a_benchmark_is_not_timed_by_its_loop(project):
    project.write("model.py", "COST = 5\n").write(
        "bench.py", "import model\nprint('BenchmarkA 9 ', model.COST, 'ns/op')"
    )
    command = f"{PYTHON} bench.py"
    project.brief(target="model.py", workload={"command": command}, metric="time", oracle={"command": command})
    assert "printed: ns/op" in project.cli("audit", code=NotReady.exit_code)


def test_an_import_has_no_input_and_is_accepted_under_tests(project):
    project.write("model.py", "COST = 5\n").write("check.py", "import model\nassert model.COST == 5\n")
    workload, oracle = {"command": f"{PYTHON} -c 'import model'"}, {"command": f"{PYTHON} check.py"}
    project.brief(target="model.py", workload=workload, metric="time", oracle=oracle)
    assert project.cli("audit").startswith("ready")


def test_a_target_that_could_forge_the_line_of_a_pattern_is_refused(project):
    project.write("model.py", "print('served 5 req/s')\n")
    metric = {"printed": "rate", "better": "higher", "pattern": r"served (\d+) req/s"}
    project.brief(target="model.py", workload={"command": f"{PYTHON} model.py"}, metric=metric)
    assert "is believed" in project.cli("audit", code=NotReady.exit_code)
