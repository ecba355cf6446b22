"""Checks a sound file."""

from panda3d.core import MovieAudio

from ..limits import LoadError
from .sandbox import in_memory

_SUFFIXES = {b"RIFF": ".wav", b"OggS": ".ogg", b"fLaC": ".flac"}


def check_sound(data: bytes) -> str:
    """The suffix that makes Panda3D pick its own decoder, and never FFmpeg, which follows playlists."""
    suffix = _SUFFIXES.get(data[:4])
    if suffix is None:
        raise LoadError("sounds must be WAV, Ogg Vorbis, Opus or FLAC files. Convert it to one of those.")
    if suffix == ".ogg" and b"OpusHead" in data[:64]:
        suffix = ".opus"
    with in_memory(data, suffix) as file:
        if MovieAudio.get(file).open() is None:
            raise LoadError(f"the sound is damaged, or is a kind of {suffix} file that Panda3D cannot decode.")
    return suffix
