"""Removes the triangles of a body, and of inner garments, that the garments over them hide."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import takewhile
from typing import Any, NamedTuple

from panda3d.core import AlphaTestAttrib, ColorBlendAttrib, GeomNode, LMatrix4, TransparencyAttrib, UpdateSeq

from ..assets import AssetCache
from ..core.problems import Problem
from ..core.steps import Job, Steps, finished, sleep_briefly
from ..geometry.coverage import Coverage
from ..rig.edits import stamp
from ..rig.garment import Garment
from ..rig.nodes import Node, is_off_its_parent, is_skinned, own_meshes
from ..rig.skeleton import Rig
from .coverages import Coverages
from .cutting import Cut, UncutMesh
from .restyle import is_veiled

_BENEATH = 0.25
"""The share of a garment that must be nearer the bones than another, where they meet, for it to be worn beneath."""
_NOTICEABLE = 0.005
"""The share of a garment's area from which `check` reports skin that shows through."""


class ClothingLayer(NamedTuple):
    """One layer of a character's clothing: a garment, or the wearer's own meshes."""

    root: Node
    label: str = ""
    source: object = None
    """The mount point that shows it."""
    covers: bool = False
    is_body: bool = False
    """Whether it is beneath every garment, however much of it stands out."""
    fitted: Sequence[Node] = ()
    """Its meshes, if it is not yet worn and so has an empty `root`."""

    @property
    def meshes(self) -> list[Node]:
        return list(filter(is_skinned, own_meshes(self.root) if self.root else self.fitted))


class _Overlap(NamedTuple):
    """A garment that covers, a mesh that may be under it, and the work of finding which triangles are.

    `outer` and `inner` are indices into the wearer's layers.
    """

    outer: int
    inner: int
    mesh: Node
    whole: UncutMesh
    job: Job[Coverage]


class _GarmentWatcher:
    """Tells when the game hides, stashes, detaches or restyles a node of a garment, since Panda3D gives no notice."""

    def __init__(self, garment: Garment) -> None:
        self._root, self._top, self._stamp = garment.top, garment.top.node(), UpdateSeq.old()
        paths = (path for mesh in ClothingLayer(garment.root).meshes for path in mesh.ancestors)
        self._nodes = [path for path in dict.fromkeys(paths) if garment.top.is_ancestor_of(path)]
        self._seen = self._look()

    def has_changed(self) -> bool:
        if self._top.get_bam_modified() == self._stamp:
            return False
        before, self._seen, self._stamp = self._seen, self._look(), stamp(self._top)
        return before != self._seen

    def _look(self) -> list[object]:
        return [(path.get_state(), _is_put_away(path), self._root.is_ancestor_of(path)) for path in self._nodes]


class _Wearer:
    """The garments on one rig, and the cuts that are applied to its meshes."""

    def __init__(self, rig: Rig, coverages: Coverages) -> None:
        self.rig, self._coverages = rig, coverages
        self.garments: dict[Garment, ClothingLayer] = {}
        self._pairs: list[_Overlap] = []
        self._cuts: dict[GeomNode, tuple[UncutMesh, Cut]] = {}

    def pairs(self, worn: Sequence[ClothingLayer]) -> list[_Overlap]:
        """Pair each garment that covers with every other mesh. The wearer's own meshes have the last index."""
        if not any(each.covers for each in worn):
            return []
        character = self.rig.character
        own = ClothingLayer(character.get_parent().get_parent() if self.rig.lod else character).meshes
        own = [mesh for mesh in own if mesh.get_mat(character).almost_equal(LMatrix4.ident_mat())]
        wholes = [{mesh: self._whole(mesh.node()) for mesh in meshes} for meshes in (*(w.meshes for w in worn), own)]
        pairs = []
        for outer, garment in enumerate(worn):
            opaque = ((whole, _opaque(mesh, garment.root, self.rig.space)) for mesh, whole in wholes[outer].items())
            if garment.covers and (cloth := [each for each in opaque if each[1]]):
                pairs += [
                    _Overlap(outer, inner, mesh, whole, self._coverages.pair(cloth, whole, self.rig, garment.label))
                    for inner, meshes in enumerate(wholes)
                    for mesh, whole in (meshes.items() if inner != outer else ())
                ]
        return pairs

    def update(self) -> list[Job[Coverage]]:
        """Cut the meshes by the coverages that are known, and return the work that is still to do."""
        self._pairs = self.pairs(list(self.garments.values()))
        over: dict[GeomNode, tuple[UncutMesh, list[Coverage]]] = {}
        for pair in self._in_effect():
            if pair.job.result.bits:
                over.setdefault(pair.mesh.node(), (pair.whole, []))[1].append(pair.job.result)
        before = self._cuts
        self._cuts = {node: (whole, self._coverages.cut(whole, found)) for node, (whole, found) in over.items()}
        for node, (whole, cut) in before.items() - self._cuts.items():
            cut.undo(node, whole)
        for node, (whole, cut) in self._cuts.items() - before.items():
            cut.apply(node, whole)
        return [pair.job for pair in self._pairs if not pair.job.done]

    def problems(self, garment: Garment) -> Iterator[str]:
        """Warnings for `check` about what shows through a garment."""
        outer, label = list(self.garments).index(garment), garment.label
        worn = self.garments[garment]
        if worn.covers and not any(_opaque(mesh, worn.root, self.rig.space) for mesh in worn.meshes):
            yield f"{label} covers nothing, since it has no opaque skinned mesh. Export its material as opaque."
        yield from (error for pair in self._pairs if pair.outer == outer and (error := pair.job.result.error))
        for pair in self._in_effect():
            found, name = pair.job.result, f'"{pair.mesh.name}"' if pair.mesh.name else "the body"
            if pair.outer == outer and (where := self._places(found.pokes)):
                yield f"{name} still pokes through {label} at {where}. Widen the garment there."
            if pair.outer == outer and (where := self._places(found.slips)):
                yield (
                    f"{name} stays under {label} at {where}, and may poke through, since the two do not move alike."
                    " Copy its weights to the garment there."
                )

    def _places(self, areas: dict[int, float]) -> str:
        """The names of the joints with the largest of these areas, for a message."""
        worst = Counter[int]({joint: area for joint, area in areas.items() if joint >= 0}).most_common(4)
        names = (self.rig.skeleton.names[joint] for joint, area in worst if area >= _NOTICEABLE)
        return ", ".join(f'"{name}"' for name in names)

    def _in_effect(self) -> list[_Overlap]:
        """The pairs by which to cut. Of two garments only one cuts the other, or each would open a hole where they
        cross.
        """
        worn = list(self.garments.values())
        waiting = {frozenset(pair[:2]) for pair in self._pairs if not pair.job.done}
        known = [pair for pair in self._pairs if frozenset(pair[:2]) not in waiting]
        areas: dict[tuple[int, int], tuple[float, float]] = {}
        for outer, inner, _, _, job in known:
            under, over = areas.get((outer, inner), (0, 0))
            areas[outer, inner] = under + job.result.under, over + job.result.over
        shares = {both: under / (under + over or 1) for both, (under, over) in areas.items()}

        def is_over(outer: int, inner: int) -> bool:
            if inner == len(worn) or worn[inner].is_body != worn[outer].is_body:
                return inner == len(worn) or worn[inner].is_body
            share = shares[outer, inner]
            return share > _BENEATH and (share, outer) > (shares.get((inner, outer), 0), inner)

        shown = [_is_shown(each.root, self.rig.space) for each in worn]
        return [pair for pair in known if shown[pair.outer] and is_over(pair.outer, pair.inner)]

    def _whole(self, node: GeomNode) -> UncutMesh:
        return self._cuts[node][0] if node in self._cuts else UncutMesh(node)


class Covering:
    """Cuts away what garments cover, for all of one subsystem. With `levels`, it cuts the levels of detail too."""

    def __init__(self, assets: AssetCache, levels: bool) -> None:
        self._assets, self._levels = assets, levels
        self._wearers: dict[int, _Wearer] = {}
        self._covered: dict[object, _Wearer] = {}
        self._changed: dict[_Wearer, None] = {}
        self._waiting: dict[_Wearer, list[Job[Coverage]]] = {}

    @property
    def busy(self) -> bool:
        return bool(self._changed or self._waiting)

    def wear(self, garment: Garment, source: object, covers: bool, is_body: bool) -> Callable[[], None]:
        """Register a garment, whether or not it covers, and return the function that takes it off."""
        key = _key(garment.rig)
        wearer = self._wearers[key] = self._wearer(garment.rig)
        wearer.garments[garment] = ClothingLayer(garment.root, garment.label, source, covers, is_body)
        self._covered[garment] = wearer

        def take_off() -> None:
            self.mark_changed([garment])
            del wearer.garments[garment], self._covered[garment]
            if not wearer.garments:
                self._changed.pop(wearer, None)
                self._update(self._wearers.pop(key))

        return take_off

    def prepare(self, rig: Rig, coming: Sequence[ClothingLayer], source: object) -> Steps[None]:
        """Work out what some garments will need, in place of those that `source` has now."""
        pairs: list[_Overlap] = []
        while True:
            yield from finished(pair.job for pair in pairs)
            wearer = self._wearer(rig)
            staying = (each for each in wearer.garments.values() if each.source is not source)
            pairs = wearer.pairs([*staying, *coming])
            if all(pair.job.done for pair in pairs):
                return

    def mark_changed(self, models: Iterable[object]) -> None:
        """Mark the wearers of models that were put on, hidden, shown or painted. `follow_changes` then cuts again."""
        for wearer in dict.fromkeys(map(self._covered.get, models)):
            if wearer and any(each.covers for each in wearer.garments.values()):
                self._changed[wearer] = None

    def edit_listener(self, garment: Garment, on_waiting: Callable[[], object]) -> Callable[[], None]:
        """A function that cuts again if the game has hidden, detached or restyled a node of a garment that covers.

        It calls `on_waiting` if that has left something for `work` to do.
        """
        watcher, wearer = _GarmentWatcher(garment), self._covered[garment]

        def follow_edits() -> None:
            if watcher.has_changed():
                self._update(wearer)
                if wearer in self._waiting:
                    on_waiting()

        return follow_edits

    def follow_changes(self) -> None:
        """Cut again for every wearer that `mark_changed` has marked."""
        while self._changed:
            self._update(self._changed.popitem()[0])

    def work(self, is_late: Callable[[], bool]) -> None:
        """Follow every change, whatever the time, and then go on with the pairs that nothing has prepared."""
        self.follow_changes()
        for wearer, jobs in list(self._waiting.items()):
            for idle in finished(jobs):
                if idle:
                    break
                if is_late():
                    return
            else:
                self._update(wearer)

    def wait(self) -> None:
        if self._waiting:
            sleep_briefly()

    def problems(self, garment: Garment) -> Iterator[Problem]:
        """What still shows through a garment, once nothing is loading."""
        return (Problem(text, severity="warning") for text in self._covered[garment].problems(garment))

    def _wearer(self, rig: Rig) -> _Wearer:
        if Coverages not in (known := rig.skeleton.derived):
            known[Coverages] = Coverages(self._assets, self._levels)
        return self._wearers.get(_key(rig)) or _Wearer(rig, known[Coverages])

    def _update(self, wearer: _Wearer) -> None:
        self._waiting.pop(wearer, None)
        if jobs := wearer.update():
            self._waiting[wearer] = jobs


def _key(rig: Rig) -> int:
    return rig.joints[0].this  # type: ignore[attr-defined,no-any-return]


def _is_shown(node: Node, top: Node) -> bool:
    """Whether every camera that draws `top` draws the node."""
    return top.is_ancestor_of(node) and not any(map(_is_put_away, takewhile(top.__ne__, node.ancestors)))


def _is_put_away(path: Node) -> bool:
    """Whether a node is stashed, detached, or hidden from any camera."""
    node = path.node()
    return bool(node.draw_control_mask & ~node.draw_show_mask) or is_off_its_parent(path)


def _opaque(mesh: Node, root: Node, space: Node) -> tuple[int, ...]:
    """The geoms that hide what is behind them, whatever state they inherit from the wearer at `space`."""
    if root and not _is_shown(mesh, root):
        return ()
    own = mesh.get_state(space) if root and space.is_ancestor_of(mesh) else mesh.get_state()
    states: Any = map(own.compose, mesh.node().get_geom_states())
    return tuple(
        index
        for index, state in enumerate(states)
        if not (is_veiled(state) or state.has_attrib(AlphaTestAttrib) or state.has_attrib(ColorBlendAttrib))
        and not ((blend := state.get_attrib(TransparencyAttrib)) and blend.mode)
    )
