"""Changed copies of definitions, for showing them where their usual owner or effects are not wanted.

Every fragment keeps its index, so that an error still points at the right line of the file.
"""

from collections.abc import Callable
from typing import TypeVar

from ..content import AttachmentDefinition, Fragment
from ..core.names import find_name
from ..fragments import LaserFragment, LightFragment, SoundFragment
from ..fragments.common import BuiltInFragment, MeshFragment

D = TypeVar("D", bound=AttachmentDefinition)


def rewritten(definition: D, rewrite: Callable[[Fragment], Fragment | None]) -> D:
    """The definition with `rewrite` applied to every fragment, at any depth. Returning None leaves a fragment out."""

    def visit(fragment: Fragment) -> Fragment:
        fragment = rewrite(fragment) or inert()
        return _with_children(fragment, tuple(map(visit, fragment.children))) if fragment.children else fragment

    return with_fragments(definition, tuple(map(visit, definition.fragments)))


def with_fragments(definition: D, fragments: tuple[Fragment, ...]) -> D:
    """A copy with other fragments, or the same definition if they are equal."""
    if fragments == definition.fragments:
        return definition
    return definition.model_copy(update={"fragments": fragments})


def _with_children(fragment: Fragment, children: tuple[Fragment, ...]) -> Fragment:
    return fragment if children == fragment.children else fragment.changed(children=children)


def inert(*children: Fragment) -> Fragment:
    """A fragment that does nothing, to stand in for one that is left out."""
    return BuiltInFragment(children=children)


def muted(definition: D) -> D:
    """The definition without its lights, lasers and sounds."""
    return rewritten(
        definition, lambda each: None if isinstance(each, LightFragment | LaserFragment | SoundFragment) else each
    )


def without_carrier_sockets(weapon: D) -> D:
    """The weapon with its meshes on its own origin, where they name a socket of whoever carries it.

    On such a socket they would stay in the hand when the weapon is holstered or dropped.
    """

    def without_socket(fragment: Fragment) -> Fragment:
        socket = fragment.socket if isinstance(fragment, MeshFragment) else None
        return fragment.changed(socket=None) if socket and find_name(weapon.sockets, socket) is None else fragment

    return with_fragments(weapon, tuple(map(without_socket, weapon.fragments)))


def without_owner(definition: D) -> D:
    """The definition for showing with no character: garments in their rest pose, and the rest at the origin."""

    def visit(fragment: Fragment, on_owner: bool, has_leader: bool) -> Fragment:
        fragment = fragment.without_owner(on_owner, has_leader) or inert(*fragment.children)
        if not fragment.children:
            return fragment
        on_owner = on_owner and fragment.provides == "nothing"
        has_leader = fragment.provides == "skeleton" or (has_leader and fragment.provides != "model")
        return _with_children(fragment, tuple(visit(child, on_owner, has_leader) for child in fragment.children))

    return with_fragments(definition, tuple(visit(fragment, True, False) for fragment in definition.fragments))
