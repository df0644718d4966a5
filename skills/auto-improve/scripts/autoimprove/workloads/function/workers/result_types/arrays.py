"""NumPy, SciPy sparse and torch, by content: strides, storage order and stored zeros play no part."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from .forms import Fields, Items


def _array(array: Any) -> Fields:
    return Fields({"dtype": str(array.dtype), "shape": list(array.shape), "": Items(array)})


def _sparse(matrix: Any) -> Fields:
    canonical = matrix.tocsr(copy=True)
    canonical.sum_duplicates()  # which also sorts
    canonical.eliminate_zeros()
    cells = canonical.tocoo()
    places = zip(cells.row.tolist(), cells.col.tolist())
    values = {f"row {row}, column {column}": value for (row, column), value in zip(places, cells.data.tolist())}
    return Fields({"dtype": str(matrix.dtype), "shape": list(matrix.shape), "": Fields(values)})


def _tensor(tensor: Any) -> Fields:
    items = tensor.detach().to_dense().cpu().tolist()
    fields = Fields(dtype=str(tensor.dtype), shape=list(tensor.shape), device=tensor.device.type)
    return Fields(fields, requires_grad=tensor.requires_grad, **{"": items})


READERS: dict[str, Callable[[Any], Any]] = {
    "numpy.ndarray": _array,
    "numpy.generic": _array,
    "scipy.spmatrix": _sparse,
    "scipy.sparray": _sparse,
    "torch.Tensor": _tensor,
}
