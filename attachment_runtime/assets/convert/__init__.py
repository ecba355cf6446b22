"""Checks a source file and turns it into one self-contained file for the cache. Runs in the worker."""

import sys
from typing import cast

from panda3d.core import CardMaker, GeomNode, NodePath, PandaNode, RenderState, TextureAttrib

from ...geometry.cover import coverage_of
from ...geometry.coverage import CoverageQuery
from ...geometry.packing import pack, unpack
from .. import limits
from ..limits import LoadError
from ..order import ConversionOrder
from ..sources import Sources
from .audio import check_sound
from .bam import decode, encode
from .document import Document
from .images import Images
from .native import read_bam, read_egg
from .scene import build_scene
from .surface import levels_of


def convert(order: ConversionOrder, sources: Sources) -> tuple[bytes, str]:
    """The converted file's content and suffix."""
    if not sources.read():
        raise LoadError("the file is empty.")
    if order.kind == "sound":
        return sources.read(), check_sound(sources.read())
    if order.kind == "levels":
        return pack(levels_of(NodePath(decode(sources.read())))), ".levels"
    if order.kind == "cover":
        pair = unpack(sources.read(), CoverageQuery)
        triangles = sum(patch.triangles() for patch in pair.garment + pair.mesh)
        limits.check(triangles, limits.COVER_TRIANGLES, "triangles in the garment and the mesh")
        return pack(coverage_of(pair)), ".cover"
    return encode(_texture(order, sources) if order.kind == "texture" else _model(order, sources)), ".bam"


def _model(order: ConversionOrder, sources: Sources) -> PandaNode:
    name = sources.path.name.lower()
    if sources.read().startswith(b"version https://git-lfs"):
        raise LoadError("this is a Git LFS pointer, not the model. Run `git lfs pull`.")
    if name.endswith((".glb", ".gltf", ".vrm")):
        return build_scene(Document(sources), Images(order))
    if name.endswith(".fbx"):
        if sys.platform == "win32" and sys.version_info >= (3, 14):  # ufbx has no wheel there
            raise LoadError("on Windows, FBX files need Python 3.13 or older. Use that, or export it as glTF.")
        from .fbx import read_fbx

        return read_fbx(sources, Images(order))
    if name.endswith(".obj"):
        from .obj import read_obj

        return read_obj(order, sources)
    if name.endswith((".egg", ".egg.pz", ".egg.gz")):
        return read_egg(order, sources)
    if name.endswith((".bam", ".bam.pz", ".bam.gz")):
        return read_bam(order, sources)
    raise LoadError("models must be .glb, .gltf, .vrm, .fbx, .obj, .bam or .egg files. Export it as glTF.")


def _texture(order: ConversionOrder, sources: Sources) -> PandaNode:
    """A card carries the texture, which then loads and is shared as a model's textures are."""
    texture = Images(order).texture(sources.read(), sources.path.name)
    card = cast(GeomNode, CardMaker("texture").generate())
    card.set_geom_state(0, RenderState.make(TextureAttrib.make(texture)))
    return card
