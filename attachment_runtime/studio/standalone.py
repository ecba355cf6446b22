"""Rewrites definitions for mounting away from a game. Fragments keep their places, and so their lines."""

from collections.abc import Callable
from typing import TypeVar

from ..content import AttachmentDefinition, Fragment
from ..fragments import (
    HideFragment,
    LaserFragment,
    LightFragment,
    MaterialFragment,
    ReticleFragment,
    SkeletalMeshFragment,
    SoundFragment,
    ZoomFragment,
)
from ..fragments.common import BuiltInFragment, MeshFragment, PlacedFragment

D = TypeVar("D", bound=AttachmentDefinition)


def rewritten(definition: D, rewrite: Callable[[Fragment], Fragment]) -> D:
    """The definition with `rewrite` applied to every fragment, at any depth."""

    def visit(fragment: Fragment) -> Fragment:
        fragment = rewrite(fragment)
        return _with_children(fragment, tuple(map(visit, fragment.children))) if fragment.children else fragment

    return with_fragments(definition, tuple(map(visit, definition.fragments)))


def with_fragments(definition: D, fragments: tuple[Fragment, ...]) -> D:
    if fragments == definition.fragments:
        return definition
    return definition.model_copy(update={"fragments": fragments})


def _with_children(fragment: Fragment, children: tuple[Fragment, ...]) -> Fragment:
    return fragment if children == fragment.children else changed(fragment, children=children)


def changed(fragment: Fragment, **fields: object) -> Fragment:
    return fragment.model_copy(update=fields)


def inert(*children: Fragment) -> Fragment:
    """A fragment that does nothing, to stand in for one that is left out."""
    return BuiltInFragment(children=children)


def without_owner(definition: D) -> D:
    """What is left with nothing to mount on: garments in their rest pose, and everything else at the origin."""

    def visit(fragment: Fragment, on_owner: bool, has_leader: bool) -> Fragment:
        if isinstance(fragment, HideFragment) or (on_owner and isinstance(fragment, MaterialFragment)):
            fragment = inert(*fragment.children)
        elif isinstance(fragment, SkeletalMeshFragment) and fragment.leader_pose and not has_leader:
            fragment = changed(fragment, leader_pose=False)
        elif isinstance(fragment, PlacedFragment) and on_owner and fragment.socket is not None:
            fragment = changed(fragment, socket=None)
        if not fragment.children:
            return fragment
        on_owner = on_owner and not isinstance(fragment, PlacedFragment)
        has_leader = isinstance(fragment, SkeletalMeshFragment) or (
            has_leader and not isinstance(fragment, MeshFragment)
        )
        return _with_children(fragment, tuple(visit(child, on_owner, has_leader) for child in fragment.children))

    return with_fragments(definition, tuple(visit(fragment, True, False) for fragment in definition.fragments))


def for_picture(fragment: Fragment) -> Fragment:
    """Leave out what would be heard, reach the game's camera, or spoil the framing and the lighting."""
    if isinstance(fragment, LightFragment):
        return inert() if fragment.flash or not fragment.on else changed(fragment, color=(0.0, 0.0, 0.0, 1.0))
    if isinstance(fragment, LaserFragment | SoundFragment):
        return inert()
    if isinstance(fragment, ZoomFragment):
        return inert(*fragment.children)
    return changed(fragment, overlay=False) if isinstance(fragment, ReticleFragment) else fragment
