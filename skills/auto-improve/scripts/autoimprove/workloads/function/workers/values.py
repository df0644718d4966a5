"""Reduce any result to exact types and plain data, without trusting its own idea of equality."""

from __future__ import annotations

import _pickle
import io
import json
from collections.abc import Iterator, MappingView
from typing import Any

CONTAINERS = (list, tuple, set, frozenset)
BUILT_IN: tuple[Any, ...] = (dict, *CONTAINERS, str, bytes, bytearray, int, float)
AS_TEXT = {"decimal.Decimal", "builtins.slice", "builtins.ellipsis"}
MOMENTS = {"datetime.datetime", "datetime.date", "datetime.time"}
NAMED = {"builtins.function", "builtins.builtin_function_or_method", "builtins.method", "builtins.module"}
HEAP_TYPE, IMMUTABLE_TYPE = 1 << 9, 1 << 8


class Raised:
    def __init__(self, error: BaseException) -> None:
        self.error = error


class Drained:
    """What an iterator yielded. An exception that ended it is the last item."""

    def __init__(self, iterator: Any) -> None:
        self.items: list[Any] = []
        try:
            self.items.extend(iterator)
        except Exception as error:
            self.items.append(Raised(error))


class Fields(dict):  # type: ignore[type-arg]
    """An object's attributes by name."""


def name_of(kind: type) -> str:
    return f"{kind.__module__}.{kind.__qualname__}"


class Reducer:
    def __init__(self) -> None:
        self.lazy: dict[int, Any] = {}  # parts of results that were computed only when they were looked at

    def state(self, value: Any, for_digest: bool = False) -> Any:
        """What an object that is not of a built-in type holds, one level down."""
        kind = type(value)
        name, ancestors = name_of(kind), {name_of(base) for base in kind.__mro__}
        if isinstance(value, type) or name in NAMED:
            return getattr(value, "__qualname__", value.__name__)
        if "enum.Enum" in ancestors:
            return value._name_ if value._name_ in kind.__members__ else [value._value_]
        if kind is complex:
            return [value.real, value.imag]
        if kind is range:
            return [value.start, value.stop, value.step]
        if name in AS_TEXT or "pathlib.PurePath" in ancestors or kind.__module__.startswith("pathlib"):
            return str(value)
        if name in MOMENTS:
            return value.isoformat()
        if name == "datetime.timedelta":
            return [value.days, value.seconds, value.microseconds]
        if "numpy.ndarray" in ancestors or "numpy.generic" in ancestors:
            raw = for_digest and not value.dtype.hasobject and name == "numpy.ndarray"
            return [str(value.dtype), list(value.shape), value.tobytes() if raw else _items(value)]
        if name.startswith("pandas.") and hasattr(value, "to_numpy"):
            return [str(getattr(value, "dtypes", "")), [*map(list, getattr(value, "axes", []))], value.to_numpy()]
        if name == "re.Match":
            return [value.regs, value.group(0), value.groups()]
        if name == "re.Pattern":
            return [value.pattern, value.flags]
        if name == "collections.OrderedDict":
            return list(value.items())
        if name in ("collections.deque", "array.array", "builtins.memoryview") or isinstance(value, MappingView):
            return list(value)
        if name == "builtins.mappingproxy":
            return dict(value)
        if name in ("_io.StringIO", "_io.BytesIO"):
            return None if value.closed else value.getvalue()
        if isinstance(value, Iterator) and not hasattr(value, "__dict__"):
            if id(value) not in self.lazy:
                self.lazy[id(value)] = value, Drained(value)
            return self.lazy[id(value)][1].items
        return self._fields(value)

    def _fields(self, value: Any) -> Any:
        kind = type(value)
        fields = Fields(getattr(value, "__dict__", {}))
        for base in kind.__mro__:
            for name, slot in vars(base).items() if "__slots__" in vars(base) else ():
                if type(slot).__name__ == "member_descriptor" and hasattr(value, name):
                    fields[name] = getattr(value, name)
        declared = getattr(kind, "__dataclass_fields__", None)
        if declared is not None:
            names = [name for name, field in declared.items() if field.compare and field._field_type.name == "_FIELD"]
            if not all(name in fields for name in names):
                self.lazy[id(value)] = value
            return Fields({name: getattr(value, name, None) for name in names})
        for base in BUILT_IN:
            if isinstance(value, base):
                return Fields(fields, **{"": str.__str__(value) if base is str else base(value)})
        if any(map(_hides_state, kind.__mro__)):
            try:  # a type written in C keeps its state out of sight, except from pickling
                fields[""] = list(value.__reduce_ex__(2)[1:])
            except TypeError:
                if not fields:
                    raise TypeError(f"a {name_of(kind)} cannot be compared; return plain data from a wrapper") from None
        return fields

    def plain(self, value: Any, above: tuple[int, ...] = ()) -> Any:
        kind = type(value)
        if kind is int and value.bit_length() > 256:
            return ["int", hex(value)]
        if value is None or kind in (bool, int, float, str):
            return value
        if kind in (bytes, bytearray):
            return [kind.__name__, value.hex()]
        if id(value) in above:
            return ["cycle", len(above) - above.index(id(value))]
        above = (*above, id(value))
        if kind is Raised:
            return ["raised", name_of(type(value.error))]
        if kind is Drained:
            return ["iterator", [self.plain(item, above) for item in value.items]]
        if kind is Fields:
            return ["fields", {str(name): self.plain(item, above) for name, item in value.items()}]
        if kind is dict:
            return ["dict", [[self.plain(key, above), self.plain(item, above)] for key, item in value.items()]]
        if kind in CONTAINERS:
            items = [self.plain(item, above) for item in value]
            return [kind.__name__, sorted(items, key=json.dumps) if kind in (set, frozenset) else items]
        return ["object", name_of(kind), self.plain(self.state(value), above)]

    def digest(self, value: Any) -> str:
        """Equal digests mean equal values. The pickle is only hashed: nothing ever loads it."""
        from _blake2 import blake2b

        buffer = io.BytesIO()
        pickler = _Fingerprinter(buffer, 4)
        pickler.fast, pickler.reducer = True, self  # fast: identity plays no part
        try:
            pickler.dump(value)
        except (RecursionError, ValueError):  # it holds a cycle
            return blake2b(json.dumps(self.plain(value)).encode(), digest_size=16).hexdigest()
        return blake2b(buffer.getbuffer(), digest_size=16).hexdigest()


class _Fingerprinter(_pickle.Pickler):
    reducer: Reducer

    def reducer_override(self, value: Any) -> Any:
        if value is slice:
            return NotImplemented
        kind = type(value)
        if kind is bytearray or kind is set or kind is frozenset:
            return slice, (kind.__name__, list(value))
        if kind is Raised:
            return slice, ("raised", name_of(type(value.error)))
        if kind is Drained:
            return slice, ("iterator", value.items)
        if kind is Fields:
            return slice, ("fields", dict(value))
        return slice, ("object", name_of(kind), self.reducer.state(value, for_digest=True))


def _items(array: Any) -> Any:
    """A long double's `tolist` gives long doubles again."""
    shorter = {"g": "d", "G": "D"}.get(array.dtype.char)
    return (array.astype(shorter) if shorter else array).tolist()


def _hides_state(kind: type) -> bool:
    """Whether it is written in C and has room for more than a `__dict__`."""
    by_class_statement = kind.__flags__ & (HEAP_TYPE | IMMUTABLE_TYPE) == HEAP_TYPE
    if by_class_statement and ("__slots__" in vars(kind) or kind.__dictoffset__):
        return False
    return kind.__basicsize__ > object.__basicsize__ and name_of(kind) != "types.SimpleNamespace"
