"""Finds a model's sockets, which are its joints and named nodes, and makes nodes to attach things to them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from panda3d.core import Character, CullFaceAttrib, LMatrix4, LVecBase3, ModelRoot, RenderState, TransformState

from ..content import AttachmentDefinition, AttachmentError
from ..core.names import find_name
from ..core.problems import suggest
from ..core.roles import find_role
from ..core.tags import fold
from .nodes import (
    ACTOR_PART,
    FOLLOWS_JOINT,
    MIRRORED,
    MOUNTED,
    Node,
    add_node,
    called,
    kept_node,
    name_pattern,
    offset,
    own_nodes,
    own_of_type,
    path_pattern,
    place,
    riders_in,
)
from .skeleton import Rig, SkeletonCache, unhidden
from .transforms import posed_transform

WRITTEN = "attachment-socket"
"""The tag on a node that stands for one of a definition's `[sockets]`. It holds the definition's name."""
_INDEXED_AFTER = 8
"""Searches for named nodes in one model, after which it pays to list them all."""


class Seat:
    """One use of a socket: parent things to `node`, and call `remove` when done.

    `node` has the scale of the model's root, whatever the file gives the socket. It may be the socket's own node.
    """

    __slots__ = ("_follower", "_joint", "node", "top")

    def __init__(self, parent: Node | Rig, joint: int | None = None) -> None:
        self._joint = None
        self.top: Node | None = None
        """The highest node that was made for this seat."""
        if isinstance(parent, Rig):
            self.top = add_node(parent.space, kept_node())
            self._follower = self.top.attach_new_node(kept_node())
            self.node = self._follower.attach_new_node("")
            if joint is not None:
                self._joint = parent.joints[joint]
                self._joint.add_net_transform(self._follower.node())
        else:
            self.node = parent

    def own_node(self) -> Node:
        """`node`, after making sure that it is one that we added, and so may scale or hide."""
        if self.top is None:
            self.node = self.top = add_node(self.node, kept_node())
        return self.node

    def remove(self) -> None:
        if self._joint is not None:
            self._joint.remove_net_transform(self._follower.node())
        if self.top is not None:
            self.top.detach_node()

    def measure(self, relative_to: Node | None) -> TransformState:
        """Remove the seat, and return the transform that it had in the current pose."""
        transform = posed_transform(self.node, relative_to)
        self.remove()
        return transform


class Sockets:
    """The sockets of one model in the scene. `label` names it in errors."""

    scaled_by: LMatrix4 | None = None
    """A scale that the model is shown at, and that what sits on its joints does not take."""
    _rigs: list[Rig] | None = None
    _index: dict[str, list[Node]] | None = None
    _searches = 0

    def __init__(self, root: Node, label: str, skeletons: SkeletonCache, whole_model: Node | None = None) -> None:
        self.root, self.label, self.skeletons = root, label, skeletons
        self._whole_model = whole_model or root

    @property
    def rigs(self) -> list[Rig]:
        if self._rigs is None or not all(self.root.is_ancestor_of(rig.character) for rig in self._rigs):
            self.look_again()
        return self._rigs or []

    @property
    def known_rigs(self) -> list[Rig]:
        """`rigs`, or none if nothing has searched for them yet."""
        return self.rigs if self._rigs else []

    def look_again(self) -> None:
        """Find the skeletons afresh, since an Actor may gain and lose parts."""
        known, characters = self._rigs or [], own_of_type(self.root, Character)
        self._rigs = []
        for character in self._without_riders(characters) if characters[1:] else characters:
            self._rigs += [rig for rig in known if rig.character == character] or [
                Rig(character, self.skeletons, number) for number in range(character.node().get_num_bundles())
            ]

    def seat(self, name: str, exact: bool) -> Seat | None:
        """A new seat on the joint, node or role of that name, or None. Unless `exact`, the name is matched loosely."""
        for rig in self.rigs:
            if (joint := rig.skeleton.index.get(name) if exact else rig.skeleton.find(name)) is not None:
                return self._seat_on_joint(rig, *_real_joint(rig, joint))
        if (node := self._node_named(name, exact)) is not None:
            return self._seat_on_node(node)
        return next((self._seat_on_joint(rig, *at) for rig in self.rigs if (at := rig.role_socket(name))), None)

    def names(self) -> list[str]:
        """Those of its joints and nodes, to suggest in an error."""
        joints = [name for rig in self.rigs for name in rig.skeleton.names]
        nodes = self._without_riders(own_nodes(self.root, "**;+s"))
        return joints + [node.name for node in nodes if node.name and node != self.root and not _is_structural(node)]

    def movable_node(self, name: str | None, key: str) -> Node:
        """The named node, or with no name the root. `key` is the fragment's key to blame if there is none."""
        for node in called(name, own_nodes(self.root, name_pattern(name))) if name else [self.root]:
            if not node.has_effect(FOLLOWS_JOINT):
                return node
        hint = suggest(name or "", self.names(), "It has")
        raise AttachmentError(f'{self.label} has no node or joint "{name}".{hint}', key)

    def _node_named(self, name: str, exact: bool) -> Node | None:
        return next((node for node in self._named(name) if not exact or node.name == name), None)

    def _named(self, name: str) -> list[Node]:
        listed = called(name, self._index.get(fold(name), ())) if self._index else []
        if listed and all(map(self.root.is_ancestor_of, listed)):
            return listed
        self._searches += 1
        found = called(name, self._without_riders(own_nodes(self.root, name_pattern(name))))
        if self._searches >= max(_INDEXED_AFTER, len(self._index or ())):  # so the list is not made again and again
            self._index, self._searches = {}, 0
            for node in self._without_riders(own_nodes(self.root, "**;+s")):
                self._index.setdefault(fold(node.name), []).append(node)
        return found

    def _without_riders(self, nodes: list[Node]) -> list[Node]:
        """Without the nodes of any Actor that this one carries."""
        riders = riders_in(self.root) if nodes else None
        return [node for node in nodes if riders.isdisjoint(node.ancestors)] if riders else nodes

    def _seat_on_joint(self, rig: Rig, joint: int | None, offset: LMatrix4 | None) -> Seat:
        rest = LMatrix4.ident_mat() if joint is None else rig.skeleton.shown_rest[joint]
        rest = rest if self.scaled_by is None else rest * self.scaled_by
        seat = self._cancel_scale(Seat(rig, joint), rest if offset is None else offset * rest, rig.character)
        if offset is not None:
            seat.node.set_mat(seat.node.get_mat() * offset)
        return seat

    def _seat_on_node(self, node: Node) -> Seat:
        for rig in self.rigs:
            if rig.lod and rig.character.is_ancestor_of(node):  # the node is drawn at one level of detail only
                top = next(
                    above for above in node.ancestors if above == rig.character or above.has_effect(FOLLOWS_JOINT)
                )
                return self._seat_on_joint(rig, rig.joint_behind(top), node.get_mat(top))
        return self._cancel_scale(Seat(node), LMatrix4.ident_mat(), node)

    def _cancel_scale(self, seat: Seat, rest: LMatrix4, node: Node) -> Seat:
        """Undo the scale that the model's file gives the socket at rest, but none that a game or animation adds."""
        authored = LMatrix4.ident_mat()  # stays so in a graph that the game built itself
        start, is_ours = node, self._whole_model.has_tag(MOUNTED)  # then even a ModelRoot's transform is the file's
        while True:
            panda_node = node.node()
            is_top = node == self._whole_model or (isinstance(panda_node, ModelRoot) and not is_ours)
            if is_top or not node.has_parent():
                if isinstance(panda_node, ModelRoot | Character) or node.has_tag(MOUNTED):
                    authored = rest
                break
            follows = node.has_effect(FOLLOWS_JOINT)
            rest = rest * (self._rest_of(node) if follows else node.get_mat())
            if isinstance(panda_node, Character) or follows:
                authored = rest
                if node.name.startswith(ACTOR_PART):
                    break
            node = node.get_parent()
        sizes = [authored.get_row3(axis).length() or 1.0 for axis in range(3)]
        if not LVecBase3(*sizes).almost_equal(LVecBase3(1), 1e-5):
            seat.own_node().set_scale(1 / sizes[0], 1 / sizes[1], 1 / sizes[2])
        mirrored = (LMatrix4.scale_mat(1 / sizes[0]) * authored).get_upper_3().determinant() < 0
        if mirrored and not is_reversed(start.get_state(node.get_parent())):
            seat.own_node().set_state(MIRRORED)
        return seat

    def _rest_of(self, follower: Node) -> LMatrix4:
        """The rest transform of a node that follows a joint."""
        for rig in self.rigs:
            for index, joint in enumerate(rig.joints):
                if (net := joint.has_net_transform(follower.node())) or joint.has_local_transform(follower.node()):
                    return rig.skeleton.shown_rest[index] if net else unhidden(rig.skeleton.local[index])
        return follower.get_mat()


class Route(NamedTuple):
    """The way to a socket in any copy of a rigid model."""

    pattern: str
    """A search by the names of the nodes that lead to it, since a game may stash or reorder their siblings."""
    name: str
    correction: tuple[TransformState, RenderState] | None
    """What undoes the scale and mirroring that the file gives it."""


class OriginalSockets(Sockets):
    """The sockets of a rigid model that is only ever copied, so that no game's edit can reach them."""

    def __init__(self, root: Node, label: str) -> None:
        super().__init__(root, label, SkeletonCache())
        self._routes: dict[tuple[str, bool], Route] = {}

    def route(self, name: str, exact: bool) -> Route | None:
        if (name, exact) not in self._routes and (node := self._node_named(name, exact)) is not None:
            seat = self._seat_on_node(node)
            steps = list(node.ancestors)[: node.get_num_nodes() - self.root.get_num_nodes()]
            correction = (seat.top.get_transform(), seat.top.get_state()) if seat.top else None
            self._routes[name, exact] = Route(path_pattern(step.name for step in steps[::-1]), node.name, correction)
            seat.remove()
        return self._routes.get((name, exact))


class CopySockets(Sockets):
    """The sockets of a copy of a rigid model. It is searched only for one that the game has added or moved."""

    def __init__(self, root: Node, label: str, skeletons: SkeletonCache, original: OriginalSockets) -> None:
        super().__init__(root, label, skeletons)
        self._rigs, self._original = [], original

    def seat(self, name: str, exact: bool) -> Seat | None:
        route = self._original.route(name, exact)
        node = route and self.root.find(route.pattern)
        if not (route and node and node.name == route.name and node.find_net_tag(MOUNTED) == self.root):
            return super().seat(name, exact)
        seat = Seat(node)
        if route.correction:
            seat.own_node().set_transform(route.correction[0])
            seat.node.set_state(route.correction[1])
        return seat


class WrittenSockets(Sockets):
    """The `[sockets]` of a definition that is mounted at `root`. `models` gives those in which to look for `on`."""

    def __init__(
        self,
        root: Node,
        definition: AttachmentDefinition,
        skeletons: SkeletonCache,
        models: Callable[[], list[Sockets]],
    ) -> None:
        super().__init__(root, definition.id or "The definition", skeletons)
        self._written, self._models = definition.sockets, models

    def look_again(self) -> None:
        """Does nothing: these have no skeleton."""

    def names(self) -> list[str]:
        return list(self._written)

    def seat(self, name: str, exact: bool) -> Seat | None:
        if name not in self._written and (exact or find_name(self._written, name) is None):
            return None
        on, links = self.resolve(name)
        if seat := Seat(self.root) if on is None else find_seat(self._models(), on):
            seat.own_node()
            for link in reversed(links):
                socket, seat.node = self._written[link], seat.node.attach_new_node(kept_node(link))
                seat.node.set_tag(WRITTEN, self.label)
                place(seat.node, offset(socket.pos, socket.hpr, socket.scale))
        return seat

    def resolve(self, name: str) -> tuple[str | None, list[str]]:
        """The node or joint that a socket is on, and the written sockets that lead there, beginning with itself."""
        on: str | None = name
        links: list[str] = []
        names = {name: name for name in self._written}
        while on is not None and (link := find_name(names, on)) and link not in links:
            links.append(link)  # so one that is on its own name adjusts the model's
            on = self._written[link].on
        return on, links


def _real_joint(rig: Rig, joint: int) -> tuple[int, LMatrix4 | None]:
    """panda3d-gltf makes a misplaced joint of an empty on a bone, and leaves the true offset in a node of that name."""
    children = rig.character.find_all_matches("-PandaNode;+s")
    empties = {node.name: node for node in children if not node.has_tag(MOUNTED)}
    offset = None
    while (empty := empties.get(rig.skeleton.names[joint])) and not empty.has_effect(FOLLOWS_JOINT):
        if (parent := rig.skeleton.parents[joint]) is None:
            break
        joint, offset = parent, empty.get_mat() if offset is None else offset * empty.get_mat()
    return joint, offset


def is_reversed(state: RenderState) -> bool:
    """Whether a state culls the opposite faces, as under a mirror."""
    faces: Any = state.get_attrib(CullFaceAttrib)
    return faces is not None and bool(faces.reverse)


def _is_structural(node: Node) -> bool:
    """Whether a loader made the node, so that no artist would know its name."""
    return node.has_effect(FOLLOWS_JOINT) or node.node().type.name in ("AnimBundleNode", "Character", "ModelRoot")


def find_seat(models: Sequence[Sockets], name: str) -> Seat | None:
    """A seat on the first of the models that has the socket. An exact name wins."""
    for exact, afresh in (True, False), (False, False), (True, True), (False, True):
        for model in models:
            if afresh and exact:
                model.look_again()
            if seat := model.seat(name, exact):
                return seat
    return None


def take_seat(models: Sequence[Sockets], name: str, label: str) -> Seat:
    """As `find_seat`, but raises an error that lists the sockets. `label` is for when there are no models."""
    if found := find_seat(models, name):
        return found
    names = [name for model in models for name in model.names()]
    if fold(name).startswith("role:") or find_role(name):
        names += [f"role:{role}" for model in models for rig in model.rigs for role in rig.humanoid.named]
    label = " and ".join(dict.fromkeys(model.label for model in models)) or label
    raise AttachmentError(f'{label} has no socket "{name}".' + suggest(name, names, "Its sockets"), "socket")
