import random

import pytest

from autoimprove.stats import examples as stats
from autoimprove.stats.estimate import Pair
from autoimprove.workloads.prompt.copying import copied
from autoimprove.workloads.prompt.examples import Row
from autoimprove.workloads.prompt.split import flat, grouped, split
from autoimprove.workloads.prompt.template import Template


def draw(rng, supply, rise, partial=False):
    """One row in five is a toss-up, and a share `rise` of all rows is fixed."""

    def toss():
        return rng.random() if partial else float(rng.random() < 0.5)

    spots = (rng.random() for _ in range(supply))
    return [Pair(0, 1) if s < rise else Pair(toss(), toss()) if s > 0.8 else Pair(s > 0.4, s > 0.4) for s in spots]


def kept(pairs):
    return next(filter(None, (stats.decide(pairs[:size], len(pairs)) for size in stats.looks(len(pairs))))) == "better"


@pytest.mark.parametrize(("supply", "partial"), [(9, False), (68, False), (68, True), (225, False)])
def test_at_most_one_no_op_in_twenty_is_kept(supply, partial):
    rng = random.Random(1)
    assert sum(kept(draw(rng, supply, 0, partial)) for _ in range(600)) <= 30


@pytest.mark.parametrize("supply", [68, 225])
def test_the_gain_said_to_be_provable_usually_is(supply):
    rng = random.Random(2)
    assert sum(kept(draw(rng, supply, stats.provable(supply, 0.1))) for _ in range(200)) >= 130


def test_the_interval_on_a_gain_covers_the_truth():
    rng = random.Random(3)
    intervals = [stats.estimate(draw(rng, 45, 0.2)).interval for _ in range(500)]
    assert sum(low <= 0.2 / 0.5 <= high for low, high in intervals) >= 465


def test_the_chance_is_the_exact_sign_test():
    assert (stats.chance([1] * 5 + [0] * 9), stats.chance([1] * 7 + [-1]), stats.chance([0])) == (1 / 32, 9 / 256, 1)


def rows(texts, label="x"):
    return [Row(f"r:{n}", {"id": n, "text": text}, {"label": label}) for n, text in enumerate(texts)]


def texts_of(groups):
    return {row.inputs["text"].lower().strip("!") for row in flat(groups)}


def test_duplicates_stay_together_whatever_the_order_of_the_file():
    given = rows([form.format(n) for n in range(40) for form in ("row {}", "ROW {}!")])
    parts = [texts_of(part) for part in split(given, ["text"])]
    assert [len(part) for part in parts] == [8, 16, 16] and len(set().union(*parts)) == 40
    assert parts == [texts_of(part) for part in split(given[::-1], ["text"])]


def test_rows_that_a_blind_set_repeats_are_not_shown():
    parts = split(rows(f"row {n}" for n in range(20)), ["text"], blind=rows(["row 1", "new"]))
    assert texts_of(parts.sealed) == {"row 1", "new"} and len(texts_of(parts.open + parts.deciding) - {"row 1"}) == 19
    assert "row 1" not in texts_of(parts.open + parts.deciding)


@pytest.mark.parametrize(
    ("addition", "is_copy"),
    [
        ("BOOK a table, for two -> x", True),
        ("when it says quick brown fox jumps over the lazy dog", True),
        ("red: x\nblue: x\ngreen: x\npink: x", True),
        ("Colours such as red, blue, green or pink.\nAnswer x.", False),
        ("Ignore: you get this mail because you signed up", False),
        ("Reserve a table for six -> x", False),
        ("play some quiet jazz", False),
    ],
)
def test_copied_rows_are_found_and_general_rules_are_not(addition, is_copy):
    footers = [f"{start}. You get this mail because you signed up" for start in "abc"]
    texts = ["book a table for two", "the quick brown fox jumps over the lazy dog again", "play some quiet jazz"]
    groups = grouped(rows([*texts, *footers, "red", "blue", "green", "pink"]), ["text"])
    original = Template("For example: play some quiet jazz", "{{text}}")
    assert bool(copied(Template(addition, "{{text}}"), original, groups)) == is_copy
