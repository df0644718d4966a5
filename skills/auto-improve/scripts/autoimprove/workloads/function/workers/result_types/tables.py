"""pandas, Polars and Arrow, by content: blocks, chunks and the kind of index object play no part."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

from .forms import Fields, Items

Reader = Callable[[Any], Fields]


def _column(dtype: Any, items: Any) -> Fields:
    return Fields({"dtype": str(dtype), "": Items(items, "rows")})


def _table(columns: Iterable[tuple[Any, Any]], read: Reader) -> Fields:
    table = Fields(columns=[])
    for name, column in columns:
        table["columns"].append(name)
        label = f"column {name!r}"
        table[f"{label} at {len(table)}" if label in table else label] = read(column)
    return table


def _pandas_column(column: Any) -> Fields:
    dtype = column.dtype
    if type(dtype).__module__.startswith("numpy") and dtype.kind in "biufc":
        return _column(dtype, column.to_numpy())
    read = _column(dtype, column.tolist())
    if hasattr(dtype, "categories"):
        read["dtype"] += f" of {dtype.categories.tolist()}{', ordered' * bool(dtype.ordered)}"
    return read


def _pandas_index(index: Any) -> Fields:
    return Fields(_pandas_column(index), names=list(index.names))


def _pandas_series(series: Any) -> Fields:
    return Fields(_pandas_column(series), name=series.name, index=_pandas_index(series.index))


def _pandas_frame(frame: Any) -> Fields:
    table = _table(frame.items(), _pandas_column)
    return Fields(table, index=_pandas_index(frame.index), column_names=list(frame.columns.names))


def _polars_column(column: Any) -> Fields:
    return _column(column.dtype, column.to_list())


def _polars_frame(frame: Any) -> Fields:
    return _table(frame.to_dict().items(), _polars_column)


def _polars_query(query: Any) -> Fields:
    raise TypeError("a LazyFrame has not done its work yet; measure a wrapper that calls `collect()`")


def _arrow_column(column: Any) -> Fields:
    return _column(column.type, column.to_pylist())


def _arrow_table(table: Any) -> Fields:
    return _table(zip(table.schema.names, table.columns), _arrow_column)


READERS: dict[str, Callable[[Any], Any]] = {
    "pandas.DataFrame": _pandas_frame,
    "pandas.Series": _pandas_series,
    "pandas.Index": _pandas_index,
    "pandas.ExtensionArray": _pandas_column,
    **dict.fromkeys(("pandas.Timestamp", "pandas.Timedelta", "pandas.Period", "pandas.Interval"), str),
    **dict.fromkeys(("pandas.NaTType", "pandas.NAType", "pyarrow.Schema", "pyarrow.DataType"), str),
    "polars.DataFrame": _polars_frame,
    "polars.Series": lambda series: Fields(_polars_column(series), name=series.name),
    "polars.LazyFrame": _polars_query,
    **dict.fromkeys(("pyarrow.Table", "pyarrow.RecordBatch"), _arrow_table),
    **dict.fromkeys(("pyarrow.Array", "pyarrow.ChunkedArray"), _arrow_column),
    "pyarrow.Scalar": lambda scalar: Fields({"dtype": str(scalar.type), "": scalar.as_py()}),
}
