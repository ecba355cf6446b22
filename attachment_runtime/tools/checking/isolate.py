"""Mounting stops at a definition's first fault. To find the rest, each thing that it names is tried on its own."""

from collections.abc import Iterator, Mapping, Sequence

from ...content import Fragment
from ...fragments import HideFragment, MaterialFragment, SkeletalMeshFragment
from ...fragments.common import MeshFragment, PlacedFragment
from ...studio.standalone import changed, inert


def isolated(fragments: Sequence[Fragment]) -> Iterator[tuple[Fragment, ...]]:
    """Fragment trees that each name one thing at most. Every fragment keeps its place, and so its line."""
    for index, fragment in enumerate(fragments):
        before = (inert(),) * index
        plain = changed(fragment, children=(), **_nothing_named(fragment))
        for variant in (plain, *(changed(plain, **named) for named in _each_named(fragment))):
            yield *before, variant
        for children in isolated(fragment.children):
            yield *before, changed(plain, children=children)


def only_model(fragment: Fragment) -> Fragment:
    """The fragment's whole model, and nothing else that could be at fault."""
    is_mesh = isinstance(fragment, MeshFragment)
    return changed(fragment, **_nothing_named(fragment)) if is_mesh else inert(*fragment.children)


def _nothing_named(fragment: Fragment) -> dict[str, object]:
    fields: dict[str, object] = {}
    if isinstance(fragment, PlacedFragment):
        fields["socket"] = None
    if isinstance(fragment, MeshFragment | MaterialFragment | HideFragment):
        fields["meshes"] = ()
    if isinstance(fragment, SkeletalMeshFragment):
        fields |= {"loop": None, "play_on": {}}
    return fields


def _each_named(fragment: Fragment) -> Iterator[Mapping[str, object]]:
    for key in _nothing_named(fragment):
        value = getattr(fragment, key)
        if isinstance(value, tuple):
            yield from ({key: (item,)} for item in value)
        elif isinstance(value, dict):
            yield from ({key: dict([item])} for item in value.items())
        elif value is not None:
            yield {key: value}
