"""Reads Panda3D's own formats, and leaves in the result no way to reach another file."""

import os
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from panda3d import core, egg
from panda3d.core import Filename, PandaNode, StringStream, Texture, TexturePool

from .. import limits
from ..limits import LoadError
from ..order import ConversionOrder
from ..sources import Sources, panda_filename
from .sandbox import confined_to, forbid_ffmpeg, messages

_UNREAD_TEXTURE = re.compile(r"couldn't read[^:]*: (.+)|Unable to find texture \"(.+?)\"|Texture \"(.+?)\" exists but")
_MOVIE_TYPES = (b"MovieTexture", b"MovieVideo", b"MovieAudio")


def read_egg(order: ConversionOrder, sources: Sources) -> PandaNode:
    with _reading(order, sources) as log:
        data = _parse_egg(sources, "", order.search_path, log, depth=0)
        data.set_coordinate_system(core.CS_default)
        node = egg.load_egg_data(data)
    return _self_contained(node, sources, log)


def read_bam(order: ConversionOrder, sources: Sources) -> PandaNode:
    data = _unpacked(sources, "")
    # A type's name is in the stream if any object has it. A movie would open its file in the game's process.
    if sources.root and any(len(name).to_bytes(2, "little") + name in data for name in _MOVIE_TYPES):
        raise LoadError("a model in a pack may not hold a movie.")
    stream, file = StringStream(data), core.BamFile()
    with _reading(order, sources) as log:
        opened = file.open_read(stream, panda_filename(sources.locate()).get_fullpath())
        node = file.read_node() if opened else None
    return _self_contained(node, sources, log)


@contextmanager
def _reading(order: ConversionOrder, sources: Sources) -> Iterator[StringStream]:
    """Set up Panda3D's readers for one file, and give the stream to which they log."""
    TexturePool.release_all_textures()
    forbid_ffmpeg()
    Texture.set_textures_power_2(core.ATS_up if order.software else core.ATS_none)
    core.BamCache.get_global_ptr().set_active(False)
    core.get_model_path().clear()
    for folder in reversed([str(sources.path.parent), *order.search_path]):
        core.get_model_path().prepend_directory(panda_filename(folder))
    with confined_to(sources.root), messages() as log:
        yield log


def _unpacked(sources: Sources, reference: str) -> bytes:
    data = sources.read(reference)
    if sources.locate(reference).suffix.lower() in (".pz", ".gz"):
        unpacker = zlib.decompressobj(zlib.MAX_WBITS | 32)
        data = unpacker.decompress(data, limits.FILE_BYTES + 1)
        limits.check(len(data), limits.FILE_BYTES, "bytes or more once unpacked")
        if not unpacker.eof:
            raise LoadError("the file is cut short. Copy or export it again.")
    return data


def _damaged(log: StringStream) -> LoadError:
    said = " ".join(log.data.decode(errors="replace").split())[:300]
    return LoadError(f"the file is damaged, or is not a model. Export it again. Panda3D says: {said or 'nothing'}")


def _parse_egg(sources: Sources, reference: str, search_path: list[str], log: StringStream, depth: int) -> Any:
    """An egg's contents, with the eggs that it includes, and with each texture's path checked and made absolute."""
    limits.check(depth, 16, "levels of included files")
    data = egg.EggData()
    data.set_egg_filename(panda_filename(sources.locate(reference)))
    data.set_auto_resolve_externals(False)
    if not data.read(StringStream(_unpacked(sources, reference).removeprefix(b"\xef\xbb\xbf"))):
        raise _damaged(log)

    def find(name: Filename) -> str:
        written = name.to_os_specific() if name.is_fully_qualified() else name.get_fullpath()
        beside = os.path.join(os.path.dirname(reference), written)
        if sources.root:  # nothing outside a pack is even asked after: Windows would log in to a network share
            return beside
        elsewhere = [os.path.join(folder, written) for folder in search_path]
        return next((path for path in [beside, *elsewhere] if (sources.path.parent / path).is_file()), beside)

    groups: list[Any] = [data]
    while groups:
        group = groups.pop()
        for child in group.get_children():
            if isinstance(child, egg.EggExternalReference):
                included = _parse_egg(sources, find(child.get_filename()), search_path, log, depth + 1)
                included.set_coordinate_system(data.get_coordinate_system())
                group.remove_child(child)
                group.steal_children(included)
            elif isinstance(child, egg.EggTexture):
                child.set_filename(_checked(sources, find(child.get_filename())))
                if child.has_alpha_filename():
                    child.set_alpha_filename(_checked(sources, find(child.get_alpha_filename())))
                    child.set_alpha_fullpath(child.get_alpha_filename())
            elif isinstance(child, egg.EggGroupNode):
                groups.append(child)
    return data


def _checked(sources: Sources, reference: str) -> Filename:
    sources.read(reference)
    return panda_filename(sources.locate(reference))


def _self_contained(node: PandaNode | None, sources: Sources, log: StringStream) -> PandaNode:
    """Check a model that Panda3D has read, and make its textures forget their files."""
    if unread := _UNREAD_TEXTURE.search(log.data.decode(errors="replace")):
        name = next(name for name in unread.groups() if name).strip()
        sources.locate(_reference(sources, Filename(name)))
        raise LoadError(f'its texture "{name}" is damaged, or is not an image.')
    if node is None:
        raise _damaged(log)
    for texture in TexturePool.find_all_textures():
        _note_files(texture, sources)
    _check_tree(node)
    # Panda3D would go back to a texture's file, also for one whose pixels were already in the .bam.
    for texture in (*TexturePool.find_all_textures(), *core.NodePath(node).find_all_textures()):
        texture.keep_ram_image = True
        texture.clear_filename()
        texture.clear_fullpath()
        texture.clear_alpha_filename()
        texture.clear_alpha_fullpath()
    return node


def _reference(sources: Sources, name: Filename) -> str:
    if name.is_local():
        return name.get_fullpath()
    path = Path(name.to_os_specific())
    folder = Path(os.path.realpath(sources.path.parent))
    return os.path.relpath(path, folder) if path.drive == folder.drive else str(path)


def _note_files(texture: Texture, sources: Sources) -> None:
    for name in (texture.fullpath, texture.alpha_fullpath):
        if name:
            sources.read(_reference(sources, name))
    if type(texture) is not Texture:
        raise LoadError(f'its texture "{texture.name}" is a movie. Use an image.')
    limits.check(max(texture.x_size, texture.y_size), limits.TEXTURE_SIDE, f"pixels across {texture.name}")
    if not texture.reload():  # now that its digest is noted
        raise LoadError(f'its texture "{texture.name}" is damaged.')


def _check_tree(root: PandaNode) -> None:
    """Counts each instance, since a few nested ones can stand for billions of nodes."""
    count, stack = 0, [(root, 0)]
    while stack:
        node, depth = stack.pop()
        count += 1
        limits.check(count, limits.NODES, "nodes or more")
        limits.check(depth, limits.DEPTH, "levels of nodes or more")
        if isinstance(node, core.GeomNode) and not node.check_valid():
            cause = f'the file is damaged: the mesh "{node.name}" uses vertices that it lacks. Export it again.'
            raise LoadError(cause)
        stack += [(child, depth + 1) for child in (*node.get_children(), *node.get_stashed())]
