"""Bakes the weights of morph targets into vertices, and tells when they are still enough for that to pay."""

from __future__ import annotations

from panda3d.core import ClockObject, GeomNode, GeomVertexData, SliderTable, Thread, UserVertexSlider

MorphWeights = tuple[tuple[str, float], ...]
"""The name and weight of each morph target that is not at zero."""

_TAG = "attachment-runtime-morphs"
_FIRST_WAIT, _REPAID = 8, 2000  # frames


def weights_of(node: GeomNode) -> MorphWeights:
    """A mesh's morph weights, as its Character was last posed."""
    return _weights(_tables(node))


def morphed(source: GeomVertexData, weights: MorphWeights) -> GeomVertexData:
    """Some vertices at these weights, whatever their own sliders say."""
    data, live, fixed, by_name = GeomVertexData(source), source.get_slider_table(), SliderTable(), dict(weights)
    for index, slider in enumerate(live.get_sliders()):
        if (name := slider.get_name().get_name()) in by_name:
            (constant := UserVertexSlider(name)).set_slider(by_name[name])
            fixed.add_slider(constant, live.get_slider_rows(index))
    data.set_slider_table(SliderTable.register_table(fixed))
    return data.animate_vertices(True, Thread.get_current_thread())


class MorphWatch:
    """Call it for a mesh's weights. It gives None instead until they have stayed still for a while after a change.

    Each change that comes soon after such a pause makes the next wait longer, so a face that talks or blinks is soon
    left unbaked.
    """

    def __init__(self, tables: list[SliderTable]) -> None:
        self.tables, self._weights = tables, _weights(tables)
        self._stamps = [table.get_modified().seq for table in tables]
        self._frame = ClockObject.get_global_clock().get_frame_count
        self._changed_at, self._wait = -_REPAID, 0

    @staticmethod
    def of(node: GeomNode) -> MorphWatch | None:
        """A mesh's own watch, which lasts as long as its sliders. None if it has no morph targets."""
        if not (tables := _tables(node)):
            return None
        watch: MorphWatch | None = node.get_python_tag(_TAG)
        if watch is None or watch.tables != tables:  # a copy of a node has its tags
            node.set_python_tag(_TAG, watch := MorphWatch(tables))
        return watch

    def __call__(self) -> MorphWeights | None:
        frame, stamps = self._frame(), [table.get_modified().seq for table in self.tables]
        if stamps != self._stamps and (weights := _weights(self.tables)) != self._weights:
            if (still := frame - self._changed_at) >= self._wait:
                self._wait = _FIRST_WAIT if still >= _REPAID else 4 * still
            self._weights, self._changed_at = weights, frame
        self._stamps = stamps
        return self._weights if frame - self._changed_at >= self._wait else None


def _tables(node: GeomNode) -> list[SliderTable]:
    return [table for geom in node.get_geoms() if (table := geom.get_vertex_data().get_slider_table())]


def _weights(tables: list[SliderTable]) -> MorphWeights:
    sliders = (slider for table in tables for slider in table.get_sliders())
    return tuple({each.get_name().get_name(): weight for each in sliders if (weight := each.get_slider())}.items())
