"""A place on a character or a part: for a hand, a holster or another part."""

from dataclasses import dataclass

from panda3d.core import TransformState

from ..content import AttachmentDefinition
from ..core.names import find_name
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


def on_character(socket: Socket, body: AttachmentDefinition) -> Socket:
    """The same place on a character's node, which lacks the `[sockets]` that its body's definition adds."""
    if socket.name is None or (added := find_name(body.sockets, socket.name)) is None:
        return socket
    total = offset(added.pos, added.hpr, added.scale).compose(socket.offset)
    return Socket(added.on, tuple(total.get_pos()), tuple(total.get_hpr()), tuple(total.get_scale()))
