"""The states of a player's action state machine. `requests/actions.py` holds its transitions.

Actions can overlap: a weapon cools while it is holstered, and a reload queues behind a draw. So each runs on a
*track*, as in an animation mixer. A track holds its latest action, which is over once the clock passes its end.
"""

from typing import Literal, NamedTuple

from .values import Guid, Message, Real

Track = Literal["main_hand", "off_hand", "weapon", "reload", "let_go"]
ActionKind = Literal["idle", "draw", "holster", "swap_off_hand", "fire", "attack", "reload", "load", "let_go"]

BLOCKING_TRACKS: tuple[Track, ...] = ("main_hand", "off_hand", "weapon")
"""A player is busy until the actions on all of these have ended."""


class Action(Message, frozen=True):
    """Something that a player does between two times on the server's clock."""

    kind: ActionKind = "idle"
    began: Real = 0.0
    ends: Real = 0.0
    weapon: Guid | None = None
    """For "let_go", the weapon that left the hand."""


IDLE = Action()


class ActionRule(NamedTuple):
    """How one kind of action starts."""

    track: Track
    while_busy: Literal["start", "queue", "refuse"]
    """What becomes of it if the player is busy."""
    ends_reload: bool


ACTION_RULES: dict[ActionKind, ActionRule] = {
    "draw": ActionRule("main_hand", "start", ends_reload=True),
    "holster": ActionRule("main_hand", "start", ends_reload=True),
    "swap_off_hand": ActionRule("off_hand", "start", ends_reload=True),
    "fire": ActionRule("weapon", "refuse", ends_reload=True),
    "attack": ActionRule("weapon", "refuse", ends_reload=True),
    "reload": ActionRule("reload", "queue", ends_reload=False),
    # The rounds of a finished reload go in.
    "load": ActionRule("weapon", "start", ends_reload=True),
    # The holstering that a dropped weapon skipped. It costs time only if the player takes that weapon back.
    "let_go": ActionRule("let_go", "start", ends_reload=False),
}
