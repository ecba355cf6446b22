"""A modifier on whatever owns the component."""

from ..content import Fragment
from ..content.stats import StatChange


class StatFragment(Fragment, StatChange, type="stat"):
    """Changes a stat of the owner while mounted, such as armour on a character."""
