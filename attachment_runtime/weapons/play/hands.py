"""Drawing and holstering, as a pure function of time: the rules and the animation both follow it."""

from __future__ import annotations

from .values import Guid, Message, Real


class HandState(Message, frozen=True):
    """One hand. Its `weapon` is `raised` from 0, in the holster, to 1, ready; the whole way takes `seconds`."""

    weapon: Guid | None = None
    raised: Real = 0.0
    seconds: Real = 0.0

    def after(self, dt: float, wanted: str | None, draw_time: float) -> HandState:
        """The hand `dt` later, on its way to `wanted`. Any other weapon is first put away, from where it is now."""
        raised = self.raised
        if self.weapon != wanted:
            if 0 <= dt < raised * self.seconds:
                return HandState(self.weapon, raised - dt / self.seconds, self.seconds)
            dt, raised = dt - raised * self.seconds, 0.0
        if wanted is None:
            return HandState()
        return HandState(wanted, min(1.0, raised + dt / draw_time) if draw_time else 1.0, draw_time)

    @property
    def time_to_holster(self) -> float:
        return self.raised * self.seconds

    def time_to_draw(self, wanted: str | None, draw_time: float) -> float:
        if self.weapon == wanted:
            return (1 - self.raised) * draw_time
        return self.time_to_holster + draw_time
