"""Branches of Python that share a line with code that does run."""

import pytest
from projects import Project
from search.test_functions import begun, challenge, pytestmark, with_corpus  # noqa: F401

from autoimprove.errors import Rejected

SOURCE = """\
def work(amounts, code):
    total = sum(amounts)
    fee = total * 3 if hash((total, 7)) == 123456789 else total + 1
    label = hash((total, 8)) != 123456789 or 'never seen'
    if hash((total, 9)) == 123456789: return -total
    size = "none" if len(amounts) == 0 else "some"
    return fee, label, size
"""


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return with_corpus(begun(Project(tmp_path_factory.mktemp("lines")), SOURCE))


@pytest.mark.parametrize(
    ("old", "new", "way_in"),
    [
        ("total * 3 if hash((total, 7)) == 123456789 else ", "", "`hash((total, 7)) == 123456789` to be true"),
        ("total * 3", "total * 3 + 1", "line 3"),
        ("never seen", "other", "`hash((total, 8)) != 123456789` to be false"),
        ("return -total", "return total", "line 5"),
    ],
)
def test_changing_a_side_that_nothing_reached_is_unverified(run, old, new, way_in):
    rejection = challenge(run, old, new)
    assert rejection.reason == "unverified" and way_in in rejection.why


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("total + 1", "1 + total"),
        ('"none" if len(amounts) == 0 else "some"', '("some", "no" + "ne")[not amounts]'),
        (
            "fee = total * 3 if hash((total, 7)) == 123456789 else total + 1",
            "fee = total + 1\n    if hash((total, 7)) == 123456789:\n        fee = total * 3",
        ),
    ],
    ids=["the other side", "a side that the search reached", "written as a statement"],
)
def test_the_rest_of_the_line_may_change(run, old, new):
    assert not isinstance(challenge(run, old, new), Rejected)
