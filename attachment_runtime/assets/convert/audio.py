"""Checks a sound file."""

from panda3d.core import Filename, MovieAudio, VirtualFileMountRamdisk, VirtualFileSystem

from ..limits import LoadError

_SUFFIXES = {b"RIFF": ".wav", b"OggS": ".ogg", b"fLaC": ".flac"}


def check_sound(data: bytes) -> str:
    """The suffix that makes Panda3D pick its own decoder, and never FFmpeg, which follows playlists."""
    suffix = _SUFFIXES.get(data[:4])
    if suffix is None:
        raise LoadError("sounds must be WAV, Ogg Vorbis, Opus or FLAC files. Convert it to one of those.")
    if suffix == ".ogg" and b"OpusHead" in data[:64]:
        suffix = ".opus"
    files, memory = VirtualFileSystem.get_global_ptr(), VirtualFileMountRamdisk()
    file = Filename(f"/attachment-runtime-memory/source{suffix}")  # for the very bytes that were read and hashed
    files.mount(memory, file.get_dirname(), 0)
    files.write_file(file, data, False)
    playable = MovieAudio.get(file).open() is not None
    files.unmount(memory)
    if not playable:
        raise LoadError(f"the sound is damaged, or is a kind of {suffix} file that Panda3D cannot decode.")
    return suffix
