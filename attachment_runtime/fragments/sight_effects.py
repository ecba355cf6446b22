"""What a sight shows depends on where the eye is: a collimated mark, and the picture in a scope."""

from __future__ import annotations

from math import atan, cos, degrees, hypot, radians, sin, tan, tau
from typing import TYPE_CHECKING, Any

from panda3d.core import (
    FrameBufferProperties,
    Geom,
    GeomTrifans,
    GeomVertexData,
    GeomVertexFormat,
    GeomVertexWriter,
    GraphicsOutput,
    LPoint3,
    LVector3,
    PerspectiveLens,
    Texture,
    TransparencyAttrib,
)

from ..mesh.glow import glowing_card
from ..rig.nodes import Node
from ..rig.transforms import relative_mat
from ..scene.mount import Mount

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
    """Of a camera's view, one unit before it."""
    return 2 * tan(radians(camera.node().get_lens().get_hfov() / 2))


def glowing_disc(name: str, radius: float = 1.0, sides: int = 32, share: float = 1.0) -> Node:
    """An unlit circle that faces -Y, with a texture across it: the lower left `share` of its width and height."""
    disc, data = glowing_card(name, (-1, 1, -1, 1)), GeomVertexData(name, GeomVertexFormat.get_v3t2(), Geom.UH_static)
    points, texcoords, fan = (
        GeomVertexWriter(data, "vertex"),
        GeomVertexWriter(data, "texcoord"),
        GeomTrifans(Geom.UH_static),
    )
    for x, z in ((cos(tau * side / sides), sin(tau * side / sides)) for side in range(sides)):
        points.add_data3(x * radius, 0, z * radius)
        texcoords.add_data2(share * (1 + x) / 2, share * (1 + z) / 2)
    fan.add_next_vertices(sides)
    fan.close_primitive()
    (geom := Geom(data)).add_primitive(fan.decompose())
    disc.node().set_geom(0, geom)
    return disc


class Collimator:
    """Slides a mark across its window, so that it is always seen straight along the sight's axis."""

    def __init__(self, mount: Mount, mark: Node, window: float) -> None:
        self._mount, self._mark, self._window, self._eye = mount, mark, window, Node()

    def aim(self, aiming: bool) -> None:
        self._eye = eye_of(self._mount.subsystem.base, self._mark)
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


class ScopePicture:
    """A second, narrow view of the world on a lens. It renders only while someone looks through it."""

    buffer: GraphicsOutput | None = None
    """Made when it is first looked through."""
    magnification = 1.0
    """The factor by which it magnifies now. It is 1 while nobody looks through it."""

    def __init__(self, mount: Mount, lens: Node, size: float, pixels: int, near: float) -> None:
        self._mount, self._lens, self._size, self._near = mount, lens, size, near
        # Panda3D may pad a buffer of any other size, so the picture takes a corner of a power of two.
        self._side = Texture.up_to_power_2(pixels)
        self._share = pixels / self._side
        self._base: Any = mount.subsystem.base
        self._picture = glowing_disc("scope", share=self._share)
        self._camera, self._eye, self._wanted = Node(), Node(), 1.0
        self._picture.set_transparency(TransparencyAttrib.M_none, 1)
        self._picture.set_depth_write(True)
        self._picture.set_color_off(1)
        self._picture.set_color_scale_off(1)
        self._picture.set_fog_off(1)
        self._picture.set_scale(size / 2)
        mount.on_remove(self._destroy)

    def aim(self, magnification: float | None) -> None:
        """Internal: start drawing at this magnification, or with None stop."""
        self._wanted, self._eye = magnification or 1.0, eye_of(self._base, self._lens)
        self._mount.each_frame(self._follow, bool(magnification and self._base.win))
        if not magnification:
            self._rest()

    def _rest(self) -> None:
        self.magnification = 1.0
        self._picture.detach_node()
        self._camera.remove_node()
        if self.buffer:
            self.buffer.active = False

    def _follow(self) -> None:
        eye, main = self._eye, self._base.cam
        place, to_eye = LPoint3(relative_mat(eye, self._lens).get_row3(3)), relative_mat(self._lens, eye)
        if not (place.y < 0 and place.length() < _EYE_RELIEF * self._size):
            return self._rest()
        if not self._camera:
            self._start()
        # The lens covers this angle of the player's view, and shows one that many times narrower.
        covered = self._size / 2 / max(place.length(), 1e-4) * view_width(main) / view_width(eye)
        self._camera.node().get_lens().set_fov(2 * degrees(atan(covered / self._wanted)))
        self._camera.look_at(main, to_eye.xform_point(place + LVector3(0, 1, 0)), LVector3(to_eye.get_row3(2)))
        self.magnification = self._wanted
        return None

    def _start(self) -> None:
        base = self._base
        if self.buffer is None:
            wanted = FrameBufferProperties()
            wanted.rgb_color, wanted.depth_bits, wanted.stencil_bits = True, 24, 8
            in_memory = not base.win.get_gsg().supports_glsl  # the software renderer cannot draw into a texture
            self._picture.set_texture(texture := Texture("scope"), 1)
            self.buffer = base.win.make_texture_buffer("scope", self._side, self._side, texture, in_memory, wanted)
            self.buffer.set_clear_stencil_active(True)
            self._region = self.buffer.make_display_region(0, self._share, 0, self._share)
        lens = PerspectiveLens()
        lens.set_aspect_ratio(1)
        lens.set_near_far(self._near, max(base.cam.node().get_lens().get_far(), 2 * self._near))
        self._camera = self._region.camera = base.cam.attach_new_node(base.cam.node().make_copy())
        self._camera.clear_transform()
        self._camera.name = "scope"
        self._camera.node().set_lens(lens)
        self.buffer.active, self.buffer.clear_color = True, base.win.get_clear_color()
        self._picture.reparent_to(self._lens)

    def _destroy(self) -> None:
        self._rest()
        if self.buffer:
            self._base.graphics_engine.remove_window(self.buffer)
            self.buffer = None
