"""Writes a model as a .bam file, and tries it out where a crash does no harm."""

from typing import Any

from panda3d.core import BamFile, BamWriter, NodePath, PandaNode, PartGroup, StringStream, Thread

from ..limits import LoadError
from ..sharing import SharedMaterials
from .document import damaged
from .sandbox import messages


def encode(node: PandaNode) -> bytes:
    stream, file = StringStream(), BamFile()
    file.open_write(stream)
    file.writer.set_file_texture_mode(BamWriter.BTM_rawdata)  # the result names no other file
    with messages():
        written = file.write_object(node)
        file.close()
        data = stream.data
        if not (written and _is_usable(data)):
            raise damaged("Panda3D cannot use what it holds")
    return data


def decode(data: bytes) -> Any:
    """The node that `encode` wrote, or None."""
    stream, file = StringStream(data), BamFile()
    return file.read_node() if file.open_read(stream) else None


def _is_usable(data: bytes) -> bool:
    """Does what the game will do, short of drawing."""
    if (node := decode(data)) is None:
        return False
    model: Any = NodePath(node).copy_to(NodePath("trial"))
    named = list(model.find_all_matches("**"))
    for character in model.find_all_matches("**/+Character"):
        character.node().force_update()
        named += character.node().get_bundles()
    try:
        SharedMaterials().adopt(model)
        for thing in named:
            thing.get_name()
            named += thing.get_children() if isinstance(thing, PartGroup) else ()
    except UnicodeDecodeError:
        raise LoadError("a name in it is not UTF-8 text. Save it as UTF-8, or export it again.") from None
    for mesh in model.find_all_matches("**/+GeomNode"):
        if not mesh.node().check_valid():
            return False
        for geom in mesh.node().get_geoms():
            for primitive in geom.get_primitives():
                rows = primitive.get_vertices() if primitive.is_indexed() else geom.get_vertex_data()
                if not 0 <= primitive.get_num_vertices() <= rows.get_num_rows():
                    return False
            geom.get_vertex_data().animate_vertices(True, Thread.get_current_thread())
    model.get_bounds()
    return all(
        texture.get_ram_mipmap_image_size(level) >= texture.get_expected_ram_mipmap_image_size(level)
        for texture in model.find_all_textures()
        if texture.has_uncompressed_ram_image()
        for level in range(texture.get_num_ram_mipmap_images())
    )
