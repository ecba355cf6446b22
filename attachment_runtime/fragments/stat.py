"""A modifier on whatever owns the component."""

from ..content.stats import StatChange
from .common import BuiltInFragment


class StatFragment(BuiltInFragment, StatChange, type="stat"):
    """Changes a stat of the owner while mounted, such as armour on a character."""
