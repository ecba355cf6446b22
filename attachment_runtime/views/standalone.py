"""Rewrites definitions for mounting away from a game. Fragments keep their places, and so their lines."""

from collections.abc import Callable
from typing import TypeVar

from ..content import AttachmentDefinition, Fragment
from ..core.names import find_name
from ..fragments import LaserFragment, LightFragment, SoundFragment
from ..fragments.common import BuiltInFragment, MeshFragment

D = TypeVar("D", bound=AttachmentDefinition)


def rewritten(definition: D, rewrite: Callable[[Fragment], Fragment | None]) -> D:
    """The definition with `rewrite` applied to every fragment, at any depth."""

    def visit(fragment: Fragment) -> Fragment:
        fragment = rewrite(fragment) or inert()
        return _with_children(fragment, tuple(map(visit, fragment.children))) if fragment.children else fragment

    return with_fragments(definition, tuple(map(visit, definition.fragments)))


def with_fragments(definition: D, fragments: tuple[Fragment, ...]) -> D:
    if fragments == definition.fragments:
        return definition
    return definition.model_copy(update={"fragments": fragments})


def _with_children(fragment: Fragment, children: tuple[Fragment, ...]) -> Fragment:
    return fragment if children == fragment.children else fragment.changed(children=children)


def inert(*children: Fragment) -> Fragment:
    """A fragment that does nothing, to stand in for one that is left out."""
    return BuiltInFragment(children=children)


def muted(definition: D) -> D:
    """Without what reaches beyond its own meshes."""
    return rewritten(
        definition, lambda each: None if isinstance(each, LightFragment | LaserFragment | SoundFragment) else each
    )


def off_the_carrier(weapon: D) -> D:
    """With no mesh on a socket of its carrier's, where it would stay when the weapon is holstered or dropped."""

    def freed(fragment: Fragment) -> Fragment:
        socket = fragment.socket if isinstance(fragment, MeshFragment) else None
        return fragment.changed(socket=None) if socket and find_name(weapon.sockets, socket) is None else fragment

    return with_fragments(weapon, tuple(map(freed, weapon.fragments)))


def without_owner(definition: D) -> D:
    """What is left with nothing to mount on: garments in their rest pose, and everything else at the origin."""

    def visit(fragment: Fragment, on_owner: bool, has_leader: bool) -> Fragment:
        fragment = fragment.without_owner(on_owner, has_leader) or inert(*fragment.children)
        if not fragment.children:
            return fragment
        on_owner = on_owner and fragment.provides == "nothing"
        has_leader = fragment.provides == "skeleton" or (has_leader and fragment.provides != "model")
        return _with_children(fragment, tuple(visit(child, on_owner, has_leader) for child in fragment.children))

    return with_fragments(definition, tuple(visit(fragment, True, False) for fragment in definition.fragments))
