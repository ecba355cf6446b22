"""The edge of a melee weapon."""

from typing import ClassVar

from pydantic import Field

from ..content.fragment import Provides
from ..content.model import Vector
from .common import Mount, PlacedFragment, attach_empty


class BladeFragment(PlacedFragment, type="blade"):
    """A line from its place to `tip`, whose sweep a game can test for hits. It draws nothing."""

    provides: ClassVar[Provides] = "effect"

    tip: Vector = Field(description="Where the edge ends, from where it begins: right, forward, up.")

    def apply(self, mount: Mount) -> None:
        from .blade_effect import Blade

        mount.own(Blade(mount, attach_empty(self, mount, "blade"), self.tip))
