"""Towns in plain Panda3D, which import nothing of this library. Models come through panda3d-gltf."""

from contextlib import AbstractContextManager, nullcontext
from functools import cache
from pathlib import Path
from typing import Any
from unittest.mock import patch

import gltf
from direct.actor.Actor import Actor
from panda3d import core
from panda3d.core import Filename, NodePath

from benchmarks.support.town_kits import Garment, Kit, Prop


class Side:
    """One way to dress a town. Making it loads every file. All sides make their Actors alike, with one clip."""

    def __init__(self, base: Any, kit: Kit) -> None:
        self.base, self.kit = base, kit
        self.body = self.load(kit.body)
        clips = self.body.find_all_matches("**/+AnimBundleNode")
        self.clip = next(clip for clip in clips if clip.node().bundle.name == kit.clip)
        clips.detach()
        if kit.garments:  # a bare skeleton
            self.body.find_all_matches("**/+GeomNode").detach()
            self.body.find("**/+Character").children.detach()

    def load(self, file: Path) -> NodePath:
        raise NotImplementedError

    def spawn(self, outfit: tuple[int, ...]) -> list[Actor]:
        """A dressed character: its Actor, and any others beneath it that have to be told to walk."""
        raise NotImplementedError

    def swap(self, actor: Actor, slot: int, choice: int) -> None:
        raise NotImplementedError

    def is_dressed(self, actor: Actor) -> bool:
        return True

    def is_busy(self) -> bool:
        return False

    def hurrying(self) -> AbstractContextManager[object]:
        """For frames that are not timed."""
        return nullcontext()

    def actor(self, model: NodePath) -> Actor:
        return Actor(model, {self.kit.clip: self.clip})


class Plain(Side):
    """What the baselines share: lean materials and vertices, and characters stripped to the meshes that they show."""

    def __init__(self, base: Any, kit: Kit) -> None:
        self._read = cache(self._lean)
        super().__init__(base, kit)
        self.garment = cache(lambda garment: self.character([garment]))

    def load(self, file: Path) -> NodePath:
        return self._read(file).copy_to(NodePath())

    def character(self, garments: list[Garment]) -> NodePath:
        """Meshes of one file, flattened into one Geom."""
        [file], names = {garment.file for garment in garments}, {garment.mesh for garment in garments}
        character = self.load(file).find("**/+Character")
        for child in character.children:
            if child.name not in names:
                child.detach_node()
        return _flattened(character.copy_to(NodePath()))

    def hand(self, actor: Actor, joint: str) -> NodePath:
        return actor.expose_joint(actor.get_part("modelRoot").attach_new_node(joint), "modelRoot", joint)

    def assembled(self, prop: Prop) -> NodePath:
        root = NodePath("prop")
        root.set_scale(prop.scale)
        for part in prop.parts:
            self._read(part.file).copy_to(root).set_pos(part.pos)
        return root

    def _lean(self, file: Path) -> NodePath:
        """Only the base colour's texture stays, and plain colours go into the vertices so that meshes can merge."""
        # panda3d-gltf 1.3 jumps to a clip's next key instead of blending, which would put the sides in other poses.
        with patch("gltf._converter.get_lerp_factor", lambda now, last, next: max(0, (now - last) / (next - last))):
            model = NodePath(gltf.load_model(Filename.from_os_specific(str(file))))
        for path in model.find_all_matches("**/+GeomNode"):
            for number, state in enumerate(list(path.node().get_geom_states())):
                lean = NodePath("state")
                lean.set_color(state.get_attrib(core.MaterialAttrib).material.base_color)
                textures = state.get_attrib(core.TextureAttrib)
                for stage in textures.on_stages if textures else ():
                    texture = textures.get_on_texture(stage)
                    if stage.mode == stage.M_modulate and texture.x_size > 1:
                        lean.set_texture(texture)
                        data = path.node().modify_geom(number).modify_vertex_data()
                        _rename(data, stage.texcoord_name)
                if sides := state.get_attrib(core.CullFaceAttrib):
                    lean.set_attrib(sides)
                path.node().set_geom_state(number, lean.get_state())
        reducer = core.SceneGraphReducer()
        for column in ("tangent", "binormal", "texcoord.0", "transform_index", "transform_weight"):
            reducer.remove_column(model.node(), core.InternalName.make(column))
        return model if model.find("**/+Character") else _flattened(model)


class Bare(Plain):
    """One flattened Character, and no gear."""

    def __init__(self, base: Any, kit: Kit) -> None:
        super().__init__(base, kit)
        self.whole = self.character([slot[0] for slot in kit.garments]) if kit.garments else _flattened(self.body)

    def spawn(self, outfit: tuple[int, ...]) -> list[Actor]:
        return [self.actor(self.whole)]


class Expert(Bare):
    """A fixed outfit: one flattened Character, and each flattened prop instanced on a joint."""

    def __init__(self, base: Any, kit: Kit) -> None:
        super().__init__(base, kit)
        self.props = {prop.joint: _flattened(self.assembled(prop)) for prop in kit.props}

    def spawn(self, outfit: tuple[int, ...]) -> list[Actor]:
        [actor] = super().spawn(outfit)
        for joint, prop in self.props.items():
            prop.instance_to(self.hand(actor, joint))
        return [actor]


class MergeBundles(Plain):
    """Flattened garments that share the body's joints through `merge_bundles`, and props as the expert's."""

    def __init__(self, base: Any, kit: Kit) -> None:
        super().__init__(base, kit)
        self.props = {prop.joint: _flattened(self.assembled(prop)) for prop in kit.props}
        self.followers = [[self.garment(garment) for garment in slot] for slot in kit.garments]
        self.worn: dict[tuple[Actor, int], NodePath] = {}
        self.retired: list[NodePath] = []

    def spawn(self, outfit: tuple[int, ...]) -> list[Actor]:
        actor = self.actor(self.body)
        for slot, choice in enumerate(outfit):
            self.swap(actor, slot, choice)
        for joint, prop in self.props.items():
            prop.instance_to(self.hand(actor, joint))
        return [actor]

    def swap(self, actor: Actor, slot: int, choice: int) -> None:
        if old := self.worn.get((actor, slot)):
            old.detach_node()
            self.retired.append(old)  # freeing a merged follower would unhook the leader's joints
        follower = self.worn[actor, slot] = self.followers[slot][choice].copy_to(actor)
        leader = actor.get_part_bundle_dict()["lodRoot"]["modelRoot"].partBundleHandle
        follower.node().merge_bundles(follower.node().get_bundle_handle(0), leader)


class Idiom(Plain):
    """As Panda3D's manual teaches: an Actor for each garment, and a copy of each part on an exposed joint."""

    def __init__(self, base: Any, kit: Kit) -> None:
        super().__init__(base, kit)
        self.garments = [[self.garment(garment) for garment in slot] for slot in kit.garments]

    def spawn(self, outfit: tuple[int, ...]) -> list[Actor]:
        first, *others = (self.actor(slot[choice]) for slot, choice in zip(self.garments, outfit, strict=True))
        for other in others:
            other.reparent_to(first)
        for prop in self.kit.props:
            self.assembled(prop).reparent_to(self.hand(first, prop.joint))
        return [first, *others]


def _flattened(model: NodePath) -> NodePath:
    root = NodePath("flat")
    model.reparent_to(root)
    root.clear_model_nodes()
    root.flatten_strong()
    reducer = core.SceneGraphReducer()
    reducer.clear_gsg()  # flatten_strong stops at the 3,000 vertices that Mesa says it prefers
    reducer.collect_vertex_data(root.node(), 0)
    reducer.unify(root.node(), False)
    return root.find("**/+Character") or root


def _rename(data: core.GeomVertexData, texcoord: core.InternalName) -> None:
    """Gives the UVs the name that the default texture stage reads."""
    layout = core.GeomVertexFormat(data.format)
    array = layout.modify_array(data.format.get_array_with(texcoord))
    column = data.format.get_column(texcoord)
    array.remove_column(texcoord)
    array.add_column("texcoord", 2, column.get_numeric_type(), column.get_contents(), column.get_start())
    data.unclean_set_format(core.GeomVertexFormat.register_format(layout))
