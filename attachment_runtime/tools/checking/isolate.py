"""Mounting stops at a definition's first fault. To find the rest, each thing that it names is tried on its own."""

from collections.abc import Iterator, Mapping, Sequence

from ...content import Fragment
from ...views.standalone import inert


def isolated(fragments: Sequence[Fragment]) -> Iterator[tuple[Fragment, ...]]:
    """Fragment trees that each name one thing at most. Every fragment keeps its place, and so its line."""
    for index, fragment in enumerate(fragments):
        before = (inert(),) * index
        plain = fragment.changed(children=(), **_nothing_named(fragment))
        for variant in (plain, *(plain.changed(**named) for named in _each_named(fragment))):
            yield *before, variant
        for children in isolated(fragment.children):
            yield *before, plain.changed(children=children)


def only_model(fragment: Fragment) -> Fragment:
    """A mesh fragment with only its model, or else an inert one: for `rewritten`, to mount a faulty definition."""
    is_mesh = fragment.provides in ("model", "skeleton")
    return fragment.changed(**_nothing_named(fragment)) if is_mesh else inert(*fragment.children)


def _nothing_named(fragment: Fragment) -> dict[str, object]:
    """Empty values for each of a fragment's keys that name something, such as a socket, a mesh or an animation."""
    values = {key: getattr(fragment, key) for key in fragment.naming_keys}
    return {key: type(value)() if isinstance(value, tuple | dict) else None for key, value in values.items()}


def _each_named(fragment: Fragment) -> Iterator[Mapping[str, object]]:
    """One change of keys for each single thing that the fragment names."""
    for key in _nothing_named(fragment):
        value = getattr(fragment, key)
        if isinstance(value, tuple):
            yield from ({key: (item,)} for item in value)
        elif isinstance(value, dict):
            yield from ({key: dict([item])} for item in value.items())
        elif value is not None:
            yield {key: value}
