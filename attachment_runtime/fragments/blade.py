"""The edge of a melee weapon."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar

from pydantic import Field

from ..content.fragment import Provides
from ..content.model import Vector
from .common import PlacedFragment

if TYPE_CHECKING:
    from ..scene import Mount


class BladeFragment(PlacedFragment, type="blade"):
    """A line from its place to `tip`, whose sweep a game can test for hits. It draws nothing."""

    provides: ClassVar[Provides] = "effect"

    tip: Vector = Field(description="Where the edge ends, from where it begins: right, forward, up.")

    def apply(self, mount: Mount) -> None:
        from panda3d.core import NodePath

        from .blade_effect import Blade

        mount.own(Blade(mount, mount.attach(NodePath("blade"), self.socket, self.pos, self.hpr, self.scale), self.tip))
