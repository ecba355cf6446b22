"""The range: what is drawn, and what a bullet or the camera meets."""

from dataclasses import dataclass

from panda3d.core import (
    CollisionHandlerQueue,
    CollisionNode,
    CollisionPlane,
    CollisionSegment,
    CollisionTraverser,
    GeomNode,
    LPlane,
    LPoint3,
    LVector3,
    NodePath,
)

from attachment_runtime import AttachmentSubsystem

from ..rules.drills import Drill, Target
from ..rules.field import ARENA, clamp
from ..rules.loadout import PACK
from .look import SHADOW_CAMERA, Look
from .shapes import Node, show

FLAT, TIPPING = -86, 450  # A fallen target's pitch, and its degrees a second.


@dataclass(frozen=True)
class Surface:
    """Where a ray met the scenery."""

    point: LPoint3
    normal: LVector3


class Scenery:
    """The range's ground, props, targets and cover."""

    def __init__(self, attachments: AttachmentSubsystem, look: Look) -> None:
        render = look.scenery
        model = attachments.load_model(PACK / "range/range.glb")
        self._solids: Node = NodePath("solids")
        floor = CollisionNode("floor")
        floor.add_solid(CollisionPlane(LPlane(0, 0, 1, 0)))
        floor.into_collide_mask = GeomNode.get_default_collide_mask()
        self._solids.attach_new_node(floor)

        # Props are drawn as one mesh, and tested one by one.
        props = render.attach_new_node("props")
        for prop in model.find_all_matches("**/prop_*"):
            prop.copy_to(self._solids)
            prop.copy_to(props)
        model.find("**/woods").reparent_to(props)
        props.flatten_strong()
        look.cast_shadow(props)
        for name in ("ground", "horizon", "sky"):
            model.find(f"**/{name}").reparent_to(render)
            render.find(name).hide(SHADOW_CAMERA)
        look.show_sky(render.find("sky"))

        self._popper, self._standing = (
            attachments.load_model(PACK / "range/popper.glb"),
            render.attach_new_node("targets"),
        )
        look.cast_shadow(self._standing)
        self.targets: dict[Target, Node] = {}
        self.cover: Node = render.attach_new_node("cover")
        crate = attachments.load_model(PACK / "range/crate.glb")
        for wall in ARENA.walls:
            each = crate.copy_to(self.cover)
            each.set_pos_hpr_scale((wall.x, wall.y, 0), (0, 0, 0), wall[2:])
        self._solid_cover = self.cover.copy_to(self._solids)
        self.cover.clear_model_nodes()
        self.cover.flatten_strong()
        look.cast_shadow(self.cover)

        self._segment = CollisionSegment()
        probe = CollisionNode("probe")
        probe.add_solid(self._segment)
        probe.set_from_collide_mask(GeomNode.get_default_collide_mask())
        probe.set_into_collide_mask(0)
        self._found, self._traverser = CollisionHandlerQueue(), CollisionTraverser()
        self._traverser.add_collider(self._solids.attach_new_node(probe), self._found)

    def update(self, dt: float, drill: Drill | None, with_cover: bool) -> None:
        show(self.cover, with_cover)
        self._solid_cover.unstash() if with_cover else self._solid_cover.stash()
        if list(self.targets) != (drill.targets if drill else []):
            self._standing.children.detach()
            self.targets = {target: self._popper.copy_to(self._standing) for target in (drill.targets if drill else ())}
            for target, node in self.targets.items():
                node.set_pos_hpr_scale(
                    (target.x, target.y, 0.03), (0, FLAT, 0), (drill.course.size if drill else 1,) * 3
                )
        for target, node in self.targets.items():
            node.set_p(clamp(node.get_p() + TIPPING * (dt if target.standing else -dt), FLAT, 0))

    def trace(self, start: LPoint3, end: LPoint3) -> Surface | None:
        """The first thing between two points."""
        if start.almost_equal(end):
            return None
        self._segment.point_a, self._segment.point_b = start, end
        self._traverser.traverse(self._solids)
        if not self._found.get_num_entries():
            return None
        self._found.sort_entries()
        entry = self._found.get_entry(0)
        return Surface(entry.get_surface_point(self._solids), entry.get_surface_normal(self._solids))
