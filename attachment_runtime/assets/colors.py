"""Keeps the colours of converted models in the form that the game's scene needs.

glTF's colours are linear. An sRGB window or a shader takes them so, but a plain window shows numbers as they are,
and needs them sRGB-encoded. No render state can bridge that, and a game may install its shaders at any time. So the
scene is watched, and when its need changes, the data that all copies of a model share is rewritten in place.
"""

from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np
from direct.showbase.DirectObject import DirectObject
from numpy.typing import NDArray
from panda3d.core import (
    Geom,
    GeomCacheManager,
    GeomVertexArrayData,
    GeomVertexData,
    Material,
    NodePath,
    RenderState,
    ShaderAttrib,
    Texture,
)

from ..core.signals import Signal
from ..core.steps import Steps, sleep_briefly
from .columns import column_view
from .conventions import KEY_MARK
from .srgb import to_linear, to_srgb
from .tasks import Task

if TYPE_CHECKING:
    from direct.showbase.ShowBase import ShowBase

_SORT = 49  # just before the frame is drawn
_EAGER_FRAMES = 30
"""After a load, the scene is looked at in each of so many frames. An idle frame runs no task."""
_IDLE_SECONDS = 0.5
_MESHES_PER_LOOK = 50
"""A search of the scene is followed by a pause in proportion to its size."""
_BYTES_PER_STEP = 2**21
_UNDECODED = {Texture.F_srgb: Texture.F_rgb, Texture.F_srgb_alpha: Texture.F_rgba}
_DECODED = {plain: srgb for srgb, plain in _UNDECODED.items()}
_SHADER = ShaderAttrib.get_class_slot()


class SceneColors:
    """Whether loaded colours are linear or sRGB-encoded at present, and the conversion of other colours to match."""

    def __init__(self, keeper: "ColorKeeper") -> None:
        self._keeper = keeper
        self.on_changed: Signal[[]] = keeper.on_changed
        """Emitted once loaded vertex arrays, textures and materials have been rewritten, before the next draw."""

    @property
    def encoded(self) -> bool:
        """True in a plain window with no shader over the models."""
        return self._keeper.is_encoded()

    def from_linear(self, color: Sequence[float]) -> tuple[float, float, float, float]:
        """What to give Panda3D for a linear colour, with or without alpha. It holds until `on_changed`."""
        red, green, blue = to_srgb(color[:3]).tolist() if self.encoded else color[:3]
        return red, green, blue, color[3] if len(color) > 3 else 1.0


class ColorKeeper:
    """Watches whether the scene needs linear or sRGB-encoded colours, and rewrites loaded models when that changes."""

    def __init__(self, base: "ShowBase") -> None:
        self.on_changed: Signal[[]] = Signal()
        self._base = base
        self._encoded = self._is_plain()
        self._shared: dict[int, GeomVertexArrayData | Texture | Material] = {}
        self._eager = self._frames = 0
        self._sample_mesh: NodePath[Any] | None = None
        self._pause = 0
        self._task = Task("colors", self._watch, _SORT)
        self._listener = DirectObject()

    def is_encoded(self) -> bool:
        if not self._task.running:  # nothing is loaded, so nothing has been watching
            self._encoded = self._is_plain()
        return self._encoded

    def adopt(self, model: "NodePath[Any]") -> Steps[None]:
        """Take on a freshly converted model or texture, a few megabytes in each frame."""
        self._encoded, self._pause, self._eager = self.is_encoded(), 0, _EAGER_FRAMES
        self._task.restart()
        # simplepbr adds a task as it starts.
        self._listener.accept(f"{self._base.task_mgr.mgr.name}-addTask", lambda _: self._look())
        done = 0
        for node in [path.node() for path in model.find_all_matches("**/+GeomNode")]:
            done += self._adopt_vertices(node)
            if done > _BYTES_PER_STEP:
                done = 0
                yield sleep_briefly
        looks: list[Any] = [material for material in model.find_all_materials() if any(material.get_emission())]
        looks += [texture for texture in model.find_all_textures() if texture.format in _UNDECODED]
        for thing in looks:
            if KEY_MARK in thing.name:
                self._keep(thing)

    def destroy(self) -> None:
        """Stop watching the scene."""
        self._task.stop()
        self._sample_mesh = None
        self._shared.clear()
        self._listener.ignore_all()

    def _is_plain(self) -> bool:
        """Whether the window is not sRGB and `render` has no shader, so that colour values are shown as they are."""
        window = self._base.win
        return bool(window and not window.get_fb_properties().srgb_color and not self._is_shaded(self._base.render))

    def _is_shaded(self, path: "NodePath[Any]") -> bool:
        camera: Any = self._base.camNode
        state = camera.get_initial_state().compose(path.get_net_state()) if camera else path.get_net_state()
        return _has_shader(state) and self._base.win.gsg.supports_glsl

    def _watch(self) -> None:
        """Check the scene, forget the data that nothing else uses, and slow down or stop once loading is over."""
        self._look()
        self._eager, self._frames = self._eager - 1, self._frames + 1
        if self._eager <= 0 or self._frames % _EAGER_FRAMES == 0:  # a game may never stop loading
            self._shared = {key: thing for key, thing in self._shared.items() if thing.get_ref_count() > 1}
        if self._eager > 0:
            return
        if not self._shared:
            self.destroy()
        elif self._eager == 0:
            self._task.restart(_IDLE_SECONDS)

    def _look(self) -> None:
        """Rewrite the loaded colours if the scene now needs the other encoding."""
        if (encoded := self._is_plain() and self._meshes_are_plain()) != self._encoded:
            self._switch(encoded)

    def _meshes_are_plain(self) -> bool:
        """Whether the loaded meshes have no shader of their own. If only some have, the present encoding stays."""
        render, sample = self._base.render, self._sample_mesh
        if sample is not None and render.is_ancestor_of(sample) and self._is_shaded(sample) != self._encoded:
            return self._encoded
        self._sample_mesh, self._pause = None, self._pause - 1
        if self._pause >= 0:
            return self._encoded
        meshes: Any = render.find_all_matches("**/+GeomNode")
        self._pause = len(meshes) // _MESHES_PER_LOOK
        for mesh in meshes:
            if any(_is_converted(geom.get_vertex_data()) for geom in mesh.node().get_geoms()):
                self._sample_mesh = mesh
                if self._is_shaded(mesh) != self._encoded:
                    return self._encoded
        return self._encoded if self._sample_mesh is None else not self._encoded

    def _switch(self, encoded: bool) -> None:
        self._encoded = encoded
        for thing in self._shared.values():
            self._rewrite(thing)
        windows = self._base.graphics_engine.get_windows()
        cameras: Any = [region.get_camera() for window in windows for region in window.get_display_regions()]
        for top in {self._base.render, *(camera.get_top() for camera in cameras if camera)}:
            for path in top.find_all_matches("**/+GeomNode;+s"):  # what the game has flattened has arrays of its own
                self._adopt_vertices(path.node())
            skin_again(top)
        GeomCacheManager.get_global_ptr().flush()
        self.on_changed.emit()

    def _adopt_vertices(self, node: Any) -> int:
        """Panda3D lets only an array's maker change it under all its users, so each is replaced by a copy."""
        size = 0
        for index, geom in enumerate(node.get_geoms()):
            source = geom.get_vertex_data()
            if _is_converted(source) and source.get_array(0).this not in self._shared:
                data, array = GeomVertexData(source), GeomVertexArrayData(source.get_array(0))
                self._keep(array)
                data.set_array(0, array)
                node.modify_geom(index).set_vertex_data(data)
                size += array.data_size_bytes
        return size

    def _keep(self, thing: Any) -> None:
        if thing.this not in self._shared:
            self._shared[thing.this] = thing
            self._rewrite(thing)

    def _rewrite(self, thing: GeomVertexArrayData | Texture | Material) -> None:
        if isinstance(thing, Texture):
            if (wanted := (_UNDECODED if self._encoded else _DECODED).get(thing.format)) is not None:
                thing.format = wanted
                thing.release_all()  # a new format alone is not uploaded
        elif isinstance(thing, Material):
            *emission, encoded = thing.get_emission()  # its alpha has no other use
            if bool(encoded) != self._encoded:
                red, green, blue = (to_srgb if self._encoded else to_linear)(emission)
                thing.set_emission((red, green, blue, self._encoded))
        else:
            _rewrite_vertices(thing, self._encoded)


def skin_again(top: Any) -> None:
    """Skin every Character under a node again. One that stands still would keep its old vertex colours."""
    for path in top.find_all_matches("**/+Character;+s"):
        path.node().force_update()


def _has_shader(state: RenderState) -> bool:
    """Panda3D's shader generator draws as the fixed-function pipeline does, and so does not count."""
    attrib: Any = state.get_attrib(_SHADER)
    return attrib is not None and not attrib.auto_shader() and attrib.get_shader() is not None


def _is_converted(data: GeomVertexData) -> bool:
    """Whether vertex data has the format that the glTF converter writes."""
    layout = data.get_format()
    if layout.get_array_with("color") != 0 or not layout.has_column("tangent"):
        return False
    column = layout.get_column("color")
    return column.get_numeric_type() == Geom.NT_uint16 and column.get_num_components() == 4


def _rewrite_vertices(array: GeomVertexArrayData, encoded: bool) -> None:
    """The lowest bit of alpha is set in a linear colour, so that no copy or merger of it is converted twice."""
    rows = bytearray(array.get_handle().get_data())
    colors = column_view(rows, array.array_format, "color")
    wrong = colors[:, 3] & 1 == encoded
    if wrong.any():
        chosen = slice(None) if wrong.all() else wrong
        for channel in colors.T[:3]:
            channel[chosen] = _table(encoded).take(channel[chosen])
        colors[chosen, 3] ^= 1
        array.modify_handle().copy_data_from(rows)


@cache
def _table(encoded: bool) -> NDArray[np.uint16]:
    return np.asarray((to_srgb if encoded else to_linear)(np.arange(65536) / 65535) * 65535 + 0.5, np.uint16)
