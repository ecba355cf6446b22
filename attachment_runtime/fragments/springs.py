"""Things that swing: a cape, a plume, a charm."""

from typing import ClassVar

from pydantic import Field

from ..content import Fragment
from ..content.model import Number, Positive
from .common import BuiltInFragment, Mount


class SpringsFragment(BuiltInFragment, type="springs"):
    """Lets joints or nodes of its parent's model swing; at the top level, those of the owner."""

    naming_keys: ClassVar[tuple[str, ...]] = ("joints",)
    overlaps: ClassVar[bool] = False  # its successor may want the same joints

    joints: tuple[str, ...] = Field(
        (),
        max_length=256,
        description="Each swings with all beneath it. By default, a VRM's springs, or else a rigid model as a whole.",
    )
    stiffness: Number = Field(0.3, ge=0, le=100, description="The pull back to rest: 0 for a charm, 2 for a plume.")
    drag: Number = Field(0.1, ge=0, le=1, description="The share of its speed that it loses in a sixtieth of a second.")
    gravity: Number = Field(9.8, ge=-1000, le=1000, description="The pull downward, in metres a second squared.")
    radius: Number = Field(0.02, ge=0, le=1000, description="How far it keeps from the body.")
    range: Positive = Field(25.0, description="Farther than this from the camera, it rests.")

    def apply(self, mount: Mount) -> None:
        from ..anim.chains import SpringSpec
        from ..anim.springs import SpringParams

        params = SpringParams(self.stiffness, self.drag, (0, 0, -self.gravity / 60), self.radius)
        mount.swing(SpringSpec(self.joints, params), self.range)

    def for_check(self) -> Fragment | None:
        return self if type(self) is SpringsFragment else None

    def for_picture(self) -> Fragment | None:
        return BuiltInFragment(children=self.children)

    def without_owner(self, on_owner: bool, has_leader: bool) -> Fragment | None:
        return None if on_owner else self
