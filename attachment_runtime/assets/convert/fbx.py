"""Reads FBX into a glTF document: nodes, meshes, skins, blend shapes and animations."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import ufbx
from panda3d.core import PandaNode

from ...geometry.arrays import Array
from .. import limits
from ..limits import LoadError
from ..sources import Sources
from . import schema
from .curves import FRAME_RATE
from .fbx_materials import convert_material, texture_of
from .fbx_scene import array_of, matrix_of, open_scene
from .foreign import Importer
from .images import Images
from .scene import build_scene

_WEIGHTS = 8


def read_fbx(sources: Sources, images: Images) -> PandaNode:
    importer = Importer(sources)
    with open_scene(sources.read()) as scene:
        _FbxReader(scene, importer, images).run()
    return build_scene(importer.document, images)


class _FbxReader:
    """Each glTF node has the number of its FBX node."""

    def __init__(self, scene: ufbx.Scene, importer: Importer, images: Images) -> None:
        self._scene, self._importer, self._images = scene, importer, images
        self._document, self._gltf = importer.document, importer.document.gltf
        self._meshes: dict[tuple[int, ...], int | None] = {}
        self._materials: dict[int, int] = {}
        self._morphed: dict[int, list[ufbx.BlendChannel]] = {}

    def run(self) -> None:
        scene, gltf = self._scene, self._gltf
        limits.check(len(scene.nodes), limits.NODES, "nodes")
        limits.check(len(scene.anim_stacks), limits.ANIMATIONS, "animations")
        hidden = _hidden(scene)
        for node in scene.nodes:
            move, turn, scale = node.local_transform
            children = [child.typed_id for child in node.children]
            made = schema.GltfNode(name=node.name, children=children, translation=move, rotation=turn, scale=scale)
            gltf.nodes.append(made)
            if node.mesh and node.typed_id not in hidden:
                self._add_mesh(node, node.mesh, made)
        gltf.scenes = [schema.GltfScene(nodes=gltf.nodes[0].children)]
        gltf.nodes[0].children = []
        # A bone is a joint even if it moves no vertex, as in a file that holds only a clip.
        skinned = {joint for skin in gltf.skins for joint in skin.joints}
        bones = {node.typed_id: matrix_of(node.node_to_world) for node in scene.nodes if node.bone and node.parent}
        self._add_skin({n: np.linalg.inv(at) for n, at in bones.items() if n not in skinned and np.linalg.det(at)})
        for stack in scene.anim_stacks:
            self._add_animation(stack)
        if not gltf.meshes and any(node.mesh and node.typed_id in hidden for node in scene.nodes):
            self._document.warn("all of its meshes are hidden. Show them, and export it again.")
        elif not gltf.meshes and not gltf.animations:
            raise LoadError("it has no faces and no animation.")

    def _add_skin(self, inverse_binds: dict[int, Array]) -> int | None:
        if not inverse_binds:
            return None
        matrices = self._document.add(np.reshape(list(inverse_binds.values()), (-1, 16)))
        self._gltf.skins.append(schema.GltfSkin(joints=list(inverse_binds), inverse_bind_matrices=matrices))
        return len(self._gltf.skins) - 1

    def _add_mesh(self, node: ufbx.Node, mesh: ufbx.Mesh, made: schema.GltfNode) -> None:
        skin = next((each for each in mesh.skin_deformers if len(each.weights)), None)
        channels = [each for deformer in mesh.blend_deformers for each in deformer.channels if each.target_shape]
        key = (mesh.typed_id, *(material.typed_id for material in node.materials))
        if key not in self._meshes:
            primitives = self._primitives(mesh, list(node.materials))
            self._deform(mesh, primitives, skin, channels)
            self._meshes[key] = len(self._gltf.meshes) if primitives else None
            if primitives:
                names = {"targetNames": [each.name.rpartition(".")[2] for each in channels]}
                weights = [each.weight for each in channels]
                self._gltf.meshes.append(schema.GltfMesh(primitives=primitives, weights=weights, extras=names))
        made.mesh, self._morphed[node.typed_id] = self._meshes[key], channels
        if skin:
            made.skin = self._add_skin({_bone(each): matrix_of(each.geometry_to_bone) for each in skin.clusters})

    def _primitives(self, mesh: ufbx.Mesh, materials: list[ufbx.Material]) -> list[schema.Primitive]:
        """One for each material. Their attribute `_VERTEX` has the number of each vertex in the FBX mesh."""
        if not mesh.num_faces:
            return []
        self._document.spend(3 * mesh.num_indices)
        faces = array_of(mesh.faces).astype(int)
        shared = {"POSITION": _corners(mesh.vertex_position), "_VERTEX": array_of(mesh.vertex_indices)[:, None]}
        if mesh.vertex_normal.exists and (normals := _corners(mesh.vertex_normal)).any():
            shared["NORMAL"] = normals
        uv_sets = {each.name: _corners(each.vertex_uv) for each in mesh.uv_sets if each.vertex_uv.exists}
        colors = _corners(mesh.vertex_color) if mesh.vertex_color.exists else np.zeros(0)
        primitives = []
        for part in (each for each in mesh.material_parts if each.num_faces):
            corners = self._importer.triangles(shared["POSITION"], *faces[array_of(part.face_indices)].T).ravel()
            if not len(corners):
                continue
            source = materials[part.index] if part.index < len(materials) else None
            material, texture = self._material(source), source and texture_of(source.pbr.base_color)
            columns = {name: rows[corners] for name, rows in shared.items()}
            if uv_sets:
                uv = uv_sets.get(texture.uv_set if texture else "", next(iter(uv_sets.values())))[corners]
                placing = matrix_of(texture.texture_to_uv) if texture else np.eye(4)
                columns["TEXCOORD_0"] = (uv @ placing[:2, :2] + placing[3, :2]) * (1, -1) + (0, 1)
            # Beside a texture, vertex colours are masks for some engine's shader.
            if colors.any() and not self._gltf.materials[material].pbr_metallic_roughness.base_color_texture:
                columns["COLOR_0"] = colors[corners]
            primitives.append(self._importer.primitive(columns, material))
        return primitives

    def _material(self, source: ufbx.Material | None) -> int:
        key = source.typed_id if source else -1
        if key not in self._materials:
            self._materials[key] = len(self._gltf.materials)
            plain = schema.Material(pbr_metallic_roughness=schema.MetallicRoughness(metallic_factor=0))
            self._gltf.materials.append(convert_material(source, self._importer, self._images) if source else plain)
        return self._materials[key]

    def _deform(
        self,
        mesh: ufbx.Mesh,
        primitives: list[schema.Primitive],
        skin: ufbx.SkinDeformer | None,
        channels: list[ufbx.BlendChannel],
    ) -> None:
        """Give the primitives their skin weights and blend shapes, which FBX keeps for the mesh as a whole."""
        add, columns = self._document.add, _influences(skin, mesh.num_vertices) if skin else {}
        vertices = [self._document.accessor(each.attributes.pop("_VERTEX"), 1)[:, 0] for each in primitives]
        for primitive, own in zip(primitives, vertices, strict=True):
            primitive.attributes |= {name: add(rows[own]) for name, rows in columns.items()}
        for shape in filter(None, (each.target_shape for each in channels)):
            offsets = np.zeros((mesh.num_vertices + 1, 3), np.float32)  # the last takes those of no vertex
            if shape.num_offsets:
                offsets[array_of(shape.offset_vertices).clip(0, mesh.num_vertices)] = array_of(shape.position_offsets)
            for primitive, own in zip(primitives, vertices, strict=True):
                primitive.targets.append({"POSITION": add(offsets[own])} if offsets[own].any() else {})

    def _add_animation(self, stack: ufbx.AnimStack) -> None:
        """ufbx turns pivots, Euler angles and layers into plain keys, which may reach beyond the take."""
        rate = min(max(self._scene.settings.frames_per_second, 1), 120)
        with ufbx.bake_anim(self._scene, stack.anim, resample_rate=rate) as baked:
            start, end = stack.time_begin, stack.time_end
            if end <= start:
                start, end = baked.key_time_min, max(baked.key_time_min, baked.key_time_max)
            limits.check((end - start) * FRAME_RATE, limits.FRAMES, f'frames in the animation "{stack.name}"')
            times = np.linspace(start, end, round((end - start) * rate) + 1)
            tracks = {
                (node.typed_id, path): self._sampled(getattr(node, f"{path}_keys"), times)
                for node in baked.nodes
                for path in ("translation", "rotation", "scale")
            }
            keyed = {element.element_id for element in baked.elements}
        for index, channels in self._morphed.items():
            if any(each.element_id in keyed for each in channels):
                self._document.spend(len(times) * len(channels))
                weights = [[each.evaluate_blend_weight(stack.anim, time) for each in channels] for time in times]
                tracks[index, "weights"] = np.array(weights)
        moves = any(np.ptp(rows, axis=0).max() > 1e-6 for rows in tracks.values())
        if not (moves or (tracks and self._gltf.skins)):  # exporters add a take whether or not anything moves
            return
        animation = schema.Animation(name=stack.name.rpartition("|")[2])  # Blender puts the object's name first
        keys = self._document.add((times - start)[:, None])
        for (index, path), rows in tracks.items():
            values = self._document.add(rows.reshape(-1, 1) if path == "weights" else rows)
            target = schema.Target(node=index, path=path)
            animation.channels.append(schema.Channel(sampler=len(animation.samplers), target=target))
            animation.samplers.append(schema.AnimationSampler(input=keys, output=values))
        self._gltf.animations.append(animation)

    def _sampled(self, keys: Sequence[Any], times: Array) -> Array:
        self._document.spend(len(times))
        at, *columns = np.array([(key.time, *key.value) for key in keys]).T
        return np.column_stack([np.interp(times, at, column) for column in columns])


def _hidden(scene: ufbx.Scene) -> set[int]:
    """The nodes that are hidden, on a hidden layer, a lower level of detail, or under any such."""
    hidden = {node.typed_id for node in scene.nodes if not node.visible}
    hidden |= {node.typed_id for layer in scene.display_layers if not layer.visible for node in layer.nodes}
    for node in scene.nodes:  # parents come first
        children = [child.typed_id for child in node.children]
        if node.typed_id in hidden and not node.bone:  # riggers hide bones, and not what those carry
            hidden.update(children)
        elif node.attrib_type == ufbx.ElementType.LOD_GROUP:
            hidden = hidden.difference(children[:1]).union(children[1:])
    return hidden


def _bone(cluster: ufbx.SkinCluster) -> int:
    assert cluster.bone_node  # ufbx leaves out clusters without one
    return int(cluster.bone_node.typed_id)


def _corners(attribute: Any) -> Array:
    """An attribute's value at each corner of each face."""
    rows: Array = array_of(attribute.values)[array_of(attribute.indices)]
    return rows


def _influences(skin: ufbx.SkinDeformer, count: int) -> dict[str, Array]:
    """glTF's joints and weights for each vertex. ufbx lists a vertex's heaviest first."""
    bones = list(map(_bone, skin.clusters))
    places = {bone: place for place, bone in enumerate(dict.fromkeys(bones))}
    clusters, weights = array_of(skin.weights).T
    joints = np.array([places[bone] for bone in bones])[clusters.astype(int)]
    begin, used = np.array([vertex[:2] for vertex in skin.vertices])[:count].T[:, :, None]
    columns: dict[str, Array] = {}
    for first in range(0, min(skin.max_weights_per_vertex, _WEIGHTS), 4):
        ranks = first + np.arange(4)
        at = np.where(ranks < used, begin + ranks, 0)
        columns |= {f"JOINTS_{first // 4}": joints[at], f"WEIGHTS_{first // 4}": weights[at] * (ranks < used)}
    return columns
