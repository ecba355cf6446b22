"""The range: what is drawn, what stops a bullet, and the targets that answer one."""

from dataclasses import dataclass
from math import inf, sin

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

from ..rules.loadout import PACK
from ..rules.walker import clamp
from .look import SHADOW_CAMERA, Look
from .shapes import Node

FALL, DOWN, RISE, SWING = 0.28, 2.2, 0.5, 4.0  # Seconds.


class Target:
    """A popper falls and stands up again; a gong swings, the harder the shot the farther."""

    def __init__(self, node: Node) -> None:
        self.node = node
        self._gong = node.name.startswith("gong")
        self._swing, self._since = 0.0, inf

    def strike(self, damage: float) -> None:
        if self._gong or self._since > FALL + DOWN + RISE:
            self._swing, self._since = min(70.0, 12 + damage * 0.7), 0.0

    def update(self, dt: float) -> None:
        if self._since <= SWING:
            self._since = time = self._since + dt
            if self._gong:
                self.node.set_p(self._swing * max(0, 1 - time / SWING) ** 4 * sin(7 * time))
            else:
                self.node.set_p(-86 * clamp(min(time / FALL, 1 - (time - FALL - DOWN) / RISE), 0, 1) ** 2)


@dataclass(frozen=True)
class Hit:
    point: LPoint3
    normal: LVector3
    target: Target | None


class Scenery:
    def __init__(self, attachments: AttachmentSubsystem, look: Look) -> None:
        render = attachments.base.render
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

        self.targets: dict[str, Target] = {}
        standing = render.attach_new_node("targets")
        for kind in ("popper", "gong"):
            plate = attachments.load_model(PACK / f"range/{kind}.glb")
            for hinge in model.find_all_matches(f"**/{kind}_*"):
                hinge.reparent_to(standing)
                hinge.set_tag("target", hinge.name)
                plate.copy_to(hinge)
                self.targets[hinge.name] = Target(hinge)
        standing.instance_to(self._solids)
        look.cast_shadow(standing)

        self._segment = CollisionSegment()
        probe = CollisionNode("probe")
        probe.add_solid(self._segment)
        probe.set_from_collide_mask(GeomNode.get_default_collide_mask())
        probe.set_into_collide_mask(0)
        self._found, self._traverser = CollisionHandlerQueue(), CollisionTraverser()
        self._traverser.add_collider(self._solids.attach_new_node(probe), self._found)

    def update(self, dt: float) -> None:
        for target in self.targets.values():
            target.update(dt)

    def trace(self, start: LPoint3, end: LPoint3) -> Hit | None:
        """The first thing between two points."""
        if start.almost_equal(end):
            return None
        self._segment.point_a, self._segment.point_b = start, end
        self._traverser.traverse(self._solids)
        if not self._found.get_num_entries():
            return None
        self._found.sort_entries()
        entry = self._found.get_entry(0)
        target = self.targets.get(entry.get_into_node_path().get_net_tag("target"))
        return Hit(entry.get_surface_point(self._solids), entry.get_surface_normal(self._solids), target)
