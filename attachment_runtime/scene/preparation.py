"""What fragments can work out before they are applied, a little in each frame."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

from ..anim.chains import reserve_spring_joints
from ..content import Asset
from ..core.names import find_name
from ..core.steps import Steps
from ..mesh.covering import ClothingLayer
from ..rig.bounds import measure_ahead
from ..rig.fitting import choose_rig, fit_to
from ..rig.nodes import Node
from ..rig.prototypes import Prototype, prototype
from ..rig.skeleton import Rig
from ..rig.sockets import Sockets
from .attachment import Handles
from .services import Services


class Preparation:
    """What `Fragment.prepare` is given. It only fills caches: applying does whatever is left, and reports any error."""

    def __init__(self, handles: Handles, services: Services, body: str, leader: Callable[[], Sockets]) -> None:
        self._handles, self._services, self._leader = handles, services, leader
        self.body = body
        """As `mount.body`."""
        self.garments: dict[Rig, list[ClothingLayer]] = {}

    def model(self, model: Asset, meshes: Sequence[str], animated: bool = False) -> Steps[None]:
        """Get ready for `mount.show_model`, or if `animated` for `mount.show_actor`."""
        source, is_new = self._prototype(model, meshes, animated, still=not animated)
        if is_new:
            yield
        if is_new or animated:
            source.copy_ahead()
            yield

    def clips(
        self, model: Asset, meshes: Sequence[str], animations: Mapping[str, Asset], first: str | None
    ) -> Steps[None]:
        """Fit the further `animations` that `mount.show_actor` will be given, and measure the `first` to play."""
        source = prototype(self._handles[model], meshes, animated=True)
        clips = dict(source.own_clips)
        for name, file in animations.items():
            clips[name] = source.clip(source.root, self._handles[file], name)
            yield
        if first not in source.measured:
            rig = Sockets(source.root, source.label, self._services.skeletons).rigs[0]
            yield
            clip = find_name(clips, first) if first else None
            source.measured[first] = yield from measure_ahead(rig, clip.node().bundle if clip else None)

    def garment(
        self, model: Asset, meshes: Sequence[str], covers: bool = False, swinging: Sequence[str] = ()
    ) -> Steps[None]:
        """Get ready for `mount.wear_model`."""
        source, is_new = self._prototype(model, meshes, animated=False, still=False)
        reserve_spring_joints(source, swinging)
        if is_new:
            yield
        rig = choose_rig(source, self._leader())
        fit = yield from fit_to(source, rig)
        worn = ClothingLayer(Node(), fit.label, covers=covers, fitted=[mesh.node for mesh in fit.meshes])
        self.garments.setdefault(rig, []).append(worn)
        for mesh in fit.meshes:
            for _, skin, _ in mesh.skins:
                if skin is not None:
                    yield from skin.bind_ahead(rig)

    def _prototype(self, model: Asset, meshes: Sequence[str], animated: bool, still: bool) -> tuple[Prototype, bool]:
        """The model's prototype, and whether it had to be made just now."""
        handle = self._handles[model]
        known = len(handle.derived)
        return prototype(handle, meshes, animated, still), len(handle.derived) > known
