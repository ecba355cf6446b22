"""What packs describe, as plain data: fragments, definitions, and the catalog that holds them."""

from ..core.problems import AttachmentError, Problem
from .assets import Asset, ModelFile, SoundFile, TextureFile
from .catalog import Catalog
from .definition import AttachmentDefinition
from .events import AttachmentEvent
from .fragment import Fragment
from .stats import Modifier, StatDeclaration
from .weapon_definitions import Slot, WeaponMaster, WeaponPart

__all__ = [
    "Asset",
    "AttachmentDefinition",
    "AttachmentError",
    "AttachmentEvent",
    "Catalog",
    "Fragment",
    "ModelFile",
    "Modifier",
    "Problem",
    "Slot",
    "SoundFile",
    "StatDeclaration",
    "TextureFile",
    "WeaponMaster",
    "WeaponPart",
]
