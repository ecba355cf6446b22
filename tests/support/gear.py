"""A small rig and gear for it. The arm points along +X, and "Wave" raises it."""

import numpy as np
from direct.actor.Actor import Actor
from panda3d.core import LightAttrib, NodePath

from attachment_runtime import AttachmentDefinition, Catalog, SkeletalMeshFragment, StaticMeshFragment
from tests.support.gltf_builder import BLUE, GREEN, RED, Gltf
from tests.support.offscreen import run_until, step

JOINTS = {
    "hips": (None, (0, 0, 1)),
    "spine": ("hips", (0, 0, 0.5)),
    "head": ("spine", (0, 0, 0.4)),
    "arm": ("spine", (0.3, 0, 0), (0, 20, 0)),
    "hand": ("arm", (0.8, 0, 0), (30, 0, 0)),
}


def scaled(joints, factor):
    return {name: (parent, np.multiply(pos, factor), *rest) for name, (parent, pos, *rest) in joints.items()}


def body(armature_scale=1):
    """The same figure in the world, whatever the scale of its armature."""
    model = Gltf().rig(scaled(JOINTS, 1 / armature_scale), scale=armature_scale)
    model.box("Body", 0.3, at=(0, 0, 1.2), weights="hips", morphs={"Fat": (0, -0.25, 0)})
    model.box("Hair", 0.2, BLUE, at=(0, 0, 2), weights="head")
    model.node("grip", "hand", pos=(0, 0, 0.2 / armature_scale), hpr=(0, 0, 15))
    model.animation("Wave", {"arm": {"hpr": [(0, 20, 0), (0, 20, -80)]}, "spine": {"hpr": [(0, 0, 0), (20, 0, 0)]}})
    model.animation("Grow", {"hand": {"scale": [1, 2]}})
    return model.animation("Reach", {"arm": {"pos": [(0.3 / armature_scale, 0, 0), (20 / armature_scale, 0, 0)]}})


def sleeve_weights(point):
    return "hand" if point[0] > 0.9 else {"arm": 0.7, "spine": 0.3}


def jacket(joints=JOINTS, weights=sleeve_weights, color=GREEN, morphs=None, **rig):
    return Gltf().rig(joints, **rig).box("Sleeve", (0.7, 0.2, 0.2), color, (0.8, 0, 1.5), weights, morphs)


def rifle():
    model = Gltf().box("Receiver", 0.2, BLUE).box("Irons", 0.05, at=(0, 0, 0.2))
    return model.node("rail", pos=(0, 0, 0.4))


def define(*fragments):
    return AttachmentDefinition(fragments=fragments)


def is_lit(base):
    return base.render.has_attrib(LightAttrib)


def static(name, model, **fields):
    return AttachmentDefinition(id=name, fragments=[StaticMeshFragment(model=model, tag="Mesh", **fields)])


def garment(name, model, **fields):
    fragment = SkeletalMeshFragment(model=model, tag="Mesh", leader_pose=True, **fields)
    return AttachmentDefinition(id=name, fragments=[fragment])


def write_gear(folder):
    """Writes the models, and returns a catalog of one definition for each."""
    body().write(folder / "body.glb")
    return Catalog(
        [
            static("Red", Gltf().box("Cube", 0.15, RED).write(folder / "red.glb")),
            static("Green", Gltf().box("Cube", 0.15, GREEN).write(folder / "green.glb")),
            static("Blue", Gltf().box("Cube", 0.15, BLUE).write(folder / "blue.glb")),
            static("Rifle", rifle().write(folder / "rifle.glb")),
            static("Missing", folder / "missing.glb"),
            garment("Jacket", jacket().write(folder / "jacket.glb")),
        ]
    )


def spawn(attachments, path, **place):
    actor = Actor(attachments.load_model(path))
    actor.reparent_to(attachments.base.render)
    for key, value in place.items():
        getattr(actor, f"set_{key}")(value)
    return actor


def mount(attachments, owner, definition, **fields):
    component = attachments.add_component(owner, definition=definition, **fields)
    request = component.load()
    attachments.wait_until_loaded()
    assert request.error is None, request.error
    return component


def settle(attachments):
    """Runs frames until there is nothing left to load, apply or batch."""
    step(attachments.base)  # drawing may show that there is more to do
    run_until(attachments.base, lambda: not attachments.base.task_mgr.hasTaskNamed("attachment-tick"))


def drawn(base):
    """The geoms that the main camera is given to draw in the next frame."""
    step(base)
    culled = base.camNode.get_display_region(0).make_cull_result_graph()
    nodes = NodePath(culled).find_all_matches("**/+GeomNode") if culled else ()
    return [geom for node in nodes for geom in node.node().get_geoms()]


def draw_calls(base):
    return len(drawn(base))


def triangles(base):
    return sum(primitive.get_num_faces() for geom in drawn(base) for primitive in geom.get_primitives())


def failure(attachments, component, definition):
    """The message with which a swap fails."""
    request = component.swap(definition)
    stop_listening = component.on_failed.connect(lambda *_: None)  # else it is logged
    attachments.wait_until_loaded()
    stop_listening()
    assert request.done and not request.applied
    return str(request.error)


def outline(root):
    """Everything about a graph that mounting might change."""
    return [
        (
            path.name,
            path.node().type.name,
            path.get_state(),
            list(path.node().get_geom_states()) if path.node().is_geom_node() else None,
            path.is_hidden(),
            path.node().get_internal_bounds().is_infinite(),
        )
        for path in root.find_all_matches("**;+s")
    ]
