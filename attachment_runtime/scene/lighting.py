"""Adds the lamps that attachments carry to the lights of the game's scenes."""

from __future__ import annotations

from typing import Any

from panda3d.core import AmbientLight, LightAttrib, MaterialAttrib, ShaderAttrib

from ..rig.nodes import Node
from .services import BOUNDS, EachFrame

_FEW = 32
"""Panda3D copies a node's whole list of lights for each one that is added or removed. More than this go in together."""
_SHARE = 4
"""Between frames the list is copied only for one lamp in so many, so that all the copying stays linear."""

_TOP_PRIORITY = 2**20


class Lighting:
    """Keeps each scene's `LightAttrib` in step with the lamps that shine in it."""

    def __init__(self, each_frame: EachFrame) -> None:
        self._each_frame = each_frame
        self._scenes: dict[Node, _SceneLights] = {}
        self._scene_of: dict[Node, _SceneLights] = {}
        self._waiting = 0

    def update(self) -> None:
        """Apply the pending switches now, unless they are a few among many. Those wait until the frame is drawn."""
        if len(self._scene_of) <= max(_FEW, self._waiting * _SHARE):
            self._update_now()

    def shine(self, lamp: Node, top: Node | None) -> None:
        """Let a lamp light the scene under `top`, or none."""
        before, now = self._scene_of.pop(lamp, None), None
        if before is not None:
            del before.lamps[lamp]
        if top is not None:
            now = self._scene_of[lamp] = self._scenes[top] = self._scenes.get(top) or _SceneLights(top)
            now.lamps[lamp] = None
        for scene in filter(None, (before, now)):
            scene.changed = True
        self._waiting += 1
        self._each_frame.set(BOUNDS, self._update_now, True)
        if len(self._scene_of) <= _FEW:
            self._update_now()

    def _update_now(self) -> None:
        self._waiting = 0
        for top, scene in list(self._scenes.items()):
            scene.update()
            if not scene.lamps:
                del self._scenes[top]
        self._each_frame.set(BOUNDS, self._update_now, bool(self._scenes))


class _SceneLights:
    """The lamps that shine in one scene.

    Panda3D draws a scene with no light at full colour, so the first lamp would put all else in the dark. A scene that
    the game has not lit therefore gets a white ambient light along with our lamps.
    """

    def __init__(self, top: Node) -> None:
        self.lamps: dict[Node, None] = {}
        self.changed = False
        self._top = top
        self._fill: Node = Node(AmbientLight("unlit"))
        self._added: dict[Node, set[Node]] = {}
        self._materials_off = False
        self._state = top.get_state()

    def update(self) -> None:
        top = self._top
        if not self.changed and top.get_state() == self._state:
            return
        wanted: dict[Node, set[Node]] = {}
        if lamps := set(self.lamps):
            lit = [top] if self._is_lit(top) else self._lit_below()
            shader: Any = top.get_attrib(ShaderAttrib)
            own_look = shader is not None and shader.get_shader() is not None
            wanted = dict.fromkeys(lit, lamps) or {top: lamps if own_look else lamps | {self._fill}}
        for node in {*wanted, *self._added}:
            _relight(node, self._added.get(node, set()), wanted.get(node, set()))
        self._added = wanted
        # An unlit scene ignores its materials, and lit it would take their colours.
        filled = self._fill in wanted.get(top, ())
        if filled and not top.has_attrib(MaterialAttrib):
            top.set_material_off(_TOP_PRIORITY)
            self._materials_off = True
        elif self._materials_off and not filled:
            self._materials_off = False
            if top.get_state().get_attrib(MaterialAttrib) == MaterialAttrib.make_off():
                top.clear_material()
        self.changed, self._state = False, top.get_state()

    def _is_lit(self, node: Node) -> bool:
        """Whether the game has set a light of its own on a node."""
        lights: Any = node.get_attrib(LightAttrib)
        return lights is not None and not self._added.get(node, set()).issuperset(lights.on_lights)

    def _lit_below(self) -> list[Node]:
        """The highest nodes under the top that the game has lit, since it may light its level and not its sky."""
        near = {*self._top.children, *(above for lamp in list(self.lamps)[:_FEW] for above in lamp.ancestors)}
        lit = set(filter(self._is_lit, near))
        return [node for node in lit if lit.isdisjoint(list(node.ancestors)[1:])]


def _relight(node: Node, before: set[Node], after: set[Node]) -> None:
    """Replace our lights on a node, `before`, by `after`, and keep the game's. It takes n log n time for n lights."""
    lights: Any = node.get_attrib(LightAttrib) or LightAttrib.make()
    on = set(lights.on_lights)
    added, removed = after - on, on & (before - after)
    if len(removed) > _FEW:
        added, off = (on - removed) | after, lights.off_lights
        lights = LightAttrib.make_all_off() if lights.has_all_off() else LightAttrib.make()
        for light in off:
            lights = lights.add_off_light(light)
    else:
        for light in removed:
            lights = lights.remove_on_light(light)
    parts = [lights, *map(LightAttrib.make().add_on_light, added)]
    while len(parts) > 1:
        parts = [*map(LightAttrib.compose, parts[::2], parts[1::2]), *parts[len(parts) & ~1 :]]
    if parts[0].is_identity():
        node.clear_attrib(LightAttrib)
    else:
        node.set_attrib(parts[0], node.get_state().get_override(LightAttrib))
