"""A place on a character, for a hand or a holster."""

from dataclasses import dataclass

from panda3d.core import TransformState

from ..rig.nodes import ONE, ZERO, Triple, offset


@dataclass(frozen=True)
class Socket:
    """A joint or node of a character, or with no name its origin, and an offset from there."""

    name: str | None = None
    """The joint, node or role, such as "role:right_hand". None is the character's origin."""
    pos: Triple = ZERO
    """The offset: right, forward and up."""
    hpr: Triple = ZERO
    """The turn, in degrees."""
    scale: float | Triple = ONE
    """One factor, or one for each axis."""

    @property
    def offset(self) -> TransformState:
        """`pos`, `hpr` and `scale` as one transform."""
        return offset(self.pos, self.hpr, self.scale)
