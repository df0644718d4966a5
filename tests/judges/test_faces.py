"""Private fields may change if the public face does not, and work put off until it is read is paid for."""

import pytest
from judges.comparing import comparing
from projects import Project

RELEASE = """
    import weakref
    class Part:
        def __init__(self, number, owner):
            self.number, self.owner = number, weakref.ref(owner)

    class Release:
        def __init__(self, numbers):
            self._numbers = list(numbers)
            self._key = sorted(numbers)
            self.first = Part(numbers[0], self)
        @property
        def largest(self):
            return max(self._numbers)
        @property
        def reverse(self):
            return Release(self._numbers[::-1])
        def __iter__(self):
            return iter(self._numbers)
        def __lt__(self, other):
            return self._key < other._key

    def work(numbers):
        return Release(numbers)
"""


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    with comparing(Project(tmp_path_factory.mktemp("release")), RELEASE) as compared:
        yield compared


def test_private_fields_may_change_or_become_lazy(release):
    lazy = "@property\n    def _key(self):\n        return sorted(self._numbers)\n    def __lt__"
    assert (
        release.verdict("list(numbers)", "tuple(numbers)", "self._key = sorted(numbers)", "", "def __lt__", lazy) == ""
    )


@pytest.mark.parametrize(
    ("named", "edit"),
    [
        (".iter()", ("iter(self._numbers)", "iter(self._key)")),
        ("result.largest", ("max(self", "min(self")),
        ("comparison with the previous result", ("sorted(numbers)", "0")),
    ],
)
def test_a_face_that_shows_something_else_loses(release, named, edit):
    assert named in release.verdict(*edit)


def test_work_put_off_until_a_property_is_read_is_no_gain(project):
    source = """
        class Sum:
            def __init__(self, number):
                self._total = sum(range(300_000 + number))
            @property
            def total(self):
                return self._total
        def work(numbers):
            return Sum(numbers[0])
    """
    lazy = ("sum(range(300_000 + number))", "number", "return self._total", "return sum(range(300_000 + self._total))")
    with comparing(project, source) as compared:
        times = compared.timed(*lazy).values["time"]
        assert times.after > 0.3 * times.before  # without the charge it would be a thousandth


BAG = """
    class Bag:
        def __init__(self, numbers):
            self._items = sorted(numbers)
        def __len__(self):
            return len(self._items)
        def has(self, number):
            return number in self._items
    def work(numbers):
        return Bag(numbers)
"""


def test_data_that_only_a_method_shows_may_not_change(project):
    with comparing(project, BAG) as compared:
        lost = compared.verdict("sorted(numbers)", "[0] * len(numbers)")
        assert lost.startswith("unverified") and "`has`" in lost and "wrapper" in lost


def test_such_data_may_change_its_type_if_the_face_shows_it(project):
    listed = BAG.replace("def __len__(self):", "def __repr__(self):").replace(
        "len(self._items)", "str(sorted(self._items))"
    )
    with comparing(project, listed) as compared:
        assert compared.verdict("sorted(numbers)", "set(numbers)") == ""
        assert compared.verdict("sorted(numbers)", "list(numbers)").startswith("unverified")


def test_an_address_in_the_text_of_an_argument_is_no_difference(project):
    source = """
        class Metric:
            def __repr__(self):
                return f"Metric({work!r}, {id(self)})"
        def work(metric):
            return 1
    """
    inputs = "from work import Metric\ndef generate(rng):\n    return (Metric(),)\n"
    with comparing(project, source, inputs=inputs) as compared:
        assert compared.verdict("return 1", "return 2 - 1") == ""
