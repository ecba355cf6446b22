"""How a lower layer gets what a higher one provides, without importing it."""

from collections.abc import Callable

FRAGMENT_PROVIDERS: list[Callable[[], None]] = []
"""Functions that define fragment types. Each is called once, before a type is first looked up by its name."""
