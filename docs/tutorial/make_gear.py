"""Models a hat, a badge and a skinned vest for a character, and exports each with the default glTF settings.

blender --background --python make_gear.py -- character.glb

The character needs joints named hips, spine, chest and head.
"""

import sys
from math import pi
from pathlib import Path

import bpy
import numpy
from mathutils import Vector

if "bool" not in vars(numpy):  # the importer of Blender 3.4 uses an alias that NumPy 1.24 lacks
    numpy.bool = bool


def box_around(joints):
    """The low and high corners of the character's vertices that these joints mostly move."""
    points = [
        mesh.matrix_world @ vertex.co
        for mesh in bpy.context.scene.objects
        if mesh.type == "MESH"
        for vertex in mesh.data.vertices
        if sum(group.weight for group in vertex.groups if mesh.vertex_groups[group.group].name in joints) > 0.9
    ]
    return Vector(numpy.min(points, axis=0)), Vector(numpy.max(points, axis=0))


def joint_at(name):
    return armature.matrix_world @ armature.data.bones[name].head_local


def cylinder(name, color, radius, depth, **place):
    bpy.ops.mesh.primitive_cylinder_add(vertices=12, radius=radius, depth=depth, **place)
    mesh = bpy.context.object
    mesh.name = name
    material = bpy.data.materials.new(name)
    material.use_nodes = True
    material.node_tree.nodes["Principled BSDF"].inputs["Base Color"].default_value = (*color, 1)
    mesh.data.materials.append(material)
    return mesh


def export_and_clear(file):
    bpy.ops.export_scene.gltf(filepath=str(Path(file).resolve()))
    for thing in list(bpy.data.objects):
        bpy.data.objects.remove(thing)


bpy.ops.wm.read_factory_settings(use_empty=True)
bpy.ops.import_scene.gltf(filepath=sys.argv[-1])
armature = next(thing for thing in bpy.data.objects if thing.type == "ARMATURE")
head_low, head_high = box_around({"head"})
head_joint = joint_at("head")
low, high = box_around({"spine", "chest"})

# The vest's file needs the armature, but neither the character's meshes nor its animations.
for thing in list(bpy.data.objects):
    if thing != armature:
        bpy.data.objects.remove(thing)
armature.animation_data_clear()
for action in list(bpy.data.actions):
    bpy.data.actions.remove(action)
for bone in armature.pose.bones:
    bone.matrix_basis.identity()

bottom, top = joint_at("spine").z, high.z - (high.z - low.z) / 8
middle = Vector(((low.x + high.x) / 2, (low.y + high.y) / 2, (bottom + top) / 2))
vest = cylinder("Vest", (0.02, 0.45, 0.05), 0.6, top - bottom, location=middle, scale=(*(high - low).xy, 1))
for joint, is_upper in (("spine", False), ("chest", True)):
    ring = [vertex.index for vertex in vest.data.vertices if (vertex.co.z > 0) == is_upper]
    vest.vertex_groups.new(name=joint).add(ring, 1, "REPLACE")
vest.parent = armature
vest.modifiers.new("Armature", "ARMATURE").object = armature

# A socket is an empty. Parented to a bone, it moves with the pose.
left_foot = next(bone for bone in armature.data.bones if bone.name.lower() in ("foot.l", "foot_l"))
forward = -1 if joint_at(left_foot.name).x > 0 else 1
bpy.ops.object.empty_add(location=middle + Vector((0, forward * 0.6 * (high - low).y, (top - bottom) / 4)))
socket = bpy.context.object
socket.name = "badge"
place = socket.matrix_world.copy()
socket.parent, socket.parent_type, socket.parent_bone = armature, "BONE", "chest"
bpy.context.view_layer.update()
socket.matrix_world = place
export_and_clear("vest.glb")

# A rigid model's origin goes on its socket: here, the head joint.
width, brim = (head_high - head_low).x, head_high.z - head_joint.z - (head_high - head_low).z / 5
cylinder("Brim", (0.02, 0.05, 0.6), width * 0.8, width / 20, location=(0, 0, brim))
cylinder("Crown", (0.02, 0.05, 0.6), width * 0.5, width * 0.6, location=(0, 0, brim + width * 0.3))
export_and_clear("hat.glb")

cylinder("Badge", (0.9, 0.02, 0.02), (high - low).x / 7, (high - low).y / 6, rotation=(pi / 2, 0, 0))
export_and_clear("badge.glb")
