"""The messages through which gameplay reaches attachments."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from ..core.names import find_name
from ..core.tags import matches


@dataclass(frozen=True, slots=True)
class AttachmentEvent:
    """A message to fragments and listeners, such as "Event.Fire". Send it with `attachments.broadcast`."""

    tag: str
    """What happened, such as "Event.Aim"."""
    target: str = ""
    """The tag of the components that hear it. Empty means all of them."""
    values: Mapping[str, float] = field(default_factory=dict)
    """Numbers by name, such as `{"Value.Zoom": 4}`."""
    instigator: object = None
    """Whoever caused it, for your own listeners."""

    def matches(self, query: str) -> bool:
        """Whether the event's tag is `query` or a descendant of it."""
        return matches(self.tag, query)

    def value(self, name: str, default: float = 0.0) -> float:
        """One of its `values`, by name in any letter case, or `default` if it has no such value."""
        found = find_name(self.values, name)
        return default if found is None else found
