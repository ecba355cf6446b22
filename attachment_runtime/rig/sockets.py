"""Sockets: the joints and named nodes of a model, and seats on them."""

from __future__ import annotations

from collections.abc import Sequence

from panda3d.core import Character, CharacterJointEffect, LMatrix4, LVecBase3, ModelRoot, TransformState

from ..content import AttachmentError
from ..core.problems import suggest
from .nodes import MOUNTED, Node, add_node, called, kept_node, name_pattern, own_nodes, own_of_type
from .skeleton import Rig, Rigging

_FOLLOWS_JOINT = CharacterJointEffect.get_class_type()
_ACTOR_PART = "__Actor_"  # how an Actor names its Character nodes


Routes = dict[tuple[str, bool], tuple[list[int], TransformState]]
"""For each socket: the child to take at each level, and the scale to undo there."""


class Seat:
    """A place on a socket. `node` is there, at the size of the model's root, and may be the socket itself."""

    __slots__ = ("_follower", "joint", "node", "rig", "top")

    def __init__(self, parent: Node | Rig, joint: int | None = None) -> None:
        self.joint = joint
        self.rig: Rig | None = None
        self.top: Node | None = None
        """The highest node that was made for this seat."""
        if isinstance(parent, Rig):
            self.rig, self.top = parent, parent.add_space(kept_node())
            self._follower = self.top.attach_new_node(kept_node())
            self.node = self._follower.attach_new_node("")
            self.follow(True)
        else:
            self.node = parent

    @property
    def never_culled(self) -> bool:
        return self.top is not None and self.top.node().get_internal_bounds().is_infinite()

    def own_node(self) -> Node:
        """`node`, as one that is ours to scale or hide."""
        if self.top is None:
            self.node = self.top = add_node(self.node, kept_node())
        return self.node

    def follow(self, following: bool) -> None:
        """Moving a node with a joint has a cost in every frame, which a seat with nothing to draw can save."""
        if self.rig is not None and self.joint is not None:
            joint = self.rig.joints[self.joint]
            (joint.add_net_transform if following else joint.remove_net_transform)(self._follower.node())

    def remove(self) -> None:
        if self.top is not None:
            self.follow(False)
            self.top.detach_node()


class Sockets:
    """The sockets of one model in the scene. `label` names it in errors."""

    _rigs: list[Rig] | None = None

    def __init__(self, root: Node, label: str, rigging: Rigging) -> None:
        self.root, self.label = root, label
        self._whole_model = root
        self._rigging = rigging

    @property
    def rigs(self) -> list[Rig]:
        if self._rigs is None or not all(self.root.is_ancestor_of(rig.character) for rig in self._rigs):
            self.look_again()
        return self._rigs or []

    def look_again(self) -> None:
        """An Actor may gain and lose parts."""
        known = self._rigs or []
        self._rigs = []
        for character in own_of_type(self.root, Character):
            self._rigs += [rig for rig in known if rig.character == character] or [
                Rig(character, self._rigging, number) for number in range(character.node().get_num_bundles())
            ]

    def seat(self, name: str, exact: bool) -> Seat | None:
        for rig in self.rigs:
            if (joint := rig.skeleton.index.get(name) if exact else rig.skeleton.find(name)) is not None:
                return self._seat_on_joint(rig, *_real_joint(rig, joint))
        for node in called(name, own_nodes(self.root, name_pattern(name))):
            if not exact or node.name == name:
                return self._seat_on_node(node)
        return None

    def names(self) -> list[str]:
        joints = [name for rig in self.rigs for name in rig.skeleton.names]
        nodes = [node for node in own_nodes(self.root) if node != self.root and not _is_plumbing(node)]
        return joints + [node.name for node in nodes if node.name]

    def _seat_on_joint(self, rig: Rig, joint: int | None, offset: LMatrix4 | None) -> Seat:
        rest = LMatrix4.ident_mat() if joint is None else rig.skeleton.rest[joint]
        seat = self._resize(Seat(rig, joint), rest if offset is None else offset * rest, rig.character)
        if offset is not None:
            seat.node.set_mat(seat.node.get_mat() * offset)
        return seat

    def _seat_on_node(self, node: Node) -> Seat:
        for rig in self.rigs:
            if rig.lod_switch and rig.character.is_ancestor_of(node):  # the node is drawn at one level of detail only
                top = next(
                    above for above in node.ancestors if above == rig.character or above.has_effect(_FOLLOWS_JOINT)
                )
                return self._seat_on_joint(rig, rig.joint_behind(top), node.get_mat(top))
        seat = Seat(node)
        if self.rigs:
            seat.own_node().node().set_bounds(self._rigging.bounds(2))  # centred where the socket last was
        return self._resize(seat, LMatrix4.ident_mat(), node)

    def _resize(self, seat: Seat, rest: LMatrix4, node: Node) -> Seat:
        """Undo the scale that the model's file gives the socket at rest, but none that a game or animation adds."""
        authored = LMatrix4.ident_mat()  # stays so in a graph that the game built itself
        while True:
            panda_node = node.node()
            if node == self._whole_model or isinstance(panda_node, ModelRoot) or not node.has_parent():
                if isinstance(panda_node, ModelRoot | Character) or node.has_tag(MOUNTED):
                    authored = rest
                break
            joints = (rig.exposed_by(node) for rig in self.rigs) if node.has_effect(_FOLLOWS_JOINT) else ()
            rest = rest * next((matrix for matrix in joints if matrix is not None), node.get_mat())
            if isinstance(panda_node, Character) or joints:
                authored = rest
                if node.name.startswith(_ACTOR_PART):
                    break
            node = node.get_parent()
        sizes = [authored.get_row3(axis).length() or 1.0 for axis in range(3)]
        if not LVecBase3(*sizes).almost_equal(LVecBase3(1), 1e-5):
            seat.own_node().set_scale(1 / sizes[0], 1 / sizes[1], 1 / sizes[2])
        return seat


class CopySockets(Sockets):
    """The sockets of a copy of a rigid model. Each is searched for once, and all copies then go straight to it."""

    def __init__(self, root: Node, label: str, rigging: Rigging, routes: Routes) -> None:
        super().__init__(root, label, rigging)
        self._rigs = []
        self.routes: Routes | None = routes
        """None once the game may have rearranged this copy."""

    def seat(self, name: str, exact: bool) -> Seat | None:
        if self.routes is None:
            return super().seat(name, exact)
        if (route := self.routes.get((name, exact))) is None:
            if (found := super().seat(name, exact)) is None:
                return None
            end = found.own_node()
            path = list(end.ancestors)[1 : end.get_num_nodes() - self.root.get_num_nodes()]
            steps = [node.get_parent().node().find_child(node.node()) for node in reversed(path)]
            route = self.routes[name, exact] = steps, end.get_transform()
            found.remove()
        node = self.root
        for step in route[0]:
            node = node.get_child(step)
        seat = Seat(node)
        if not route[1].is_identity():
            seat.own_node().set_transform(route[1])
        return seat


def _real_joint(rig: Rig, joint: int) -> tuple[int, LMatrix4 | None]:
    """panda3d-gltf makes a misplaced joint of an empty on a bone, and leaves the true offset in a node of that name."""
    empties = {node.name: node for node in rig.character.find_all_matches("-PandaNode") if not node.has_tag(MOUNTED)}
    offset = None
    while (empty := empties.get(rig.skeleton.names[joint])) and not empty.has_effect(_FOLLOWS_JOINT):
        if (parent := rig.skeleton.parents[joint]) is None:
            break
        joint, offset = parent, empty.get_mat() if offset is None else offset * empty.get_mat()
    return joint, offset


def _is_plumbing(node: Node) -> bool:
    return node.has_effect(_FOLLOWS_JOINT) or node.node().type.name in ("AnimBundleNode", "Character", "ModelRoot")


def find_seat(models: Sequence[Sockets], name: str) -> tuple[Sockets, Seat] | None:
    """A seat on the first of the models that has the socket. An exact name wins."""
    for exact in (True, False):
        for model in models:
            if not exact:
                model.look_again()
            if seat := model.seat(name, exact):
                return model, seat
    return None


def take_seat(models: Sequence[Sockets], name: str, label: str) -> tuple[Sockets, Seat]:
    if found := find_seat(models, name):
        return found
    names = [name for model in models for name in model.names()]
    label = " and ".join(dict.fromkeys(model.label for model in models)) or label
    raise AttachmentError(f'{label} has no socket "{name}".' + suggest(name, names, "Its sockets"), "socket")


def posed_transform(node: Node, relative_to: Node | None = None) -> TransformState:
    """A node's transform in the present pose of every character above it, drawn or not."""
    if relative_to is not None:
        return posed_transform(relative_to).invert_compose(posed_transform(node))
    path = list(node.ancestors)
    posed: list[Character] = []
    animated = 0
    for depth, ancestor in enumerate(path, 1):
        effect = ancestor.get_effect(_FOLLOWS_JOINT)
        if isinstance(effect, CharacterJointEffect) and (character := effect.get_character()):
            animated = depth
            if character not in posed:
                posed.append(character)
                character.force_update()
    # Asking Panda3D across a joint would use up the character's one update of this frame, and so freeze its pose.
    transform = path[animated].get_net_transform() if animated < len(path) else TransformState.make_identity()
    for ancestor in reversed(path[:animated]):
        transform = transform.compose(ancestor.get_transform())
    return transform
