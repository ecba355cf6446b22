"""Changed copies of definitions, for showing them where their usual owner or effects are not wanted.

Except in `without_models`, every fragment keeps its index, so that an error still points at the right line of the file.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from ..content import AttachmentDefinition, Fragment
from ..core.frozen import EMPTY
from ..core.names import find_name
from ..fragments import LaserFragment, LightFragment, SoundFragment
from ..fragments.common import BuiltInFragment, MeshFragment
from ..rig.nodes import MissingMeshError, find_meshes, own_meshes
from ..scene.mount import Mount

MODELS = ("model", "skeleton")
"""What a static and a skeletal mesh provide."""
D = TypeVar("D", bound=AttachmentDefinition)


def rewritten(definition: D, rewrite: Callable[[Fragment], Fragment | None]) -> D:
    """The definition with `rewrite` applied to every fragment, at any depth. Returning None leaves a fragment out."""

    def visit(fragment: Fragment) -> Fragment:
        fragment = rewrite(fragment) or inert()
        return fragment.changed(children=tuple(map(visit, fragment.children))) if fragment.children else fragment

    return with_fragments(definition, tuple(map(visit, definition.fragments)))


def with_fragments(definition: D, fragments: tuple[Fragment, ...]) -> D:
    """A copy with other fragments, or the same definition if they are equal."""
    return definition if fragments == definition.fragments else definition.model_copy(update={"fragments": fragments})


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


class KeepMeshes(BuiltInFragment):
    """Hides all of the owner's own meshes but those named. Unlike `hide`, it leaves mounted garments alone."""

    meshes: tuple[str, ...]

    def apply(self, mount: Mount) -> None:
        with suppress(MissingMeshError):  # the owner is another model, and stays as it is
            kept = {mesh for name in self.meshes for mesh in find_meshes(mount.owner, name, "")}
            for mesh in own_meshes(mount.owner):
                if not (any(map(mesh.is_ancestor_of, kept)) or mesh.node().is_overall_hidden()):
                    mesh.hide()
                    mount.on_remove(mesh.show)


def without_models(body: AttachmentDefinition) -> AttachmentDefinition:
    """A body for a game's own character to wear: its effects, without its meshes and sockets."""
    fragments = tuple(fragment for fragment in body.fragments if fragment.provides not in MODELS)
    models = [fragment for fragment in body.fragments if isinstance(fragment, MeshFragment)]
    if models and all(model.meshes for model in models):
        fragments += (KeepMeshes(meshes=tuple(name for model in models for name in model.meshes)),)
    return body.model_copy(update={"fragments": fragments, "sockets": EMPTY})


def without_owner(definition: D) -> D:
    """The definition for showing with no character: garments in their rest pose, and the rest at the origin."""

    def visit(fragment: Fragment, on_owner: bool, has_leader: bool) -> Fragment:
        fragment = fragment.without_owner(on_owner, has_leader) or inert(*fragment.children)
        on_owner = on_owner and fragment.provides == "nothing"
        has_leader = fragment.provides == "skeleton" or (has_leader and fragment.provides != "model")
        return fragment.changed(children=tuple(visit(child, on_owner, has_leader) for child in fragment.children))

    return with_fragments(definition, tuple(visit(fragment, True, False) for fragment in definition.fragments))
