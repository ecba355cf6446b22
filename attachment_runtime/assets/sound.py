"""A loaded sound."""

from panda3d.core import AudioManager, AudioSound, Filename


class Sound:
    """Makes any number of independent voices of one file."""

    def __init__(self, manager: AudioManager, file: Filename, first: AudioSound) -> None:
        self._manager = manager
        self._file = file
        self._first = first  # keeps the decoded samples in the manager's memory

    def make(self, positional: bool = False) -> AudioSound:
        """A new `AudioSound` of this file, which plays independently of the others."""
        return self._manager.get_sound(self._file, positional)
