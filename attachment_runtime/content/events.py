"""The packets through which gameplay reaches attachments."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from ..core.names import find_name
from ..core.tags import matches


@dataclass(frozen=True, slots=True)
class AttachmentEvent:
    """`tag` says what happened; `target` is the tag of the components that hear it, and empty means all."""

    tag: str
    target: str = ""
    values: Mapping[str, float] = field(default_factory=dict)
    instigator: object = None

    def matches(self, query: str) -> bool:
        return matches(self.tag, query)

    def value(self, name: str, default: float = 0.0) -> float:
        found = find_name(self.values, name)
        return default if found is None else found
