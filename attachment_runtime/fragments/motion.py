"""A moving part, for a model that has no animation of it."""

from itertools import pairwise
from typing import ClassVar

from pydantic import Field, field_validator

from ..content import AttachmentEvent, Fragment
from ..content.model import Model, Number, Positive, Vector
from ..core.tags import Tag
from .common import BuiltInFragment, Mount, cancels, duration


class MotionKey(Model):
    """Where a part is at one moment of a motion."""

    at: Number = Field(ge=0, le=1, description="The moment, as a share of the action: from 0 to 1.")
    pos: Vector = Field((0, 0, 0), description="The offset from rest, in metres: right, forward, up.")
    hpr: Vector = Field((0, 0, 0), description="The turn about the part's own origin, in degrees.")
    socket: str | None = Field(None, description="A joint of the carrier, such as a hand, to measure from instead.")


class MotionFragment(BuiltInFragment, type="motion"):
    """Moves its parent's model, or one node or joint of it, through some keys and back to rest."""

    naming_keys: ClassVar[tuple[str, ...]] = ("node",)

    event: Tag = Field(min_length=1, description="The event that plays it, such as Event.Fire.")
    keys: tuple[MotionKey, ...] = Field(min_length=1, max_length=256, description="In order of time.")
    node: str | None = Field(None, min_length=1, description="The node or joint that moves. By default, all of it.")
    seconds: Positive | None = Field(None, description="How long it lasts at most. By default, as long as the action.")

    @field_validator("keys")
    @classmethod
    def _in_order(cls, keys: tuple[MotionKey, ...]) -> tuple[MotionKey, ...]:
        for first, second in pairwise(keys):
            if second.at < first.at:
                raise ValueError(f"write the keys in order of time: {second.at:g} comes after {first.at:g}")
        return keys

    def apply(self, mount: Mount) -> None:
        from ..anim.moving_part import MovingPart
        from .motion_effect import MotionPlayer

        part = MovingPart(mount.parent_model(whole=self.node is None), self.node, "node")
        mount.state = MotionPlayer(mount, part, self.keys)

    def on_event(self, mount: Mount, event: AttachmentEvent) -> None:
        if cancels(event, self.event):
            mount.state.stop()
        elif event.matches(self.event) and mount.shown:
            mount.state.play(min(filter(None, (duration(event), self.seconds)), default=0.5))

    def on_hidden(self, mount: Mount) -> None:
        mount.state.stop()

    def for_picture(self) -> Fragment | None:
        return BuiltInFragment(children=self.children)
