"""What packs describe, as plain data: fragments, definitions, and the catalog that holds them."""

from ..core.problems import AttachmentError, Problem
from .assets import Asset, ModelFile, SoundFile, TextureFile
from .catalog import Catalog
from .definition import AttachmentDefinition
from .events import AttachmentEvent
from .fragment import Fragment
from .kinds import BodyDefinition, WeaponMaster, WeaponPart
from .look import Look
from .slots import Slot, SocketDefinition
from .stats import Modifier, StatChange, StatDeclaration

__all__ = [
    "Asset",
    "AttachmentDefinition",
    "AttachmentError",
    "AttachmentEvent",
    "BodyDefinition",
    "Catalog",
    "Fragment",
    "Look",
    "ModelFile",
    "Modifier",
    "Problem",
    "Slot",
    "SocketDefinition",
    "SoundFile",
    "StatChange",
    "StatDeclaration",
    "TextureFile",
    "WeaponMaster",
    "WeaponPart",
]
