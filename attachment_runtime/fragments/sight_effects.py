"""The effects of `reticle` and `scope` fragments, both of which depend on where the eye is."""

from __future__ import annotations

from math import atan, degrees, hypot, radians, tan
from typing import TYPE_CHECKING, Any

from panda3d.core import (
    FrameBufferProperties,
    GraphicsOutput,
    LPoint3,
    LVector3,
    PerspectiveLens,
    Texture,
    TransparencyAttrib,
)

from ..mesh.glow import glowing_card, glowing_disc
from ..rig.nodes import Node
from ..rig.transforms import relative_mat
from ..scene.mount import Mount
from .common import attach_empty
from .reticle import ReticleFragment
from .scope import ScopeFragment

if TYPE_CHECKING:
    from direct.showbase.ShowBase import ShowBase

_EYE_RELIEF = 15
"""In widths of the lens. From farther back nobody is looking through a scope, so it renders nothing."""


def eye_of(base: ShowBase, node: Node) -> Node:
    """The camera that draws a node: one whose scene is limited to it, as a view model's is, or else the main one."""
    for above in list(node.ancestors)[:-1]:
        camera: Any = above.find("-Camera")
        if camera and camera.node().get_scene() == above:
            return Node(camera)
    return base.cam or Node()


def view_width(camera: Node) -> float:
    """The width of a camera's view at a distance of one unit."""
    return 2 * tan(radians(camera.node().get_lens().get_hfov() / 2))


class Reticle:
    """An aiming mark. With a `window`, it slides across that so that it is always seen along the sight's axis."""

    def __init__(self, fragment: ReticleFragment, mount: Mount) -> None:
        self._mount, self._window, self._eye = mount, fragment.window or 0.0, Node()
        texture = mount.asset(fragment.texture) if fragment.texture else None
        node = self._mark = _mark(texture, fragment.size / 2)
        self._mark.set_depth_offset(1)  # it often lies in the very plane of a lens
        if self._window:
            self._mark.reparent_to(node := Node("reticle"))
        mount.use_color(fragment.color, node.set_color)
        mount.attach(node, fragment.socket, fragment.pos, fragment.hpr, fragment.scale)
        self._overlay = _mark(texture, 1.0) if fragment.overlay else None
        if self._overlay:
            mount.use_color(fragment.color, self._overlay.set_color)
            mount.on_remove(self._overlay.detach_node)

    def aim(self, aiming: bool) -> None:
        base = self._mount.subsystem.base
        if self._overlay:
            self._overlay.reparent_to(base.aspect2d, -1) if aiming else self._overlay.detach_node()
        if self._window:
            self._eye = eye_of(base, self._mark)
            self._mount.each_frame(self._follow, aiming and bool(self._eye))
            self._mark.set_pos(0, 0, 0)
            self._mark.show()

    def _follow(self) -> None:
        x, y, z = relative_mat(self._eye, self._mark.get_parent()).get_row3(3)
        if y < 0 and hypot(x, z) <= self._window / 2:
            self._mark.set_pos(x, 0, z)
            self._mark.show()
        else:
            self._mark.hide()


def _mark(texture: Texture | None, half_width: float) -> Node:
    if texture is None:
        return glowing_disc("reticle", half_width)
    card = glowing_card("reticle", (-half_width, half_width, -half_width, half_width))
    card.set_texture(texture, 1)
    return card


class ScopePicture:
    """A second, narrow view of the world on a lens. It renders only while someone looks through it."""

    buffer: GraphicsOutput | None = None
    """Made when it is first looked through."""
    magnification = 1.0
    """The factor by which it magnifies now. It is 1 while nobody looks through it."""


class Scope:
    """Draws the picture in a scope, and reports on it in a `ScopePicture`, which is what the game can find."""

    def __init__(self, fragment: ScopeFragment, mount: Mount) -> None:
        self._mount, self._lens = mount, attach_empty(fragment, mount, "scope")
        self._size, self._near = fragment.size, fragment.near
        # Panda3D may pad a buffer of any other size, so the picture takes a corner of a power of two.
        self._side = Texture.up_to_power_2(fragment.pixels)
        self._share = fragment.pixels / self._side
        self._base: Any = mount.subsystem.base
        self._picture = glowing_disc("scope", share=self._share)
        self._camera, self._eye, self._wanted = Node(), Node(), 1.0
        self._picture.set_transparency(TransparencyAttrib.M_none, 1)
        self._picture.set_depth_write(True)
        self._picture.set_color_off(1)
        self._picture.set_color_scale_off(1)
        self._picture.set_fog_off(1)
        self._picture.set_scale(self._size / 2)
        self._public = mount.own(ScopePicture())
        mount.on_remove(self._destroy)

    def aim(self, magnification: float | None) -> None:
        """Start drawing at this magnification, or with None stop."""
        self._wanted, self._eye = magnification or 1.0, eye_of(self._base, self._lens)
        self._mount.each_frame(self._follow, bool(magnification and self._base.win))
        if not magnification:
            self._pause()

    def _pause(self) -> None:
        """Stop rendering, but keep the buffer."""
        self._public.magnification = 1.0
        self._picture.detach_node()
        self._camera.remove_node()
        if self._public.buffer:
            self._public.buffer.active = False

    def _follow(self) -> None:
        eye, main = self._eye, self._base.cam
        place, to_eye = LPoint3(relative_mat(eye, self._lens).get_row3(3)), relative_mat(self._lens, eye)
        if not (place.y < 0 and place.length() < _EYE_RELIEF * self._size):
            return self._pause()
        if not self._camera:
            self._start()
        # The lens covers this angle of the player's view, and shows one that many times narrower.
        covered = self._size / 2 / max(place.length(), 1e-4) * view_width(main) / view_width(eye)
        self._camera.node().get_lens().set_fov(2 * degrees(atan(covered / self._wanted)))
        self._camera.look_at(main, to_eye.xform_point(place + LVector3(0, 1, 0)), LVector3(to_eye.get_row3(2)))
        self._public.magnification = self._wanted
        return None

    def _start(self) -> None:
        """Make the scope's camera, and on first use its offscreen buffer."""
        base = self._base
        if self._public.buffer is None:
            wanted = FrameBufferProperties()
            wanted.rgb_color, wanted.depth_bits, wanted.stencil_bits = True, 24, 8
            in_memory = not base.win.get_gsg().supports_glsl  # the software renderer cannot draw into a texture
            self._picture.set_texture(texture := Texture("scope"), 1)
            buffer = base.win.make_texture_buffer("scope", self._side, self._side, texture, in_memory, wanted)
            buffer.set_clear_stencil_active(True)
            self._public.buffer, self._region = buffer, buffer.make_display_region(0, self._share, 0, self._share)
        lens = PerspectiveLens()
        lens.set_aspect_ratio(1)
        lens.set_near_far(self._near, max(base.cam.node().get_lens().get_far(), 2 * self._near))
        self._camera = self._region.camera = base.cam.attach_new_node(base.cam.node().make_copy())
        self._camera.clear_transform()
        self._camera.name = "scope"
        self._camera.node().set_lens(lens)
        self._public.buffer.active, self._public.buffer.clear_color = True, base.win.get_clear_color()
        self._picture.reparent_to(self._lens)

    def _destroy(self) -> None:
        self._pause()
        if self._public.buffer:
            self._base.graphics_engine.remove_window(self._public.buffer)
            self._public.buffer = None
