"""MessagePack for records that hold NumPy arrays: how they reach the worker process, and how the cache keeps them."""

from typing import Any, TypeVar

import msgspec
import numpy as np

T = TypeVar("T")


def pack(record: object) -> bytes:
    return msgspec.msgpack.encode(record, enc_hook=lambda array: (array.dtype.str, array.shape, array.tobytes()))


def unpack(data: bytes, kind: type[T]) -> T:
    """The reverse of `pack`, with read-only arrays. Raises a ValueError if the data is damaged."""
    try:
        return msgspec.msgpack.decode(data, type=kind, dec_hook=_array)
    except msgspec.DecodeError as error:
        raise ValueError(f"damaged data: {error}") from error


def _array(_: type, packed: Any) -> object:
    dtype, shape, data = packed
    return np.frombuffer(data, dtype).reshape(shape)
