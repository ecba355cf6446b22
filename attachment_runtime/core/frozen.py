"""Read-only tables and lists, and a game's own data made of them. They compare equal to plain ones."""

import json
import math
from collections.abc import Mapping
from typing import Any, NoReturn, TypeVar

from .problems import with_article

K = TypeVar("K")
V = TypeVar("V")

MAX_DATA_DEPTH = 16


def _refuse(self: object, *args: object, **kwargs: object) -> NoReturn:
    raise TypeError("This value is shared, so it is read-only. Change a copy.")


class FrozenDict(dict[K, V]):
    """A dictionary that cannot be changed, and so can be hashed and shared."""

    __slots__ = ()
    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self.items()))

    def __reduce__(self) -> tuple[Any, ...]:
        return FrozenDict, (dict(self),)


class FrozenList(list[V]):
    """A list that cannot be changed, and so can be hashed and shared."""

    __slots__ = ()
    __setitem__ = __delitem__ = __iadd__ = __imul__ = _refuse
    append = clear = extend = insert = pop = remove = reverse = sort = _refuse

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(tuple(self))

    def __reduce__(self) -> tuple[Any, ...]:
        return FrozenList, (list(self),)


EMPTY: FrozenDict[Any, Any] = FrozenDict()


def freeze_data(table: object, max_bytes: int) -> FrozenDict[str, Any]:
    """A read-only copy of a table that JSON and MessagePack can both hold. Raises a ValueError that says why not."""
    too_large = ValueError(f"it is larger than the limit of {max_bytes:,} bytes, as JSON")
    room = max_bytes

    def copy(value: object, depth: int) -> Any:
        nonlocal room
        if (room := room - 1 - (len(value) if isinstance(value, str) else 0)) < 0:
            raise too_large
        if depth > MAX_DATA_DEPTH:
            raise ValueError(f"it is nested more than {MAX_DATA_DEPTH} deep")
        if isinstance(value, Mapping):
            if not all(isinstance(key, str) for key in value):
                raise ValueError("its keys must be text")
            return FrozenDict({copy(key, depth): copy(item, depth + 1) for key, item in value.items()})
        if isinstance(value, list | tuple):
            return FrozenList([copy(item, depth + 1) for item in value])
        if isinstance(value, int | float) and not abs(value) < (2**63 if isinstance(value, int) else math.inf):
            raise ValueError("it holds a number that is not finite, or too large")
        if value is None or isinstance(value, str | int | float):
            return value
        kind = with_article(type(value).__name__)
        raise ValueError(f"it holds {kind}; use text, numbers, true and false, lists and tables")

    if not isinstance(table, Mapping):
        raise ValueError("expected a table")
    frozen: FrozenDict[str, Any] = copy(table, 0)
    try:
        if data_size(frozen) > max_bytes:
            raise too_large
    except UnicodeEncodeError:
        raise ValueError("its text has a lone surrogate, which is half of a character") from None
    return frozen


def data_size(data: object) -> int:
    """Bytes of compact JSON."""
    return len(json.dumps(data, separators=(",", ":"), ensure_ascii=False).encode())


def thaw(value: Any) -> Any:
    """A copy made of plain dictionaries and lists."""
    if isinstance(value, Mapping):
        return {key: thaw(item) for key, item in value.items()}
    return [thaw(item) for item in value] if isinstance(value, list | tuple) else value
