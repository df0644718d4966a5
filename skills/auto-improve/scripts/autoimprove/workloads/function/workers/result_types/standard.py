"""Types of the standard library."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any


def _name(value: Any) -> Any:
    return getattr(value, "__qualname__", value.__name__)


def _member(value: Any) -> Any:
    return value._name_ if value._name_ in type(value).__members__ else [value._value_]


def _buffer(value: Any) -> Any:
    return None if value.closed else value.getvalue()


def _proxied(proxy: Any) -> Any:
    try:
        return proxy.__reduce_ex__.__self__  # a method of the object itself
    except ReferenceError:
        return None


READERS: dict[str, Callable[[Any], Any]] = {
    **dict.fromkeys(("builtins.function", "builtins.builtin_function_or_method", "builtins.method"), _name),
    **dict.fromkeys(("builtins.slice", "builtins.ellipsis", "decimal.Decimal", "uuid.UUID"), str),
    **dict.fromkeys(("builtins.memoryview", "collections.deque", "array.array"), list),
    **dict.fromkeys(("builtins.dict_keys", "builtins.dict_values", "builtins.dict_items"), list),
    **dict.fromkeys(("builtins.odict_keys", "builtins.odict_values", "builtins.odict_items"), list),
    **dict.fromkeys(("datetime.datetime", "datetime.date", "datetime.time"), lambda moment: moment.isoformat()),
    **dict.fromkeys(("_io.StringIO", "_io.BytesIO"), _buffer),
    **dict.fromkeys(("builtins.mappingproxy", "collections.OrderedDict"), lambda mapping: dict(mapping.items())),
    "builtins.module": _name,
    "builtins.complex": lambda number: [number.real, number.imag],
    "builtins.range": lambda steps: [steps.start, steps.stop, steps.step],
    "datetime.timedelta": lambda span: [span.days, span.seconds, span.microseconds],
    "re.Match": lambda match: [match.regs, match.group(0), match.groups()],
    "re.Pattern": lambda pattern: [pattern.pattern, pattern.flags],
    "sqlite3.Row": lambda row: dict(zip(row.keys(), row)),
    **dict.fromkeys(("weakref.WeakValueDictionary", "weakref.WeakKeyDictionary"), lambda weak: dict(weak.items())),
    "_weakrefset.WeakSet": set,
}
# These also read their subclasses.
BASE_READERS: dict[str, Callable[[Any], Any]] = {
    "builtins.type": _name,
    "collections.MappingView": list,
    "enum.Enum": _member,
    "pathlib.PurePath": str,
    **dict.fromkeys(("weakref.ReferenceType", "builtins.weakref"), lambda reference: reference()),
    **dict.fromkeys(("weakref.ProxyType", "builtins.weakproxy"), _proxied),
    **dict.fromkeys(("weakref.CallableProxyType", "builtins.weakcallableproxy"), _proxied),
}
