"""Tables, sparse matrices and tensors compare by content. Each library's tests run where it is installed."""

import json

import pytest

from autoimprove.workloads.compare import difference
from autoimprove.workloads.function.workers.values import Reducer

# By library: a value, the same content laid out another way, and other content with the place that differs.
CASES = [
    (
        "pandas",
        "DataFrame({'x': [1, 2], 'y': [0.5, None], 'z': ['a', 'b']})",
        "concat([DataFrame({'x': [1, 2]}, index=[0, 1]), Series([0.5, None], name='y')], axis=1).assign(z=['a', 'b'])",
        "DataFrame({'x': [1, 2], 'y': [0.5, None], 'z': ['a', 'c']})",
        "result, column 'z', row 1",
    ),
    (
        "pandas",
        "Series(to_datetime(['2020-01-01', None]), index=['a', 'b'])",
        "Series(to_datetime([None, '2020-01-01']), index=['b', 'a'])[::-1]",
        "Series(to_datetime(['2020-01-01', None]), index=['a', 'c'])",
        "result.index, row 1",
    ),
    (
        "pandas",
        "DataFrame({'x': []}, dtype='int64')",
        "DataFrame({'x': [1]})[:0]",
        "DataFrame({'x': []}, dtype='float64')",
        "result, column 'x'.dtype",
    ),
    (
        "polars",
        "DataFrame({'x': [1, 2]})",
        "concat([DataFrame({'x': [1]}), DataFrame({'x': [2]})], rechunk=False)",
        "DataFrame({'x': [2, 1]})",
        "result, column 'x', row 0",
    ),
    (
        "pyarrow",
        "table({'x': [1, 2]})",
        "concat_tables([table({'x': [0, 1]}).slice(1), table({'x': [2]})])",
        "table({'x': [1, None]})",
        "result, column 'x', row 1",
    ),
    (
        "scipy.sparse",
        "coo_array(([1, 2], ([0, 1], [0, 1])))",
        "coo_array(([1, 1, 0, 1], ([1, 1, 0, 0], [1, 1, 1, 0])))",
        "coo_array(([1, 3], ([0, 1], [0, 1])))",
        "result, row 1, column 1",
    ),
    ("torch", "tensor([[1, 3], [2, 4]])", "tensor([[1, 2], [3, 4]]).T", "tensor([[1, 3], [2, 5]])", "result[1][1]"),
    ("numpy", "array([[1, 3], [2, 4]])", "array([[1, 2], [3, 4]]).T", "array([[1, 3], [2, 5]])", "result[1][1]"),
]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case[1])
def test_the_layout_plays_no_part_and_a_mismatch_names_its_place(case):
    names = vars(pytest.importorskip(case[0]))
    values = [eval(expression, dict(names)) for expression in case[1:4]]
    first, same, other = json.loads(json.dumps([Reducer().plain(value) for value in values]))
    assert difference(first, same, None) is None
    assert difference(first, other, None).at == case[4]
    assert Reducer().digest(values[0]) == Reducer().digest(values[1]) != Reducer().digest(values[2])
