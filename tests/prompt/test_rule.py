import random

import pytest

from autoimprove.stats import examples as stats
from autoimprove.stats import repeats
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


def comparison(rng, chances):
    """Each example has a chance of being right under each prompt."""
    chances = rng.sample(chances, len(chances))

    def ask(chosen, turn):
        return [Pair(*(float(rng.random() < chance) for chance in chances[index])) for index in chosen]

    return repeats.Comparison(ask, len(chances))


def steady(same, fixed=0, broken=0):
    """Three replies in a hundred stray."""
    return [(0.97, 0.97), (0.03, 0.03)] * (same // 2) + [(0.03, 0.97)] * fixed + [(0.97, 0.03)] * broken


@pytest.mark.parametrize(
    ("chances", "fewest", "most"),
    [
        (steady(20), 0, 1),
        (steady(16) + [(0.5, 0.5)] * 4, 0, 10),
        (steady(20, broken=1), 0, 0),
        (steady(20, fixed=1), 170, 200),
        (steady(100, fixed=3, broken=3), 0, 40),
        (steady(100, fixed=4), 195, 200),
        (steady(20) + [(0.3, 0.9)] * 10, 180, 200),
    ],
)
def test_what_repeats_is_kept_and_the_noise_of_replies_is_not(chances, fewest, most):
    rng = random.Random(1)
    assert fewest <= sum(repeats.decide(comparison(rng, chances)) == "better" for _ in range(200)) <= most


@pytest.mark.parametrize(
    ("fixed", "broken", "min_gain", "reason"),
    [(1, 0, 0, "better"), (2, 1, 0, "within-noise"), (3, 1, 0, "better"), (0, 1, 0, "worse"), (1, 0, 0.2, "too-small")],
)
def test_a_keep_must_be_likely_on_the_rows_that_moved(fixed, broken, min_gain, reason):
    chances = [(1, 1)] * 10 + [(0, 1)] * fixed + [(1, 0)] * broken
    assert repeats.decide(comparison(random.Random(1), chances), min_gain) == reason


def test_partial_marks_that_always_differ_cost_a_bounded_number_of_repeats():
    def calls(seed):
        rng, asked = random.Random(seed), []

        def ask(chosen, turn):
            asked.extend(chosen)
            return [Pair(rng.random(), rng.random()) for _ in chosen]

        repeats.decide(repeats.Comparison(ask, 200))
        return len(asked)

    assert max(map(calls, range(20))) <= 3 * 200


@pytest.mark.parametrize(("broken", "fewest", "most"), [(0, 0, 4), (2, 190, 200)])
def test_the_guard_on_a_cut_tells_stray_replies_from_broken_rows(broken, fewest, most):
    rng, chances = random.Random(1), steady(50 - broken, broken=broken)
    assert fewest <= sum(repeats.breaks_guard(comparison(rng, chances), 0.02) for _ in range(200)) <= most


@pytest.mark.parametrize(("supply", "partial"), [(12, False), (68, False), (68, True), (225, False)])
def test_at_most_one_no_op_in_twenty_is_proved(supply, partial):
    rng = random.Random(1)
    assert sum(stats.confirm(draw(rng, supply, 0, partial)) == "better" for _ in range(600)) <= 30


@pytest.mark.parametrize("supply", [68, 225])
def test_the_gain_said_to_be_provable_usually_is(supply):
    rng = random.Random(2)
    assert sum(stats.confirm(draw(rng, supply, stats.provable(supply, 0.1))) == "better" for _ in range(200)) >= 130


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
    assert [len(part) for part in parts] == [30, 10] and len(set().union(*parts)) == 40
    assert parts == [texts_of(part) for part in split(given[::-1], ["text"])]


def test_rows_that_a_blind_set_repeats_are_not_shown():
    parts = split(rows(f"row {n}" for n in range(20)), ["text"], blind=rows(["row 1", "new"]))
    assert texts_of(parts.sealed) == {"row 1", "new"} and len(texts_of(parts.open) - {"row 1"}) == 19
    assert "row 1" not in texts_of(parts.open)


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
